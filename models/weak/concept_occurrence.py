"""Concept occurrence (CO): find the concepts whose terms a text uses. docs/matching.md has the rules."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import chain, pairwise
from operator import itemgetter

from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.text.words import Memo
from pnrelabel.models.weak.matching import abbreviations, context, gaps, wording
from pnrelabel.models.weak.matching.coding import BREAK, Passage, Span
from pnrelabel.models.weak.matching.coordination import AND, coordinated
from pnrelabel.models.weak.matching.interrupted import interrupted
from pnrelabel.models.weak.matching.lexicon import Lexicon
from pnrelabel.models.weak.matching.reading import Reading

VERSION = 3  # raise it when the same text and terms can give other matches
LONGEST_MATCH = 400  # characters
NEARBY_PHRASES = 8  # among which a longer term is looked for, so that a long text takes linear time


class Matcher:
    def __init__(
        self,
        concepts: Iterable[Concept],
        groups: Callable[[str], Iterable[str]] = lambda ui: (ui,),
        kin: Callable[[str], Iterable[Concept]] | None = None,
    ) -> None:
        """`groups` gives the names by which `find` can be asked for a concept.

        `kin` gives the concepts whose terms tell what a concept's acronyms stand for. By default only its own do.
        """
        by_ui = {concept.ui: concept for concept in concepts}
        self.groups = groups
        self.lexicon = lexicon = Lexicon(by_ui.values(), groups)
        self.named = Memo[tuple[int, str, bool], wording.Naming](
            lambda use: wording.naming(lexicon.forms(use[0]), *use[1:]), 200_000
        )
        relatives = kin or (lambda ui: [by_ui[ui]])
        self.stands_for = Memo[tuple[str, str], bool](
            lambda pair: abbreviations.resembles(pair[0], relatives(pair[1])), 100_000
        )
        names = (lexicon.coder.add_term(c.name) for c in by_ui.values() if c.preferred and " and " in c.name)
        self.set_phrases = {pair for name in names for pair in _joined_by_and(name)}

    def find(self, text: str, among: Set[str] | None = None) -> dict[str, Span]:
        """Concept UI -> a span in `text`: its first unbroken one, or else its first with gaps.

        `among` only keeps some groups, but saves most of the work.
        """
        return _Search(self, text, among).run()


class _Search:
    """The work on one text: first the terms that stand in it unbroken, then those with gaps or abbreviations."""

    def __init__(self, matcher: Matcher, text: str, among: Set[str] | None) -> None:
        self._matcher, self._lexicon, self._text, self._among = matcher, matcher.lexicon, text, among
        self._passage = Passage(text, self._lexicon.coder)
        self._hits = self._lexicon.hits(self._passage.codes)
        self._phrases = [hit for hit in self._hits if hit[2] - hit[1] > 1]
        self._phrase_ends = list(map(itemgetter(2), self._phrases))
        self._defined = abbreviations.definitions(self._passage)
        self._long_forms = {one.short.removesuffix("s"): one.long for one in self._defined if one.long}
        self._found: dict[str, Span] = {}
        self._settled: set[int] = set()  # the patterns that have nothing more to give

    def run(self) -> dict[str, Span]:
        wanted = self._lexicon.wanted(self._hits, self._among)
        for pattern, first, last in wanted:
            if pattern not in self._settled and not self._is_covered(first, last, last - first):
                span = self._passage.span(first, last)
                self._keep(pattern, self._meant(pattern, span), span)
        self._find_interrupted(heads=set(map(itemgetter(0), wanted)))
        return self._found

    def _find_interrupted(self, heads: set[int]) -> None:
        lexicon, reading = self._lexicon, Reading(self._passage, self._defined, self._is_in_a_term)
        proposed = chain(
            gaps.seams(reading),
            gaps.fillers(reading.codes),
            gaps.modifiers(reading.codes, heads, lexicon),
            coordinated(reading.codes, lexicon),
        )
        for pattern, places in interrupted(reading, proposed, lexicon, self._among, self._is_open):
            first, last = reading.written(places[0], places[-1] + 1)
            if reading.written(places[0], places[0] + 1)[1] == last or any(map(reading.misreads, places)):
                continue  # a term within one long form is judged where that is spelt out
            if self._is_covered(first, last, len(places)) or context.is_negated(self._text, reading.span(places[0])[0]):
                continue
            span = self._passage.span(first, last)
            self._keep(pattern, self._meant(pattern, span, _spelt_out(reading, places)), span)

    def _is_in_a_term(self, codes: str) -> bool:
        """Whether a long form can be part of a wanted term, going by its last two words."""
        if len(codes) < 2:
            return bool(codes)
        left, right = codes[-2], codes[-1]
        return left in self._lexicon.preceding.get(right, ()) and bool(
            self._lexicon.with_neighbours(left, right, self._among)
        )

    def _is_open(self, pattern: int) -> bool:
        """Whether the pattern can still give a concept."""
        return pattern not in self._settled and not all(map(self._found.__contains__, self._lexicon.concepts[pattern]))

    def _keep(self, pattern: int, naming: wording.Naming, span: Span) -> None:
        if naming.is_sole:  # and so the concept for which the pattern is wanted
            self._found.setdefault(naming.concepts[0], span)
            self._settled.add(pattern)
            return
        for ui in naming.concepts:
            if self._among is None or not self._among.isdisjoint(self._matcher.groups(ui)):
                self._found.setdefault(ui, span)

    def _is_covered(self, first: int, last: int, length: int) -> bool:
        """Whether these words are inside a term that is meant, and has more than `length` words."""
        nearest = bisect_left(self._phrase_ends, last)
        for pattern, start, end in self._phrases[nearest : nearest + NEARBY_PHRASES]:
            if start > first or end - start <= length or self._is_loose_list(pattern):
                continue
            if self._meant(pattern, self._passage.span(start, end)).concepts:
                return True
        return False

    def _is_loose_list(self, pattern: int) -> bool:
        """A term such as "Duchenne and Becker dystrophy" also names each item, but "head and neck" is a set phrase."""
        key = self._lexicon.keys[pattern]
        return AND in key and self._matcher.set_phrases.isdisjoint(_joined_by_and(key))

    def _meant(self, pattern: int, span: Span, spelt_out: str = "") -> wording.Naming:
        """What the words at `span` name. `spelt_out` has them as they are read, if that differs."""
        text, (start, end) = self._text, span
        written = text[start:end]
        if end - start > LONGEST_MATCH or BREAK in written or context.changes_meaning(text, start, end):
            return wording.NOTHING
        if not spelt_out and " " in written and context.straddles_bracket(text, start, end):
            return wording.NOTHING
        in_capitals = written.isupper() and context.is_in_capitals(text, start, end)
        naming = self._matcher.named[pattern, spelt_out or written, in_capitals]
        if naming.must_end_phrase and not context.ends_phrase(text, end):
            return wording.NOTHING
        if self._long_forms and (long := self._long_forms.get(written.removesuffix("s"))):
            return wording.Naming(tuple(ui for ui in naming.concepts if self._matcher.stands_for[long, ui]))
        return naming


def _spelt_out(reading: Reading, places: list[int]) -> str:
    """The words at these places, with a space for each gap."""
    pieces = [reading.word(places[0])]
    for previous, place in pairwise(places):
        pieces += [reading.before(place) if place == previous + 1 else " ", reading.word(place)]
    return "".join(pieces)


def _joined_by_and(key: str) -> Iterator[str]:
    return (key[at - 1 : at + 2] for at in range(1, len(key) - 1) if key[at] == AND)
