"""The Python API. Every command is a thin front on one of the Client's methods."""

from pnrelabel.client.labels import Labels
from pnrelabel.client.main_job import MainJob
from pnrelabel.client.operations import Operations
from pnrelabel.client.runs import Runs
from pnrelabel.client.schedule import Schedule


class Client(MainJob, Schedule, Runs, Labels, Operations):
    """Use it in a `with` block. Keywords replace the environment's settings: `Client(home="...")`.

    A method that enqueues a run waits for it, raises JobError if it fails, and returns its Job.
    With `detach=True` it returns at once, and the workers do the rest.
    `changes` alters the recipe, as in `{"train.epochs": 2}`.
    """
