"""DBM's learning curve for one seed, against CO and ALO3 on the same stand-ins and articles. It needs no store.

python -m benchmarks.dbm desc2020.xml.gz medline/ --backbone NAME --set max_tokens=48
"""

import argparse
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transformers import AutoTokenizer

from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.mesh import read_mesh
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Candidates, can_stand_in, leaf_stand_in, set_gold_apart
from pnrelabel.models.encoder.device import pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.tokens import Text
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.quality import measures
from pnrelabel.models.recipe import SMALL_BACKBONE, CandidateRule, Selection, make_recipe
from pnrelabel.models.weak import alo3, dbm
from pnrelabel.models.weak.occurrences import OccurrenceFinder


def stand_ins(mesh: Path, medline: Path, size: int, least: int) -> list[tuple[Label, Candidates]]:
    """Of the leaves with `least` substring matches or more, those with the fewest candidates: the cheapest to learn."""
    vocabulary = Vocabulary(read_mesh(mesh))
    citations = {c.pmid: c for path in sorted(medline.iterdir()) for c in read_medline(path) if isinstance(c, Citation)}
    by_heading: dict[str, set[Article]] = defaultdict(set)
    for c in citations.values():
        if c.abstract and not c.automated:
            article = Article(c.pmid, c.title, c.abstract, c.headings, year=c.completed.year if c.completed else c.year)
            for ui in c.headings:
                by_heading[ui].add(article)
    eligible = []
    for ui in sorted(ui for ui in by_heading if can_stand_in(vocabulary, ui)):
        label, since = leaf_stand_in(vocabulary, ui, CandidateRule()), vocabulary.descriptors[ui].established or 0
        articles = [a for a in by_heading[ui] | by_heading[label.hosts[0]] if (a.year or since) >= since]
        wanted = alo3.substrings(label)
        rare = sum(ui in a.headings for a in articles) <= Selection().max_share * len(articles)  # as `dataset` asks
        if rare and sum(bool(alo3.first_substring(wanted, a.text)) for a in articles) >= least:
            eligible.append((label, sorted(articles, key=lambda article: article.pmid)))
    finder, chosen = OccurrenceFinder(vocabulary, {}), []
    for label, articles in sorted(eligible, key=lambda pair: len(pair[1]))[:size]:
        visible, gold = set_gold_apart(label, articles)
        reasons = {a.pmid: reason for a in visible if (reason := finder.find(a).get(label.ui))}
        chosen.append((label, Candidates(visible, [], [], gold, {label.ui: reasons})))
    return chosen


def flags(labels: list[tuple[Label, Candidates]], columns: Sequence[Any]) -> dbm.Flags:
    """Each label's verdicts on its own candidates, in the rows of `dbm.weakly_labelled`."""
    pmids = np.unique(np.concatenate([candidates.pmids for _, candidates in labels]))
    table = np.zeros((len(pmids), len(labels)), dtype=bool)
    for column, (_, candidates) in enumerate(labels):
        table[np.searchsorted(pmids, candidates.pmids), column] = columns[column]
    return table


def within_reach(labels: list[Label], texts: list[str], backbone: str, tokens: int) -> dbm.Flags:
    """Whether one of a label's terms is in the part of an article that DBM reads."""
    read = AutoTokenizer.from_pretrained(backbone)(
        texts, truncation=True, max_length=tokens, return_offsets_mapping=True
    )
    starts = [text[: max(end for _, end in spans)] for text, spans in zip(texts, read["offset_mapping"], strict=True)]
    terms = list(map(alo3.substrings, labels))
    return np.array([[bool(alo3.first_substring(wanted, start)) for wanted in terms] for start in starts])


def count(truth: dbm.Flags, said: dbm.Flags, pairs: dbm.Flags) -> measures.Counts:
    return measures.count(np.nonzero(pairs)[1], truth[pairs], said[pairs], pairs.shape[1])


def figures(truth: dbm.Flags, said: dbm.Flags, pairs: dbm.Flags) -> list[str]:
    """miP, miR, miF1 and maF1."""
    counts = count(truth, said, pairs)
    return [f"{x:.3f}" for x in (*measures.micro(counts), measures.macro(counts)[2])]


@dataclass
class Steps:
    checkpoint: Path
    checkpoint_seconds: float = math.inf
    done: int = 0

    def progress(self, share: float, note: str = "") -> None:
        self.done += 1

    def keep_checkpoint(self) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("medline", type=Path, help="a folder")
    parser.add_argument("--backbone", default=SMALL_BACKBONE)
    parser.add_argument("--labels", type=int, default=12)
    parser.add_argument("--positives", type=int, default=25, help="the fewest weak positives of a label")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of `dbm`")
    arguments = parser.parse_args()
    tuning = make_recipe(changes=dict(f"dbm.{change}".split("=", 1) for change in arguments.set)).dbm
    labels = stand_ins(arguments.mesh, arguments.medline, arguments.labels, arguments.positives)
    texts, valid, weak = dbm.weakly_labelled(labels)
    gold, co = flags(labels, [c.gold for _, c in labels]), flags(labels, [c.co(label.ui) for label, c in labels])
    seed, trained = tuning.seeds[0], np.zeros_like(valid)
    trained[dbm.split(valid, weak, tuning, seed)[0]] = True
    curve, began, measuring = [], time.process_time(), 0.0

    class Measured(Encoder):
        def logits(self, validation: Sequence[Text], *_: Any, **__: Any) -> NDArray[np.float32]:
            """Training asks for these after each epoch, so that is when every article is labelled."""
            nonlocal measuring
            now = time.process_time()
            curve.append(logits := super().logits(texts))
            said = logits >= 0
            fit = (figures(weak, said, valid & part)[2] for part in (trained, ~trained))
            row = len(curve), steps.done, round(now - began - measuring), *fit, *figures(gold, said, valid)
            print("", *row, "", sep=" | ", flush=True)
            measuring += time.process_time() - now
            return logits[[texts.index(str(text)) for text in validation]]

    encoder = Measured(arguments.backbone, pick_device(), tuning.max_tokens, len(labels), seed)
    print("; ".join(label.name for label, _ in labels))
    print(
        f"{len(texts):,} articles, {trained[:, 0].sum():,} trained on; {weak.sum()} weak positives, {gold.sum()} gold"
    )
    reached = weak & within_reach([label for label, _ in labels], texts, arguments.backbone, tuning.max_tokens)
    print(f"{reached.sum()} weak positives have a term within {tuning.max_tokens} tokens")
    print("CO:", *figures(gold, co, valid))
    print("ALO3:", *figures(gold, weak, valid))
    print(" | epoch | steps | CPU s | F1 on ALO3, trained | not trained | miP | miR | miF1 | maF1 |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        steps = Steps(Path(folder))
        history = dbm.train_dbm(encoder, texts, valid, weak, tuning, seed, steps)
    print("validation loss:", *(f"{loss:.5f}" for loss in history.losses))
    best = int(np.argmin(history.losses))
    print(f"epoch {best + 1} is kept; stopped by {history.stopped_by}")
    ours, theirs = (measures.bootstrap(count(gold, said, valid))[0] for said in (curve[best] >= 0, co))
    print("95% interval of its gain over CO in miF1: {:+.3f} to {:+.3f}".format(*measures.interval(ours - theirs)))


if __name__ == "__main__":
    main()
