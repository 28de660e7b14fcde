"""The matcher reads terms as authors write them. A name such as "zed" is invented."""

import random
import sys

import pytest

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.weak.concept_occurrence import Matcher
from pnrelabel.models.weak.matching.coding import BREAK
from pnrelabel.models.weak.occurrences import OccurrenceFinder
from tests.builders import concept, descriptor

TERMS = {
    "early": ("Zed Palsy, Early Onset",),
    "late": ("Late-Onset Zed Palsy",),
    "familial": ("Familial Zed Palsy",),
    "infantile": ("Infantile Zed Palsy",),
    "acute": ("Palsy, Acute",),
    "1": ("Zed Palsy, Type I",),
    "2": ("Zed Palsy 2",),
    "3b": ("Zed Palsy Type IIIB",),
    "6": ("Type 6 Zed Palsy",),
    "A": ("Wye Syndrome A",),
    "B": ("Wye Syndrome B",),
    "lip": ("Lip Ulcer", "Ulcer of Lip"),
    "gum": ("Gum Ulcer", "Ulcer of the Gum"),
    "both": ("Ardel and Borin Dystrophy",),
    "ardel": ("Ardel Dystrophy",),
    "borin": ("Dystrophy, Borin Type",),
    "preterminal": ("Preterminal Ague",),
    "gastro": ("Gastro-Zedal Reflux",),
    "post": ("Postviral Ague",),
    "isomer": ("Zedafen, (S)-Isomer",),
    "sweet": ("Sweet's Disease",),
    "monosomy": ("Monosomy X",),
    "acronym": ("QZA", "Quinozedamine"),
    "scan": ("Dynamic Spin Echo Imaging",),
}
HOST = descriptor(1, "Zed Palsy", "C99", narrower=[concept(ui, *terms) for ui, terms in TERMS.items()])
FINDER = OccurrenceFinder(Vocabulary([HOST]), {})


def reasons(text, *keywords):
    found = FINDER.find(Article(1, text, headings=(HOST.ui,), keywords=keywords))
    return {ui: reason for ui, reason in found.items() if ui in TERMS}


def cases(*rows):
    """Each row is a text, a bar, and the concepts that it names."""

    def check(row):
        text, _, expected = row.rpartition(" |")
        assert sorted(reasons(text)) == sorted(expected.split())

    return pytest.mark.parametrize("row", rows)(check)


test_an_abbreviation_stands_for_its_words = cases(
    "Zed palsy (ZP) is rare. Twins had late-onset ZP. | late",
    "Late-onset ZP in twins. Zed palsy [ZP] is rare. | late",
    "ZP (Zed palsy) is rare, and so are familial ZPs. | familial",
    "Zed palsy (ZP; 12 cases) type I was seen. | 1",
    "We used dynamic spin echo (SE) imaging. | scan",
    "Spin echo (SE) was tried, then dynamic SE imaging. | scan",
    "We saw early-onset (EO) Zed palsy (ZP). Others had familial ZP. | early familial",
    "Twins had late-onset ZP. |",
    "Zinc powder (ZP) was given for late-onset ZP allergy. |",
    "Zed palsy (ZP) is rare. It was familial. ZP is mild. |",
    "Zed palsy (ZP) is rare, like familial zp. |",
    "Zed palsy (ZP) is mostly non-familial ZP. |",
)

test_each_item_of_a_list_gets_the_shared_words = cases(
    "Both early- and late-onset Zed palsy occur. | early late",
    "Infantile, juvenile, or familial Zed palsy. | infantile familial",
    "Early- vs. late-onset Zed palsy. | early late",
    "Lip and/or gum ulcers. | lip gum",
    "Ulcers of the tongue, lip and gum. | lip gum",
    "Zed palsy types 1, 2, and 6 differ. | 1 2 6",
    "Types I, IIIB or VI Zed palsy. | 1 3b 6",
    "Type 1 and type 2 Zed palsy. | 1 2",
    "Zed palsy type 1 or type 6. | 1 6",
    "Zed palsy types 1/2. | 1 2",
    "Wye syndrome types A and B. | A B",
    "Ardel and Borin dystrophy. | both ardel borin",
    "It split the lip, and foot ulcers followed. |",
    "It split the lip and the ulcer grew. |",
    "It split the lip and a large ulcer grew. |",
    "Dry lips and foot ulcers. |",
    "We stitched the lip. And foot ulcers healed. |",
    "Of those with Zed palsy type 1, 2 of 9 died. | 1",
    "Zed palsy type 1 and 6 controls. | 1",
    "Wye syndrome B and a rash. | B",
)

test_a_numeral_is_roman_or_arabic_and_comes_first_or_last = cases(
    "Zed palsy type 1. | 1",
    "Type II Zed palsy. | 2",
    "Zed palsy, type vi, is mild. | 6",
    "Zed palsy (type 3b). | 3b",
    "Zed palsy subtype VI. | 6",
    "Zed palsy type IIIa or type 12. |",
    "Zed palsy type IIa. |",
    "Monosomy 10. |",
)

test_hyphens_markup_and_fillers_make_no_difference = cases(
    "A pre-terminal ague. | preterminal",
    "A post-viral ague. | post",
    "Gastrozedal reflux, or gastro zedal reflux. | gastro",
    "The <i>familial</i> Zed palsy. | familial",
    "The infantile form of Zed palsy. | infantile",
    "Type B Wye syndrome. | B",
    "Borin dystrophy. | borin",
    "An ulcer of gum, and an ulcer of the lip. | gum lip",
    "Mice took (S)-zedafen. | isomer",
    "Mice took (R)-zedafen and (R,S)-zedafen. |",
)

test_a_modifier_may_stand_before_the_head = cases(
    "Early-onset familial Zed palsy. | early familial",
    "Familial early-onset Zed palsy. | early familial",
    "Late-onset autosomal dominant Zed palsy. | late",
    "Early- and late-onset familial Zed palsy. | early late familial",
    "Zed palsy (ZP) is rare, and early-onset familial ZP rarer. | early familial",
    "An early onset in Zed palsy. |",
    "An early onset predicts Zed palsy. |",
    "It had an early onset. Severe Zed palsy followed. |",
)

test_neighbours_can_change_the_meaning = cases(
    "Risks were palsy, acute liver failure and falls. |",
    "Risks were Zed palsy, type 2 diabetes and falls. |",
    "The diagnosis was palsy, acute. | acute",
    "They had Zed palsy (2 boys). |",
    "As known for Zed palsy (2), it is mild. |",
    "She had Zed palsy 2.5 years on. |",
    "She had Zed palsy 2 weeks later, and he Zed palsy 6-8 days later. |",
    "She had Zed palsy type 2 years before him. | 2",
    "Wye syndrome \u2014 A review. |",
    "A pseudo-familial Zed palsy, or a NON-FAMILIAL ZED PALSY. |",
    "A Wye syndrome B-like rash. |",
    "Wye ataxia type 2 (Zed palsy). |",
    "They ate sweet disease-free fruit. |",
    "Sweet disease vectors abound. |",
    "She had Sweet disease. | sweet",
)

test_an_acronym_is_what_the_text_says_it_is = cases(
    "QZA was given. | acronym",
    "We gave 4-quinozedylamine (QZA). | acronym",
    "In the quiet zone area (QZA), QZA noise fell. |",
    "The QZA (quiet zone area) was wide. |",
)


def test_the_reason_quotes_the_text_from_the_first_word_to_the_last():
    assert reasons("Zed palsy (ZP) is rare. We saw early- and late-onset ZP in twins.") == {
        "early": "term: early- and late-onset ZP",
        "late": "term: late-onset ZP",
    }


def test_a_keyword_can_use_the_texts_abbreviation_but_no_gap_joins_two_keywords():
    assert reasons("Zed palsy (ZP).", "familial ZP", "infantile", "severe Zed palsy") == {
        "familial": "keyword: familial ZP"
    }


def test_a_descriptors_own_name_is_a_set_phrase_and_no_list():
    matcher = Matcher([concept("M1", "Lip and Gum Ulcer", preferred=True), concept("M2", "Lip Ulcer", "Gum Ulcer")])
    assert list(matcher.find("A lip and gum ulcer.")) == ["M1"]


def test_a_numeral_as_written_wins_where_two_concepts_differ_only_in_that():
    matcher = Matcher([concept("M1", "Zed Factor 2"), concept("M2", "Zed Factor II")])
    assert [list(matcher.find(text)) for text in ("zed factor-2", "zed factors II")] == [["M1"], ["M2"]]


def test_any_list_of_types_gives_just_its_items():
    draw = random.Random(0)
    written = {"1": ["1", "I"], "2": ["2", "II"], "3b": ["3b", "IIIB"], "6": ["6", "VI"], "": ["4", "IX", "21"]}
    for _ in range(300):
        uis = draw.sample(list(written), draw.randint(2, 4))
        *others, last = [draw.choice(written[ui]) for ui in uis]
        types = f"types {', '.join(others)} {draw.choice(['and', 'or'])} {last}"
        name = draw.choice(["Zed palsy", "ZP"])
        text = f"Zed palsy (ZP) is rare. We saw {draw.choice([f'{name} {types}', f'{types} {name}'])} in twins."
        assert set(reasons(text)) == set(uis) - {""}, text


def test_any_jumble_gives_spans_inside_one_piece_and_asking_for_less_changes_nothing():
    draw, matcher = random.Random(0), Matcher(HOST.concepts)
    parts = "Zed palsy|(ZP)|ZP|(Zed palsy)|and|or|of|the|type|1|II|a|early-|late|onset|familial|lip|ulcer"
    parts += "|,|.|(|)|<i>|(__)|(A_)|\u00e9"
    matched = 0
    for _ in range(3000):
        text = " ".join(draw.choices([*parts.split("|"), BREAK, ""], k=draw.randint(0, 14)))
        found = matcher.find(text)
        assert all(0 <= start < end <= len(text) and BREAK not in text[start:end] for start, end in found.values()), (
            text
        )
        assert matcher.find(text, {"1", "2", HOST.preferred.ui}).keys() <= found.keys(), text
        matched += bool(found)
    assert matched > 300


@pytest.mark.parametrize(
    "piece",
    [
        "non-familial Zed palsy ",
        "Zed palsy (ZP) ",
        "lip, and foot ulcer ",
        "type 4, 5 and ",
        "familial-Zed-palsy-like-",
    ],
)
def test_the_work_grows_linearly_with_the_text(piece):
    def lines_run(repeats):
        lines = 0

        def count(frame, event, argument):
            nonlocal lines
            lines += 1
            return count

        reasons(piece * repeats)  # fills the caches
        before = sys.gettrace()
        sys.settrace(count)
        try:
            reasons(piece * repeats)
        finally:
            sys.settrace(before)
        return lines

    assert lines_run(400) < 5 * lines_run(100)
