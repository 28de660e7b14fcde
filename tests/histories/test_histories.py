import pytest

from tests.histories.player import play


@pytest.mark.parametrize("seed", [0, 1])
def test_users_see_what_the_model_says_throughout_a_random_history(settings, tmp_path, seed):
    assert play(settings, tmp_path, seed, moves=45)["published"]
