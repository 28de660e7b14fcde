import pytest

from pnrelabel.models.article import Article
from pnrelabel.models.encoder.inputs import input_pair
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.recipe import Training
from pnrelabel.models.text.sentences import holding, most_telling

TERMS = ["Early Onset Alzheimer Disease", "Presenile Alzheimer Dementia", "Alzheimer Disease"]


def telling(abstract, title="A study."):
    return most_telling(TERMS, "Alzheimer Disease", title, abstract)


@pytest.mark.parametrize(
    "sentence",
    [
        "We saw zed in E. coli and more.",
        "We saw zed with St. John's wort (Fig. 2), e.g. Tea, in 0.5 vs. 12 U.S. Army cases.",
        "p53 and zed were low.",
        "mRNA of zed fell!",
        "(Was it zed?)",
    ],
)
def test_a_sentence_is_not_cut_at_abbreviations_or_numbers(sentence):
    assert holding("zed", "A title", f"It began. {sentence} It ended.") == sentence


def test_whole_words_in_their_case_come_before_parts_of_words():
    abstract = "Trials ran. The als gene. She had ALS."
    assert holding("ALS", "T.", abstract) == "She had ALS."
    assert holding("rial", "T.", abstract) == "Trials ran."
    assert holding("a.s", "T.", abstract) is None


def test_words_that_cross_a_boundary_get_both_sentences():
    assert holding("Co. Ltd", "T.", "One. By Zed Co. Ltd today. Two.") == "By Zed Co. Ltd today."


def test_the_words_that_tell_a_concept_from_its_host_count_most():
    assert telling("Alzheimer disease is common. Onset was early. We stop.") == "Onset was early."


def test_a_word_beats_its_stem_which_beats_its_root():
    assert telling("They were present. It was presenility. It was presenile.") == "It was presenile."
    assert telling("They were pressed. It was presenility.") == "It was presenility."
    assert telling("We stop. It began earlier.") == "It began earlier."


def test_a_word_that_is_rare_in_the_article_beats_a_frequent_one():
    assert telling("Early tests. Early care. Early days. Onset varied.") == "Onset varied."


def test_the_title_stands_in_when_nothing_is_shared():
    assert telling("One thing. Another.") == "A study."
    assert telling("One thing. Another.", title="") == "One thing."
    assert telling("", title="") == ""


def test_the_encoder_reads_the_title_and_then_the_sentences_with_the_labels_words():
    label = Label(Concept("M1", "Marsh Fever", preferred=False), "Marsh Fever", ("D1",), "Fever")
    filler = "The ward kept its charts in order all year. " * 20
    article = Article(1, "A ward.", f"{filler}Two anglers had caught the fever in a marsh.")

    def read(**changes):
        return input_pair(label, article, Training(minutes=None, **changes))[1]

    assert read(max_tokens=32).startswith("A ward. Two anglers had caught the fever in a marsh. The ward")
    assert len(read(max_tokens=32)) < 200
    assert read(max_tokens=512) == read(max_tokens=32, article_text="start") == article.text
