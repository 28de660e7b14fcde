"""Refuse a model's folder that is not as it was saved. Most damage raises no error in use, and only changes labels."""

from pathlib import Path

from pnrelabel.models.card import CARD_FILE, Card
from pnrelabel.models.errors import InputError, PnrelabelError
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.contents import FileHash, files_in
from pnrelabel.models.saved.formats import is_of_format_1, read_card
from pnrelabel.models.saved.probing import MISSING, probe

EMBEDDER_OF_FORMAT_1 = "embedder/"  # a subfolder that nothing reads any more


class DamagedError(PnrelabelError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the model's files in the store are damaged: {cause}; import a sound copy with `pnrelabel models import`, "
            "or choose another model with `pnrelabel models use`"
        )


def checked_card(folder: Path) -> Card:
    """The folder's card, if its files are sound. Otherwise the error names the first that is not."""
    card = read_card(folder)
    if card.files is None:
        probe(folder, card)
        return card
    present = files_in(folder)
    for name, saved in card.files.items():
        if name not in present:
            raise InputError(folder / name, MISSING)
        _compare(present[name], saved)
    return card


def _compare(path: Path, saved: FileHash) -> None:
    try:
        found = FileHash.of(path)
    except OSError as error:
        raise InputError(path, f"the file cannot be read: {error.strerror}") from None
    if found.size < saved.size:
        raise InputError(path, f"the file is cut short: it has {found.size:,} of its {saved.size:,} bytes")
    if found != saved:
        raise InputError(path, f"the file has changed since the model was saved: {CARD_FILE} has another hash for it")


def check_starter() -> None:
    try:
        checked_card(starter.FOLDER)
    except InputError as error:
        raise PnrelabelError(f"the starter is damaged, so install pnrelabel again: {error}") from None


def probe_stored(folder: Path) -> None:
    """For any folder that has come whole out of the store. A model of format 1 may have gone in unchecked."""
    if is_of_format_1(folder):
        try:
            checked_card(folder)
        except InputError as error:
            raise DamagedError(str(error).removeprefix(str(folder)).lstrip("/: ")) from None


def own_files(folder: Path, card: Card) -> dict[str, Path]:
    """Those that belong to the model. Any other could change how transformers reads it."""
    present = files_in(folder)
    if card.files is None:
        return {name: path for name, path in present.items() if not name.startswith(EMBEDDER_OF_FORMAT_1)}
    return {name: present[name] for name in (CARD_FILE, *card.files)}
