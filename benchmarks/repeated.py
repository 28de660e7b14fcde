"""A corpus of any size: real records again and again, under new PMIDs."""

import random
import re
from itertools import cycle, islice

from isal import igzip

FILE_RECORDS = 30_000  # as in NLM's baseline


def real_records(folder):
    """The XML of each citation, shuffled, so that any stretch of them is a fair sample."""
    records = []
    for path in sorted(folder.glob("*.xml.gz")):
        pieces = igzip.decompress(path.read_bytes()).split(b"</PubmedArticle>")[:-1]
        records += [piece[piece.index(b"<PubmedArticle>") :] + b"</PubmedArticle>\n" for piece in pieces]
    random.Random(0).shuffle(records)
    return records


def write_files(folder, records, start, count, host=None):
    """Citations `start` to `start + count`. With `host`, every second one also gets that heading."""
    folder.mkdir(exist_ok=True)
    heading = f'<MeshHeadingList><MeshHeading><DescriptorName UI="{host}">x</DescriptorName></MeshHeading>'.encode()
    numbered = enumerate(islice(cycle(records), start, start + count), start + 1)
    while some := list(islice(numbered, FILE_RECORDS)):
        with igzip.open(folder / f"from-{some[0][0]}.xml.gz", "wb") as file:
            file.write(b"<PubmedArticleSet>\n")
            for pmid, record in some:
                record = re.sub(rb"[0-9]+</PMID>", b"%d</PMID>" % pmid, record, count=1)
                file.write(record.replace(b"<MeshHeadingList>", heading, 1) if host and pmid % 2 else record)
            file.write(b"</PubmedArticleSet>\n")
