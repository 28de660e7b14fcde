"""Call the scheduler's poll on Celery beat."""

from collections.abc import Callable

from celery import Celery
from celery.beat import Scheduler, Service


def beat(tick: Callable[[], object], every_seconds: float) -> None:
    """Now, and then at each interval, for ever. The database says what is due, so beat keeps no file of its own."""
    app = Celery("pnrelabel-scheduler", broker="memory://", set_as_current=False)
    # The poll runs here and not in a queue, where it could wait for hours behind the run that it started.
    app.conf.update(task_always_eager=True, result_expires=None)
    app.conf.beat_schedule = {"poll": {"task": "poll", "schedule": every_seconds}}
    app.task(tick, name="poll")
    tick()
    Service(app, max_interval=every_seconds, scheduler_cls=Scheduler).start()
