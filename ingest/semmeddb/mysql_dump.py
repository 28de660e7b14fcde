"""The SQL that mysqldump writes: rows in brackets, in INSERT statements of any length."""

import codecs
import re

import numpy as np

from pnrelabel.ingest.semmeddb.mysql_rows import RowError, Rows, find_delimiters, refuse_strays

QUOTE = ord("'")
FLAGS = re.IGNORECASE | re.DOTALL
ROWLESS = rb"(?:ALTER|BEGIN|COMMIT|CREATE|DROP|LOCK|SET|START|UNLOCK|USE)\b"
# White space, comments, and statements that hold no rows.
OTHER = rb"(?:[\s;]+|--[^\n]*+|/\*.*?\*/|" + ROWLESS + rb"(?:[^;']|'(?:[^'\\]|\\.)*+')*+;)*+"
INSERT = (
    rb"(?:INSERT|REPLACE)(?:\s+IGNORE)?\s+INTO\s+(?P<table>[\w`.]++)\s*(?:\((?P<columns>[^)]*)\))?\s*VALUES\s*(?=\()"
)

BEGINNING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:--|/\*|INSERT\s|REPLACE\s|" + ROWLESS + rb")", FLAGS)
BEFORE_ROW = re.compile(rb"\s*,\s*(?=\()|" + OTHER + INSERT, FLAGS)
NEXT_INSERT = re.compile(rb";\s*" + INSERT, FLAGS)
ENDING = re.compile(rb"\s*;" + OTHER, FLAGS)


class Dump:
    def __init__(self, head: bytes) -> None:
        self.start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        first = BEFORE_ROW.match(head, self.start)
        if not first:
            raise RowError(0, "this SQL has no INSERT statement with rows near its start")
        self.table = first["table"]
        self.columns: list[bytes] = re.findall(rb"\w+", first["columns"] or b"")
        # mysqldump writes its opening and closing comments together or not at all.
        self.signed = bool(re.search(rb"-- (?:MySQL|MariaDB) dump", first[0]))

    def split(self, text: bytes, last: bool) -> Rows:
        lead = BEFORE_ROW.match(text)
        if lead:
            self._check_table(lead)
        begin = lead.end() if lead else len(text)  # comments can hold lone quotes, so they are not scanned
        marks, strays = (found + begin for found in find_delimiters(text[begin:], QUOTE, b",();"))
        kinds = np.frombuffer(text, np.uint8)[marks]
        end = len(text)
        for index in np.flatnonzero(kinds == ord(";")):
            insert = NEXT_INSERT.match(text, int(marks[index]))
            if not insert:
                end, kinds = int(marks[index]), kinds[:index]
                break
            self._check_table(insert)
            kinds[index : marks.searchsorted(insert.end())] = 0  # a list of columns is not a row
        refuse_strays(strays[strays < end])
        closes = np.flatnonzero(kinds == ord(")"))
        opens = np.flatnonzero(kinds == ord("("))[: len(closes)]
        if len(unopened := np.flatnonzero(np.searchsorted(opens, closes) != np.arange(1, len(closes) + 1))):
            raise RowError(int(marks[closes[unopened[0]]]), "the brackets around a row do not match")
        return Rows(text, QUOTE, marks, opens, closes, int(marks[closes[-1]]) + 1 if len(closes) else 0)

    def check_end(self, rest: bytes) -> None:
        if not ENDING.fullmatch(rest):
            raise RowError(0, "the file ends inside a statement, so it is cut short or damaged")
        if self.signed and b"-- Dump completed" not in rest:
            raise RowError(0, "the closing line '-- Dump completed' is missing, so the file is cut short")

    def _check_table(self, insert: re.Match[bytes]) -> None:
        if insert["table"] not in (None, self.table):
            other = insert["table"].decode()
            raise RowError(insert.start("table"), f"a second table, {other}, begins; give each table its own file")
