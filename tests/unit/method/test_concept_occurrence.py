import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary
from pnrelabel.models.weak.concept_occurrence import Matcher
from pnrelabel.models.weak.occurrences import Mentions, OccurrenceFinder


def concept(ui, *terms):
    terms = tuple(Term(term) if isinstance(term, str) else term for term in terms)
    return Concept(ui, terms[0].text, preferred=False, terms=terms)


def quoted(text, *concepts, among=None):
    return {ui: text[start:end] for ui, (start, end) in Matcher(concepts).find(text, among).items()}


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("Zinc-Finger Ataxia", "zinc finger ataxia"),
        ("Early Onset Alzheimer Disease", "early-onset Alzheimer's disease"),
        ("Zed Disease", "Zed\u2019s\u00a0disease"),
        ("Zed Allergy", "zed allergies"),
        ("Zed Abscesses", "zed abscess"),
        ("Zed Retrovirus", "zed retroviruses"),
        ("Ataxia, Spastic, Juvenile", "juvenile spastic ataxia"),
        ("Zed Disease, Type 2", "Zed disease type 2"),
        ("Familial Zed Disease (FZD)", "familial Zed disease"),
        ("Zed Synthase (ZS) Deficiency", "zed synthase deficiency"),
        ("Esophageal Tumor", "oesophageal tumours"),
        ("Leukocyte Immunization Center", "leucocyte immunisation centre"),
        ("Sjogren Syndrome", "Sjögren syndrome"),
        ("Sjogren Syndrome", "Sjo\u0308gren syndrome"),
        ("Zed Fibrosis", "zed \ufb01brosis"),
        ("TNF-alpha", "TNFα"),  # noqa: RUF001
        ("TNF-alpha", "TNFalpha"),
        ("NF-kappa B", "NF-κB"),
        ("beta-Zedamase", "ß-zedamase"),
        ("mu Receptor", "\u00b5 receptor"),
        ("TAP", "\u0422\u0410\u0420"),
        ("Vitamin B 12", "vitamin B₁₂"),
        ("IL-6", "IL6"),
        ("UTR", "UTRs"),
        ("BCL-2 Protein", "Bcl-2 protein"),
        ("E coli", "E. coli"),
        ("St. Zed Encephalitis", "St. Zed encephalitis"),
    ],
)
def test_a_term_is_found_however_it_is_written(term, written):
    assert quoted(f"İn one  naïve case ({written}), it held.", concept("M1", term)) == {"M1": written}


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("TAP", "tap water"),
        ("TAP", "a tapered dose"),
        ("cAMP", "a summer camp"),
        ("AIDS", "hearing aids"),
        ("Cats", "The CAT gene was silent."),
        ("CAT Scan", "each cat scan"),
        ("Protein A", "they ate protein a week later"),
        ("CD1", "CD1a and CD14"),
        ("Zed Fever", "It was named after Zed. Fever came later."),
        ("Vitamin D Deficiency", "We gave vitamin D. Deficiency was rare."),
        ("Heart Failure", "in the heart, failure to pump"),
        ("Zed Lymphoma", "a non-Zed lymphoma"),
        (Term("Cancer, Breast", permuted=True), "lung cancer, breast cysts"),
        (Term("Today", tag="TRD"), "it is used today"),
        (Term("Ras", tag="ACR"), "ras"),
        ("(+)", "a (+) sign"),
    ],
)
def test_a_mere_likeness_is_no_match(term, text):
    assert quoted(text, concept("M1", term)) == {}


def test_a_title_in_capitals_still_matches_short_words():
    assert quoted("A SURVEY OF CATS IN TOWNS.", concept("M1", "Cats")) == {"M1": "CATS"}


def test_a_term_inside_a_longer_term_is_the_other_concept_even_when_that_is_not_asked_for():
    concepts = concept("M1", "Zed Fever"), concept("M2", "Spotted Zed Fever")
    assert quoted("spotted zed fever", *concepts) == {"M2": "spotted zed fever"}
    assert quoted("spotted zed fever", *concepts, among={"M1"}) == {}
    assert Matcher(concepts).find("spotted zed fever or zed fever", {"M1"}) == {"M1": (21, 30)}


def test_a_longer_term_that_does_not_match_hides_nothing():
    concepts = concept("M1", "Zed Fever"), concept("M2", "Spotted Zed Fever")
    assert quoted("It was spotted. Zed fever spread.", *concepts) == {"M1": "Zed fever"}


def test_a_shortened_term_does_not_claim_the_term_of_another_concept():
    concepts = concept("M1", "Zed Reductase"), concept("M2", "Zed Reductase (NADPH)")
    assert quoted("zed reductases", *concepts) == {"M1": "zed reductases"}


def test_singular_and_plural_stay_apart_when_they_name_different_concepts():
    assert quoted("zedamycins", concept("M1", "Zedamycins"), concept("M2", "Zedamycin")) == {"M1": "zedamycins"}


def test_a_concept_without_terms_goes_by_its_name():
    assert quoted("a zed fever case", Concept("M1", "Zed Fever", preferred=False)) == {"M1": "zed fever"}


def test_an_empty_vocabulary_finds_nothing():
    assert Matcher([]).find("zed fever") == {}


ZED = Matcher([concept("M1", "Zed Fever")])


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=40), st.text(max_size=40))
def test_the_span_points_into_the_original_text_whatever_surrounds_it(before, after):
    start = len(before) + len(" of ")
    assert ZED.find(f"{before} of zed fever in {after}") == {"M1": (start, start + 9)}


@pytest.mark.parametrize(
    ("heading", "valid"),
    [("D1", {"M1"}), ("D2", {"M1", "M2", "M3"}), ("D3", {"M1", "M2", "M3", "M4"}), ("D9", set())],
)
def test_a_concept_is_valid_under_its_holder_and_a_leafs_own_under_its_parents_too(heading, valid):
    vocabulary = Vocabulary(
        [
            Descriptor("D1", "Ague", (Concept("M1", "Ague", True),), ("C01",)),
            Descriptor("D2", "Chill", (Concept("M2", "Chill", True),), ("C01.1",)),
            Descriptor("D3", "Rigor", (Concept("M3", "Rigor", True), Concept("M4", "Shiver", False)), ("C01.1.1",)),
        ]
    )
    finder = OccurrenceFinder(vocabulary, {"M1": [1], "M2": [2], "M3": [3], "M4": [4]})
    assert set(finder.find(Article(1, "Ague, chill, rigor and shiver", headings=(heading,)))) == valid
    assert set(finder.find(Article(1, "", headings=(heading,)), [Mentions([1, 2, 3, 4], [1, 2, 3, 4])])) == valid
