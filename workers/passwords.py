"""Keep the passwords in URLs out of what is printed."""

import re

from pnrelabel.models.errors import UsageError
from pnrelabel.workers.settings import Settings

# The only @ before the query ends the user's part, which holds nothing that a parser could stop at.
CLEAR_URL = re.compile(r"[\w+]+://([^@/?#\[\]\s]*@)?[^@?]*(\?[^@]*)?")


def masked(text: str) -> str:
    """For lines that libraries write. Our own never hold a password."""
    return re.sub(r"(?i)(password=)[^\s&]+", r"\1***", re.sub(r"://\S*@", "://***@", text))


def check_urls(settings: Settings) -> None:
    """A driver would take the rest of a password with a bare @ or / for the host, and name that in its error."""
    for name, url in (("DATABASE_URL", settings.database_url), ("BROKER_URL", settings.broker_url)):
        if url and "@" in (text := url.get_secret_value()) and not CLEAR_URL.fullmatch(text):
            raise UsageError(f"PNRELABEL_{name} must be a URL whose password is percent-encoded: %40 for @, %2F for /")
