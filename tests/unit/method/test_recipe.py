import pytest

from pnrelabel import UsageError
from pnrelabel.models.recipe import make_recipe


def test_the_paper_recipe_has_the_papers_numbers():
    train = make_recipe("paper").train
    assert (train.learning_rate, train.batch_size, train.epochs, train.max_tokens) == (1e-5, 8, 5, 512)
    assert (train.seeds, train.negatives_per_positive, train.label_text) == ((0, 27, 42, 61, 80, 97), 10, "name")


def test_settings_are_read_from_text():
    recipe = make_recipe("default", {"train.seeds": "1, 2", "train.minutes": "None", "screen.enabled": "no"})
    assert (recipe.train.seeds, recipe.train.minutes, recipe.screen.enabled) == ((1, 2), None, False)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("papers", {}, "choose default or paper"),
        ("default", {"train.epoch": 1}, "try train.epochs"),
        ("default", {"decision.threshold": "97.5"}, "decision.threshold: .* less than or equal to 1"),
        ("default", {"dataset.test_share": 0.8}, "no labels to train on"),
    ],
)
def test_a_wrong_setting_is_explained(name, changes, message):
    with pytest.raises(UsageError, match=message):
        make_recipe(name, changes)
