"""The CSV that MySQL writes: double quotes, backslash escapes, and line breaks inside fields."""

import codecs
import re

import numpy as np

from pnrelabel.ingest.semmeddb.mysql_rows import RowError, Rows, find_delimiters, refuse_strays

QUOTE, NEWLINE = ord('"'), ord("\n")
HEADER = re.compile(rb'\s*("?[A-Za-z]+_(?:ID|id)"?,[\w", ]*)\r?\n')


class Csv:
    def __init__(self, head: bytes) -> None:
        self.start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
        self.columns: list[bytes] = []
        if header := HEADER.match(head, self.start):
            self.start = header.end()
            self.columns = re.findall(rb"\w+", header[1])

    def split(self, text: bytes, last: bool) -> Rows:
        # A row that stops after a comma has lost its last field, so it gets no line break to complete it.
        ended = text + b"\n" if last and not text.endswith(b",") else text
        found, strays = find_delimiters(ended, QUOTE, b",\n")
        refuse_strays(strays)
        marks = np.concatenate([[-1], found])
        breaks = np.concatenate([[0], np.flatnonzero(np.frombuffer(ended, np.uint8)[found] == NEWLINE) + 1])
        opens, closes = breaks[:-1], breaks[1:]
        filled = closes - opens > 1
        for row in np.flatnonzero(~filled):
            filled[row] = bool(ended[marks[opens[row]] + 1 : marks[closes[row]]].strip())
        consumed = min(int(marks[breaks[-1]]) + 1, len(text))
        return Rows(ended, QUOTE, marks, opens[filled], closes[filled], consumed)

    def check_end(self, rest: bytes) -> None:
        if rest:
            raise RowError(0, "the file ends inside a row, so it is cut short")
