"""Choose the sentences of an article that bear on a label, by their words: for people, and for the encoder."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from math import log

from pnrelabel.models.text.keys import Keys, name_keys

# Not after "E. coli", "St. John" or "vs. 12", nor before lower case unless that begins "p53" or "mRNA".
BOUNDARY = re.compile(
    r"(?<!\b(?:St|Dr|vs|al|sp|No))(?<!\b(?:Fig|spp|e\.g|i\.e))(?<!\.[A-Z])[.!?][\"')\]]*\s+(?![a-z]+\b)"
)
CLOSENESS = (1.0, 0.8, 0.5)  # of the same word, the same stem and the same root
HOST_WEIGHT = 0.2  # every candidate is about the host, so its words say little


def holding(words: str, title: str, abstract: str) -> str | None:
    """The sentence with the first use of these words: as whole words in this case, or else in any way."""
    text = f"{title} {abstract}"
    pattern = r"\s+".join(map(re.escape, words.split()))
    found = re.search(rf"(?<!\w){pattern}(?!\w)", text) or re.search(pattern, text, re.IGNORECASE)
    if not found:
        return None
    cuts = _cuts(title, abstract)
    return text[max(c for c in cuts if c <= found.start()) : min(c for c in cuts if c >= found.end())].strip()


def most_telling(terms: Iterable[str], host_name: str, title: str, abstract: str) -> str:
    """The earliest wins a tie."""
    sentences = _sentences(title, abstract)
    scores = _telling(terms, host_name, sentences)
    return sentences[scores.index(max(scores))]


def excerpt(terms: Iterable[str], host_name: str, title: str, abstract: str, room: int) -> str:
    """The title, and then the most telling sentences, the best first, until they fill so many characters."""
    first, *others = sentences = _sentences(title, abstract)
    chosen, scores = [first], _telling(terms, host_name, sentences)[1:]
    for number in sorted(range(len(others)), key=lambda number: -scores[number]):
        if sum(map(len, chosen)) < room:
            chosen.append(others[number])
    return " ".join(chosen)


def _sentences(title: str, abstract: str) -> list[str]:
    text = f"{title} {abstract}"
    return [text[start:end].strip() for start, end in pairwise(_cuts(title, abstract))]


def _telling(terms: Iterable[str], host_name: str, sentences: list[str]) -> list[float]:
    """For each sentence, its largest share of one term plus its share of all the terms' words."""
    keys = [set(chain.from_iterable(name_keys(sentence))) for sentence in sentences]
    uses = Counter(chain.from_iterable(keys))
    host = {stem for _, stem, _ in name_keys(host_name)}
    wordings = [list(dict.fromkeys(name_keys(term))) for term in terms]
    weights = {
        word: log(1 + len(sentences) / max(uses[word[1]], 1)) * (HOST_WEIGHT if word[1] in host else 1)
        for word in chain.from_iterable(wordings)
    }
    distinctive = [wording for wording in wordings if any(stem not in host for _, stem, _ in wording)]

    def telling(present: set[int]) -> float:
        earned = {word: weight * _closeness(word, present) for word, weight in weights.items()}

        def share(words: Sequence[Keys]) -> float:
            return sum(map(earned.__getitem__, words)) / (sum(map(weights.__getitem__, words)) or 1)

        return max(map(share, distinctive), default=0) + share(list(weights))

    return list(map(telling, keys))


def _closeness(word: Keys, present: set[int]) -> float:
    return next((closeness for key, closeness in zip(word, CLOSENESS, strict=True) if key in present), 0)


def _cuts(title: str, abstract: str) -> list[int]:
    """Where sentences begin and end, in the title and abstract joined by a space. The title is one sentence."""
    start = len(title) + 1
    inner = (start + found.end() for found in BOUNDARY.finditer(abstract))
    return sorted({0, start if title else 0, *inner, start + len(abstract)})
