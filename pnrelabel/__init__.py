"""Label PubMed articles with MeSH concepts. Scripts start from `pnrelabel.Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pnrelabel.models.errors import InputError, NotFoundError, PnrelabelError, UsageError

if TYPE_CHECKING:
    from pnrelabel.client import Client
    from pnrelabel.job import Job, JobError

__all__ = ["Client", "InputError", "Job", "JobError", "NotFoundError", "PnrelabelError", "UsageError"]

_MODULES = {"Client": "client", "Job": "job", "JobError": "job"}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `--help` does not wait for the database libraries."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
