"""Errors whose message is written for the user."""

from os import PathLike


class PnrelabelError(Exception):
    """Trying again will not help: the message says what to change."""


class InputError(PnrelabelError):
    """A file cannot be used. Nothing from it was stored."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(f"{path}: {cause}")


class UsageError(PnrelabelError):
    """An argument or a setting is wrong."""


class NotFoundError(PnrelabelError):
    """The store does not hold what was asked for."""
