"""The signals of the first pass. They depend on one article and on a sample of its host's, never on gold.

A signal of a pair is a table of [members of the family, articles]. A statistic has one number for each member.
"""

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen import terms
from pnrelabel.models.screen.bags import Masked, Reader
from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.family import Family
from pnrelabel.models.screen.likeness import Spaces
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.text.keys import places
from pnrelabel.models.vectors.table import unit

Columns = dict[str, Reals]

MANY = 30  # a count of articles is clipped here, so that it means the same in a corpus of any size
VIEWS = "text", "headings"  # an article has a vector from each
# These also say something as a place among the host's articles.
STANDARDISED = tuple(f"{view}_{signal}" for view in VIEWS for signal in ("cosine", "over_host"))


def of_pairs(
    family: Family, reader: Reader, masked: Masked, vectors: Floats, hits: NDArray[np.bool_], spaces: Spaces
) -> Columns:
    """`hits` has CO's verdicts for each member, and then for the host's own concept."""
    postings, own_hits = masked.postings, hits[:-1].astype(np.float32)
    found = np.array([each.found(postings, spaces) for each in family.terms])
    columns: Columns = dict(zip(terms.NAMES, found.transpose(1, 0, 2), strict=True))
    heading_cosines = family.vectors @ reader.heading_vectors[postings.headings].T
    is_descendant = places(family.descendants, postings.headings) < len(family.descendants)
    columns |= {
        "hit": own_hits,
        "host_hit": hits[-1].astype(np.float32),
        "rival_hits": own_hits.sum(axis=0) - own_hits,
        "nearest_heading": np.array([postings.over_headings(np.maximum, row) for row in heading_cosines]),
        # NLM gives a host beside one of its descendants mostly for a part that has no descriptor of its own.
        "descendant_headings": masked.had_hidden * (postings.heading_table @ is_descendant.astype(np.float32)),
        "article_headings": postings.heading_table.sum(axis=1),
        "article_stems": np.bincount(postings.rows[postings.heading_cells :], minlength=postings.articles) * 1.0,
    }
    apart = unit(family.vectors - np.outer(family.vectors @ family.host_vector, family.host_vector))
    for view, articles in zip(VIEWS, (vectors, reader.vectors_by_headings(postings)), strict=True):
        cosines, to_host = family.vectors @ articles.T, articles @ family.host_vector
        columns |= {
            f"{view}_cosine": cosines,
            f"{view}_over_host": cosines - to_host,
            f"{view}_over_rivals": cosines - np.maximum(_best_of_the_others(cosines), to_host),
            f"{view}_apart": apart @ articles.T,
        }
    return {name: np.broadcast_to(column, own_hits.shape) for name, column in columns.items()}


def statistics(family: Family, sample: Columns, centre: Floats) -> Columns:
    """What a sample says of each member. Most of it is evidence on how much of its host the member covers."""
    hit, size = sample["hit"], sample["hit"].shape[1]
    hits, named = hit.sum(axis=1), np.maximum(hit, 0.7 * sample["term_stems"] ** 2)
    anyone_hit = (hit + sample["host_hit"] + sample["rival_hits"]) > 0
    to_host = sample["text_cosine"] - sample["text_over_host"]
    found: Columns = {
        "hit_rate": (hits + 0.5) / (size + 20),
        "hits": np.minimum(hits, MANY),
        "naming_articles": np.minimum(np.maximum(hit, sample["term_stems"] == 1).sum(axis=1), MANY),
        "share_of_hits": (hits + 0.5) / (anyone_hit.sum(axis=1) + 1),
        "host_only_rate": (sample["host_hit"] > hit).mean(axis=1),
        "rival_hit_rate": (sample["rival_hits"] > 0).mean(axis=1),
        "descendant_rate": (sample["descendant_headings"] > 0).mean(axis=1),
        "rivals": np.full(len(hit), len(hit) - 1.0),
        "name_words": np.array([each.name_words for each in family.terms], np.float32),
        "fewest_own_words": np.array([each.own_words for each in family.terms], np.float32),
        "host_cosine": family.vectors @ family.host_vector,
        "rival_cosine": np.max(
            family.vectors @ family.vectors.T, axis=1, where=~np.eye(len(hit), dtype=bool), initial=0
        ),
        "centre_cosine": family.vectors @ unit(centre),
        "centre_to_host": np.full(len(hit), family.host_vector @ unit(centre)),
        "mean_to_host": to_host.mean(axis=1),
        "high_to_host": _quantile(to_host, 0.9),
        "high_text_cosine": _quantile(sample["text_cosine"], 0.9),
        "views_agree": _correlation(sample["text_cosine"], sample["headings_cosine"]),
        "follows_host": _correlation(sample["text_cosine"], to_host),
        "named_with_host": _correlation(named, sample["host_stems"]),
    }
    averaged = "term_stems", "own_stems", "term_in_title", "host_stems", "host_hit", "text_apart", "headings_apart"
    found |= {f"mean_{name}": sample[name].mean(axis=1) for name in averaged}
    found |= {f"wins_by_{view}": (sample[f"{view}_over_rivals"] > 0).mean(axis=1) for view in VIEWS}
    for name in STANDARDISED:
        column = sample[name]
        # Where a concept is most of its host, even the articles that look least like it name it.
        is_low = column <= _quantile(column, 0.5)[:, None]
        found |= {
            f"mean_{name}": column.mean(axis=1),
            f"spread_{name}": column.std(axis=1),
            f"low_{name}": _quantile(column, 0.25),
            f"named_with_{name}": _correlation(named, column),
            f"named_at_low_{name}": (named * is_low).sum(axis=1) / is_low.sum(axis=1),
        }
    return {name: column.astype(np.float32) for name, column in found.items()}


def first_signals(pairs: Columns, statistics: Columns) -> Columns:
    shape = pairs["hit"].shape
    spread_out = {name: np.broadcast_to(statistics[name][:, None], shape) for name in sorted(statistics)}
    standardised = {
        f"standard_{name}": (pairs[name] - spread_out[f"mean_{name}"]) / (spread_out[f"spread_{name}"] + 1e-3)
        for name in STANDARDISED
    }
    return pairs | standardised | spread_out


def _best_of_the_others(cosines: Reals) -> Reals:
    if len(cosines) == 1:
        return np.full_like(cosines, -1)
    second, best = np.sort(cosines, axis=0)[-2:]
    return np.asarray(np.where(cosines == best, second, best))


def _quantile(table: Reals, share: float) -> Reals:
    return np.asarray(np.sort(table, axis=1)[:, round(share * (table.shape[1] - 1))])


def _correlation(first: Reals, second: Reals) -> Reals:
    """Of each row with its fellow. That of a few articles is shrunk towards 0."""
    first, second = (table - table.mean(axis=1, keepdims=True) for table in (first, second))
    spreads = (first.std(axis=1) + 1e-3) * (second.std(axis=1) + 1e-3)
    return np.asarray(np.vecdot(first, second) / spreads / (first.shape[1] + 10))
