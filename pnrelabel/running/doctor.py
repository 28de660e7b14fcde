"""Check a set-up without changing it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Literal, NamedTuple

from redis import Redis, RedisError
from sqlalchemy.exc import DBAPIError

from pnrelabel import model_files
from pnrelabel.db import inspection
from pnrelabel.db.computed import trained
from pnrelabel.db.connection import open_engine, schema
from pnrelabel.db.server.embedded import private_server
from pnrelabel.db.sql import Connection, Json
from pnrelabel.db.work import presence
from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.runtime.broker import SOCKET_SECONDS, Broker
from pnrelabel.workers.settings import Settings

CHECKS = ("database", "schema", "broker", "workers", "model", "gpu", "disk")
GB = 10**9
LITTLE_DISK, TOO_LITTLE_DISK = 20 * GB, 2 * GB


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "warning", "failed", "skipped"]
    found: str
    advice: str = ""


def examine(settings: Settings) -> Json:
    found = {one.check: one for one in (*_store(settings), _broker(settings), _gpu(settings), _disk(settings))}
    checks = [found.get(check, Finding(check, "skipped", "it needs the database's tables")) for check in CHECKS]
    return {"ok": all(one.state != "failed" for one in checks), "checks": [one._asdict() for one in checks]}


def _store(settings: Settings) -> Iterator[Finding]:
    if not (settings.database_url or (settings.home / "postgres" / "data").exists()):
        yield Finding("database", "ok", f"a private one will be made under {settings.home} on first use")
        return
    try:
        with ExitStack() as stack:
            if settings.database_url:
                url = settings.database_url.get_secret_value()
            else:
                url = stack.enter_context(private_server(settings.home, settings.postgres_bin))
            stack.callback((engine := open_engine(url)).dispose)
            db = stack.enter_context(engine.connect())
            yield _database(db)
            yield (tables := _schema(db))
            if tables.state == "ok":
                yield _workers(db, settings)
                yield _model(db)
    except (PnrelabelError, DBAPIError) as error:
        advice = "Start PostgreSQL, and check PNRELABEL_DATABASE_URL." if settings.database_url else ""
        yield Finding("database", "failed", " ".join(str(getattr(error, "orig", error)).split()), advice)


def _database(db: Connection) -> Finding:
    server = inspection.server(db)
    if server.read_only:
        return Finding("database", "failed", "it is read-only", "Point PNRELABEL_DATABASE_URL at the primary server.")
    return Finding("database", "ok", f"PostgreSQL {server.version}, {server.size}")


def _schema(db: Connection) -> Finding:
    current, known = schema(db)
    if current == known[0]:
        return Finding("schema", "ok", f"revision {current}")
    if current and current not in known:
        advice = "Upgrade pnrelabel, or give it a database of its own."
        return Finding("schema", "failed", f"revision {current} is unknown to this pnrelabel", advice)
    return Finding("schema", "failed", f"revision {current or 'none'}, not {known[0]}", "Run `pnrelabel migrate`.")


def _broker(settings: Settings) -> Finding:
    if settings.broker_url is None:
        return Finding("broker", "ok", "none, so each command does its own work")
    url = settings.broker_url.get_secret_value()
    try:
        with closing(Broker(url)) as broker, Redis.from_url(url, socket_timeout=SOCKET_SECONDS) as redis:
            broker.lengths()
            info = redis.info()  # hosted servers often forbid CONFIG
    except (PnrelabelError, RedisError, ValueError) as error:
        return Finding("broker", "failed", str(error), "Start Redis, and check PNRELABEL_BROKER_URL.")
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        advice = "Set `maxmemory-policy noeviction` and `appendonly yes`: Celery does not survive an evicted key."
        return Finding("broker", "failed", f"Redis may evict keys ({policy})", advice)
    if not info.get("aof_enabled"):
        advice = "Set `appendonly yes`. Without it, a restart loses the messages, and work waits for new ones."
        return Finding("broker", "warning", "Redis has no append-only file", advice)
    return Finding("broker", "ok", f"Redis {info['redis_version']}, with an append-only file and no eviction")


def _workers(db: Connection, settings: Settings) -> Finding:
    if settings.broker_url is None:
        return Finding("workers", "ok", "none is needed without a broker")
    served = [queue for worker in presence.workers(db) for queue in worker.queues]
    if missing := [queue for queue in QUEUES if queue not in served]:
        advice = f"Start `pnrelabel worker --queues {','.join(missing)}`."
        return Finding("workers", "failed", f"none serves the {' or '.join(missing)} queue", advice)
    return Finding("workers", "ok", ", ".join(f"{served.count(queue)} on {queue}" for queue in QUEUES))


def _model(db: Connection) -> Finding:
    try:
        model = model_files.check_default(db)
    except PnrelabelError as error:
        return Finding("model", "failed", str(error))
    if not trained.default_name(db):
        return Finding("model", "ok", "the starter, since the store has no default of its own")
    origin = f"from {model.card.recipe.train.backbone}" if model.card.seeds else "without an encoder"
    return Finding("model", "ok", f"{model.name}, {origin}")


def _gpu(settings: Settings) -> Finding:
    import torch

    from pnrelabel.models.encoder.device import CUDA_ADVICE, cuda_problem, has_card

    name, is_automatic = settings.device, settings.device == "auto"
    advice = "Install NVIDIA's driver and a CUDA build of torch, and check CUDA_VISIBLE_DEVICES and PNRELABEL_DEVICE."
    if not (is_automatic or name.startswith("cuda")):
        return Finding("gpu", "ok", f"PNRELABEL_DEVICE is {name}")
    if is_automatic and not has_card():
        return Finding("gpu", "warning", "torch sees none here, so models run on the CPU", f"If there is one: {advice}")
    device = "cuda" if is_automatic else name
    try:
        problem = cuda_problem(device)
    except RuntimeError as error:
        return Finding("gpu", "failed", str(error).partition("\n")[0], "Stop what else uses the card.")
    if problem is None:
        card = torch.cuda.get_device_properties(device)
        return Finding("gpu", "ok", f"{card.name}, {card.total_memory / GB:.0f} GB")
    if is_automatic:
        return Finding("gpu", "warning", f"there is one, but {problem}, so models run on the CPU", CUDA_ADVICE)
    return Finding("gpu", "failed", f"PNRELABEL_DEVICE is {name}, but {problem}", CUDA_ADVICE if has_card() else advice)


def _disk(settings: Settings) -> Finding:
    home = settings.home
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))  # noqa: PTH110, never raises
    advice = "Point PNRELABEL_HOME at another folder"
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Finding("disk", "failed", f"{nearest} is not a folder that you can write in", f"{advice}.")
    free = shutil.disk_usage(nearest).free
    found = f"{free / GB:,.1f} GB free for {home}"
    if free >= LITTLE_DISK:
        return Finding("disk", "ok", found)
    return Finding("disk", "failed" if free < TOO_LITTLE_DISK else "warning", found, f"{advice}, or make room.")
