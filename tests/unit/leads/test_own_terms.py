"""Users' terms."""

import random

from pnrelabel.models.article import Article
from pnrelabel.models.weak.own_terms import OwnTerms

TERMS = (
    *("covid", "long covid", "long COVID-19", "post covid syndrome", "fatigue", "chronic fatigue syndrome", "CFS"),
    *("AIDS", "aids", "hearing aids", "MS", "Ms", "multiple sclerosis", "mass spectrometry", "sclerosis"),
    *("head and neck", "neck pain", "head pain", "type 2", "type II diabetes", "diabetic", "diabetes", "II", "2"),
    *("beta blocker", "β-blocker", "beta", "e-cigarette", "ecigarette", "cigarettes", "tumour", "brain tumors"),
    *("non smoker", "nonsmoker", "smoker", "child", "sick children", "anaemia", "aplastic anemia"),
)
PHRASES = (*TERMS, "multiple sclerosis (MS)", "mass spectrometry (MS)", "head and neck pain", "HEARING AIDS")


def test_what_a_concept_finds_does_not_depend_on_the_other_concepts():
    rng, alone = random.Random(0), {term: OwnTerms({term: [term]}) for term in TERMS}
    for _ in range(40):
        terms = rng.sample(TERMS, 20)
        together = OwnTerms({term: [term] for term in terms})
        for _ in range(10):
            article = Article(1, "We studied {} with {}.".format(*rng.sample(PHRASES, 2)))
            assert together.find(article) == dict(pair for t in terms for pair in alone[t].find(article).items())


def test_a_term_is_found_inside_another_concepts_and_in_keywords():
    terms = OwnTerms({"short": ["fatigue"], "long": ["chronic fatigue"], "none": [], "keyword": ["pacing"]})
    assert terms.find(Article(1, "Chronic fatigue at work.", keywords=("pacing",))) == {
        "short": "term: fatigue",
        "long": "term: Chronic fatigue",
        "keyword": "keyword: pacing",
    }
