"""Write an invented SemMedDB ENTITY table, with the quirks of the real one, and an MRCONSO.RRF to match.

python benchmarks/entity_file.py ENTITY.csv.gz --rows 20000000 --concepts concepts.txt --mrconso MRCONSO.RRF
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pnrelabel.ingest.reading.files import GZIP_OPEN

FIRST_CUI = 1_000_000
CUI_COUNT = 200_000
MAPPED_EVERY = 3  # the invented MRCONSO maps every third CUI, so frequent and rare ones alike
MAX_MAPPED = CUI_COUNT // MAPPED_EVERY
MENTIONS_PER_ARTICLE = 50
MENTIONS_PER_SENTENCE = 7
ARTICLES_PER_CHUNK = 1_000
ROWS_PER_INSERT = 10_000  # about 1 MB, as mysqldump makes them

WORDS = [b"zinc", b"Ataxia", b"renal", b"Receptor", b"acute", b"Syndrome", b"cell", b"Kinase", b"therapy", b"Fever"]
ODD_NAMES = [
    b'5" disc, flat',
    b"5'-end (cap),(tail)",
    b"ends in a backslash\\",
    b"two\nlines",
    b"caf\xe9 spot",
    b"a|b; c');",
    b'","',
]


class Syntax(NamedTuple):
    quote: bytes
    null: bytes
    number: bytes  # the format of one

    def field(self, value: bytes | int | None) -> bytes:
        if value is None:
            return self.null
        if isinstance(value, int):
            return self.number % value
        escaped = value.replace(b"\\", b"\\\\").replace(self.quote, b"\\" + self.quote)
        return self.quote + (escaped.replace(b"\n", b"\\n") if self is DUMP else escaped) + self.quote


CSV = Syntax(b'"', b"\\N", b'"%d"')
DUMP = Syntax(b"'", b"NULL", b"%d")


def mapped_cuis(count: int) -> list[int]:
    """The CUIs that `write_mrconso` gives to a list of `count` concepts, in its order."""
    if count > MAX_MAPPED:
        raise ValueError(f"at most {MAX_MAPPED:,} concepts can be mapped")
    return [FIRST_CUI + MAPPED_EVERY * index for index in range(count)]


def write_mrconso(path: Path, concept_uis: Sequence[str]) -> None:
    """Each concept gets one CUI, in two rows. The next CUI has a translation and another source, to be ignored."""
    with path.open("w", encoding="utf-8") as file:
        for ui, cui in zip(concept_uis, mapped_cuis(len(concept_uis)), strict=True):
            for number, source in ((cui, "MSH"), (cui, "MSH"), (cui + 1, "MSHFRE"), (cui + 1, "NCI")):
                file.write(f"C{number:07}|ENG|P|L1|PF|S1|Y|A1||{ui}|D900001|{source}|MH|D900001|Fièvre|0|N||\n")


def write_entity_file(
    path: Path, rows: int, mapped: int = 28_000, *, first_pmid: int = 1, sentences: Path | None = None, seed: int = 0
) -> int:
    """Return the number of distinct pairs of a PMID and one of `mapped_cuis(mapped)`.

    A name with .sql in it gives a dump, any other CSV; .gz compresses.
    With `sentences`, ENTITY has the 11 columns that lack the PMID, and SENTENCE is written there.
    """
    random = np.random.default_rng(seed)
    syntax = _syntax(path)
    tails = [_tail(syntax, index) for index in range(CUI_COUNT)]
    wanted = {cui - FIRST_CUI for cui in mapped_cuis(mapped) if not _is_gene(cui - FIRST_CUI)}
    template = b",".join([syntax.number, syntax.number, b"%b%b"])
    pairs, written, pmid, sentence = 0, 0, first_pmid, 1
    with ExitStack() as stack:
        write = stack.enter_context(_table(path, b"ENTITY"))
        write_sentences = stack.enter_context(_table(sentences, b"SENTENCE")) if sentences else None
        while written < rows:
            lines: list[bytes] = []
            sentence_lines: list[bytes] = []
            for mentions in _articles(random):
                if not (mentions := mentions[: rows - written]):
                    break
                pairs += len(wanted.intersection(mentions))
                pmid_text = b"%d [2]" % pmid if pmid % 997 == 0 else b"%d" % pmid
                pmid_field = b"" if sentences else syntax.field(pmid_text) + b","
                lines += [
                    template % (written + place + 1, sentence + place // MENTIONS_PER_SENTENCE, pmid_field, tails[cui])
                    for place, cui in enumerate(mentions)
                ]
                count = -(-len(mentions) // MENTIONS_PER_SENTENCE)
                if sentences:
                    sentence_lines += [_sentence(_syntax(sentences), sentence + n, pmid_text, n) for n in range(count)]
                written, sentence = written + len(mentions), sentence + count
                pmid += 1 if random.random() < 0.95 else int(random.integers(2, 20))
            write(lines)
            if write_sentences:
                write_sentences(sentence_lines)
    return pairs


def _articles(random: np.random.Generator) -> Iterator[list[int]]:
    """The mentions of each article, as CUI indexes: Zipf-like over the corpus, and repeated within the article."""
    for size in 1 + random.negative_binomial(3, 3 / (MENTIONS_PER_ARTICLE + 2), ARTICLES_PER_CHUNK):
        topics = (CUI_COUNT ** random.random(size)).astype(np.int64) - 1
        yield topics[random.integers(size, size=size)].tolist()


def _is_gene(index: int) -> bool:
    return index % 101 == 50


def _tail(syntax: Syntax, index: int) -> bytes:
    """The fields from CUI on. They depend on the CUI alone, so that they are formatted once."""
    name = b" ".join(WORDS[int(digit)] for digit in str(index)[-3:])
    if index % 29 == 7:
        name = ODD_NAMES[index // 29 % len(ODD_NAMES)]
    cui: bytes | None = b"C%07d" % (FIRST_CUI + index)
    gene: list[bytes | None] = [b"", None if index % 5 == 0 else b""]
    if _is_gene(index):
        cui, gene = [b"", None, b"4914|7170"][index // 101 % 3], [b"4914,7170", b"ZED1,ZED2"]
    elif index % 499 == 300:
        cui = b"C%07d|2597" % (FIRST_CUI + index)
    values: list[bytes | int | None] = [
        cui,
        name,
        b"dsyn",
        *gene,
        name.lower(),
        500 + index % 501,
        index % 1500,
        index % 1500 + len(name),
    ]
    return b",".join(map(syntax.field, values))


def _sentence(syntax: Syntax, sentence_id: int, pmid: bytes, place: int) -> bytes:
    text = b"The finding was " + ODD_NAMES[sentence_id % len(ODD_NAMES)]
    values: list[bytes | int | None] = [
        sentence_id,
        pmid,
        b"ab" if place else b"ti",
        place + 1,
        0,
        text,
        len(text),
        None,
        None,
    ]
    return b",".join(map(syntax.field, values))


def _syntax(path: Path) -> Syntax:
    return DUMP if ".sql" in path.suffixes else CSV


@contextmanager
def _table(path: Path, name: bytes) -> Iterator[Callable[[list[bytes]], None]]:
    with (GZIP_OPEN if path.suffix == ".gz" else open)(path, "wb") as file:

        def write_csv(lines: list[bytes]) -> None:
            file.write(b"\n".join(lines) + b"\n")

        def write_dump(lines: list[bytes]) -> None:
            for start in range(0, len(lines), ROWS_PER_INSERT):
                file.write(b"INSERT INTO `%b` VALUES (%b);\n" % (name, b"),(".join(lines[start:][:ROWS_PER_INSERT])))

        if _syntax(path) is CSV:
            yield write_csv
        else:
            file.write(b"-- MySQL dump 10.13\n-- It's invented.\n/*!40101 SET NAMES latin1 */;\n")
            file.write(b"CREATE TABLE `%b` (\n  `PMID` varchar(20) DEFAULT ''\n);\n" % name)
            file.write(b"LOCK TABLES `%b` WRITE;\n" % name)
            yield write_dump
            file.write(b"UNLOCK TABLES;\n\n-- Dump completed on 2024-05-08\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, help="ends in .csv, .csv.gz, .sql or .sql.gz")
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--concepts", type=Path, help="ConceptUIs to map, one a line (default: 28,000 invented ones)")
    parser.add_argument("--mrconso", type=Path, help="write the matching MRCONSO.RRF here")
    parser.add_argument("--sentences", type=Path, help="write SENTENCE here, and ENTITY with 11 columns")
    parser.add_argument("--first-pmid", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    uis = args.concepts.read_text().split() if args.concepts else [f"M{9_000_000 + n}" for n in range(28_000)]
    if args.mrconso:
        write_mrconso(args.mrconso, uis)
    pairs = write_entity_file(
        args.path, args.rows, len(uis), first_pmid=args.first_pmid, sentences=args.sentences, seed=args.seed
    )
    print(f"{args.rows} rows, {pairs} distinct pairs of a PMID and a mapped CUI")


if __name__ == "__main__":
    main()
