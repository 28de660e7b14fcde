"""How and where the product runs. The method's own numbers are in the recipe."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from pnrelabel.models.errors import UsageError
from pnrelabel.models.quality.holding import Limits


def _default_home() -> Path:
    """platformdirs would pass over an XDG_DATA_HOME such as `~/data`, and the store there would seem to be gone."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "pnrelabel"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PNRELABEL_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    home: Path = Field(default_factory=_default_home)
    """Holds the private database and cached models. By default `~/.local/share/pnrelabel`."""
    database_url: SecretStr | None = None
    """A PostgreSQL database of pnrelabel's own. Without it, a private server runs under the home."""
    broker_url: SecretStr | None = None
    """A Redis database of pnrelabel's own. Without it, each command does its own work."""
    postgres_bin: Path | None = None
    """A folder with `postgres` and `initdb` for the private server. Without it, they are fetched from conda-forge."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$")
    """Where the neural models run: `auto`, `cpu`, `cuda`, `cuda:1` or `mps`."""
    processes: int = Field(default_factory=_cores, gt=0)
    """Processes that work on `ingest` and `cpu` items at once. By default one a core."""
    precision: Literal["auto", "int8", "float"] = "auto"
    """How a CPU scores and embeds. `auto` takes `int8` where that is faster."""
    token_budget: int | None = Field(None, gt=0)
    """Tokens in one scoring batch. By default 65,536 on CUDA and 1,024 elsewhere."""
    item_pairs: int = Field(20_000, gt=0)
    """Candidate pairs in one work item. Larger descriptors are cut, and smaller ones share an item."""
    lease_seconds: float = Field(60, gt=0)
    """How soon the item of a worker that has stopped answering runs again."""
    stall_idle_seconds: float = Field(3600, gt=0, le=1e9)
    """An item is stopped after this long in which it neither reports progress, computes, nor runs a statement."""
    stall_busy_seconds: float = Field(86_400, gt=0, le=1e9)
    """It is also stopped after this long without a report of progress, however busy it is."""
    max_attempts: int = Field(3, gt=0)
    """Tries after which an item is set aside as failed."""
    outage_seconds: float = Field(300, ge=0)
    """How long a command waits for a database that has gone away in mid-run. Workers wait for ever."""
    checkpoint_seconds: float = Field(300, ge=0)
    """How often training stores a checkpoint."""
    source: str = "nlm"
    """Where the scheduler and `--mesh YEAR` look: `nlm`, or the URL or folder of a mirror."""
    hold_f1_drop: float = Field(0.02, ge=0)
    """A scheduled run is held back if its held-out micro-F1 is this much below the published run's."""
    hold_jump_factor: float = Field(3, ge=1)
    """Any run is held back if a label's count falls by this factor; a scheduled one also if it outgrows its host so."""
    hold_jump_labels: int = Field(100, gt=0)
    """A change of fewer labels than this holds no run back."""
    keep_runs: int = Field(30, gt=0)
    """The scheduler prunes its own runs, apart from this many."""
    metrics_host: str = "127.0.0.1"
    """The address on which a worker serves Prometheus metrics."""
    metrics_port: int | None = Field(None, gt=0, lt=65536)
    """Its port. By default the first free one from 9464 to 9479. The scheduler uses both settings too."""
    log_format: Literal["auto", "json", "text"] = "auto"
    """How a worker and the scheduler log. `auto` is text on a terminal, and otherwise JSON lines."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least that they log."""

    @property
    def limits(self) -> Limits:
        return Limits(self.hold_f1_drop, self.hold_jump_factor, self.hold_jump_labels)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()


def read_settings(**given: Any) -> Settings:
    """From the environment, where not given."""
    try:
        return Settings(**given)
    except ValidationError as error:
        problems = (f"PNRELABEL_{str(problem['loc'][0]).upper()}: {problem['msg']}" for problem in error.errors())
        raise UsageError("; ".join(problems)) from None
