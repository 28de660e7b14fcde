import pytest

from pnrelabel.models.text.words import Memo, chunk_memo, normal, words


def test_words_keep_their_case_and_their_place():
    assert words("Zoë's IL6-β") == [("Zoe", 0, 3), ("IL", 6, 8), ("6", 8, 9), ("beta", 10, 11)]


def test_a_german_sharp_s_is_not_a_beta():
    assert words("Straße") == [("Strasse", 0, 6)]


@pytest.mark.parametrize(
    ("one", "other"),
    [("larvae", "Larva"), ("headaches", "headache"), ("calories", "calorie"), ("sulphate", "sulfates")],
)
def test_forms_of_a_word_meet(one, other):
    assert normal(one) == normal(other)


@pytest.mark.parametrize(("one", "other"), [("four", "for"), ("poet", "pet"), ("its", "it"), ("canoe", "cane")])
def test_different_words_stay_apart(one, other):
    assert normal(one) != normal(other)


def test_a_memo_stays_right_and_within_its_limit():
    memo = Memo(len, limit=2)
    assert [memo[key] for key in ("a", "bb", "ccc", "a")] == [1, 2, 3, 1]
    assert len(memo) <= 2


def test_a_chunk_is_worked_on_once_whatever_punctuation_surrounds_it():
    seen = []
    memo = chunk_memo(lambda chunk: seen.append(chunk) or chunk.upper())
    assert [memo[chunk] for chunk in ("(fever),", "fever", "fever.", "1.5")] == ["FEVER", "FEVER", "FEVER", "1.5"]
    assert seen == ["fever", "1.5"]
