"""Write db/schema.sql, which shows what all the migrations add up to: python -m tests.schema"""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from pnrelabel.db.connection import migrate, open_engine
from pnrelabel.db.server.embedded import private_server
from tests.deployment import postgres_bin

FILE = Path(__file__).parents[1] / "db/schema.sql"
NOTICE = "-- Written from the migrations by `python -m tests.schema`. They have the comments.\n\n"


def dump(url):
    options = ["--schema-only", "--no-owner", "--no-privileges", url.replace("+psycopg", "")]
    text = subprocess.check_output([postgres_bin() / "pg_dump", *options], text=True)
    text = re.sub(r"(?m)^(--|\\|SET |SELECT pg_catalog).*\n", "", text)  # these vary with pg_dump's version
    return NOTICE + re.sub(r"\n{3,}", "\n\n", text.replace("public.", "")).strip() + "\n"


if __name__ == "__main__":
    with TemporaryDirectory() as home, private_server(Path(home)) as url:
        migrate(engine := open_engine(url))
        engine.dispose()
        FILE.write_text(dump(url))
