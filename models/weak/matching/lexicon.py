"""All the forms of all the concepts, indexed by their codes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from itertools import pairwise

from ahocorasick_rs import AhoCorasick, Implementation

from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.text.words import Memo
from pnrelabel.models.weak.matching.coding import DESIGNATOR_WORDS, Coder, fixed_codes
from pnrelabel.models.weak.matching.forms import forms

# A concept's UI, a text, a tag and an origin. The garbage collector would keep visiting a NamedTuple.
Form = tuple[str, str, str | None, int]
Hit = tuple[int, int, int]  # a pattern, its first word, and the word after its last


class Lexicon:
    """A key is the codes of a form. Forms with the same key share a pattern, which is that key's number."""

    def __init__(self, concepts: Iterable[Concept], groups: Callable[[str], Iterable[str]]) -> None:
        self.coder = Coder()
        self._forms: dict[str, tuple[Form, ...]] = {}
        for concept in concepts:
            for text, tag, origin in forms(concept):
                if key := self.coder.add_term(text):
                    self._forms[key] = (*self._forms.get(key, ()), (concept.ui, text, tag, int(origin)))
        self.keys = list(self._forms)
        self._automaton = AhoCorasick(self.keys, store_patterns=False, implementation=Implementation.ContiguousNFA)
        self.preceding = self._index_neighbours()
        # The words that some term has just before a number or a letter.
        self.numbered = {word for code in fixed_codes(DESIGNATOR_WORDS) for word in self.preceding.get(code, ())}
        self._groups = groups
        # Most terms are never met, so all else about them waits until they are.
        self.concepts = Memo[int, tuple[str, ...]](lambda pattern: tuple({form[0] for form in self.forms(pattern)}))
        self._pattern_groups = Memo(self._groups_of)
        self._by_group = Memo(self._group_patterns)
        self.modifiers = Memo(self._modifiers_of)

    def hits(self, codes: str) -> list[Hit]:
        """In the order of their ends."""
        return self._automaton.find_matches_as_indexes(codes, overlapping=True)

    def wanted(self, hits: list[Hit], among: Set[str] | None) -> list[Hit]:
        if among is None:
            return hits
        outside, groups = among.isdisjoint, self._pattern_groups.__getitem__
        return [hit for hit in hits if not outside(groups(hit[0]))]

    def with_neighbours(self, left: str, right: str, among: Set[str] | None) -> Collection[int]:
        """The patterns in which these two words stand side by side. `preceding` tells whether there are any."""
        if among is None:
            return self.preceding[right][left]
        groups, by_group = self._by_group[left + right]
        return () if groups.isdisjoint(among) else {pattern for group in groups & among for pattern in by_group[group]}

    def forms(self, pattern: int) -> list[Form]:
        # "Nitrate Reductase (NADPH)" must not claim "Nitrate Reductase", which is another concept's own term.
        every = self._forms[self.keys[pattern]]
        if every[0][0] == every[-1][0]:  # all are of one concept
            return list(every)
        closest = min(origin for *_, origin in every)
        owners = {ui for ui, _, _, origin in every if origin == closest}
        return [form for form in every if form[0] in owners]

    def _index_neighbours(self) -> Mapping[str, Mapping[str, tuple[int, ...]]]:
        """Word -> a word just before it -> the patterns that have the two. Inverted terms are left out."""
        index: dict[str, dict[str, tuple[int, ...]]] = defaultdict(dict)
        for pattern, (key, its_forms) in enumerate(self._forms.items()):
            if len(key) > 1 and (", " not in its_forms[0][1] or any(", " not in form[1] for form in its_forms)):
                for left, right in pairwise(key):
                    before = index[right]
                    before[left] = (*before.get(left, ()), pattern)
        return dict(index)

    def _groups_of(self, pattern: int) -> tuple[str, ...]:
        return tuple({group for ui in self.concepts[pattern] for group in self._groups(ui)})

    def _group_patterns(self, neighbours: str) -> tuple[frozenset[str], dict[str, tuple[int, ...]]]:
        """The groups come as a set too, since two sets are compared by going through the smaller."""
        by_group = defaultdict(list)
        for pattern in self.preceding[neighbours[1]][neighbours[0]]:
            for group in self._pattern_groups[pattern]:
                by_group[group].append(pattern)
        return frozenset(by_group), {group: tuple(patterns) for group, patterns in by_group.items()}

    def _modifiers_of(self, head: int) -> frozenset[str]:
        """The words that stand just before the head's in a longer term of one of its groups."""
        key, groups = self.keys[head], set(self._pattern_groups[head])
        return frozenset(
            word
            for word, patterns in self.preceding.get(key[0], {}).items()
            for pattern in patterns
            if key in self.keys[pattern] and not groups.isdisjoint(self._pattern_groups[pattern])
        )
