"""A descriptor's first year."""

import pytest

from pnrelabel.models.mesh.introductions import first_years
from pnrelabel.models.mesh.vocabulary import Vocabulary
from tests.builders import descriptor

OLD = [descriptor(n, f"Old {n}") for n in range(1, 51)]
WITHOUT = {one.ui for one in OLD}
WITH = {*WITHOUT, "D900099"}


@pytest.mark.parametrize(
    ("established", "earlier", "year"),
    [
        (2019, {}, 2019),
        (None, {}, None),
        (None, {2023: WITH}, None),
        (None, {2023: WITHOUT}, 2024),
        (None, {2020: WITHOUT, 2021: WITHOUT, 2022: WITH, 2023: WITH}, 2022),
        (2021, {2019: WITHOUT}, 2021),
        (1999, {2023: WITHOUT}, 2024),  # the date is that of the concept that it was promoted from
        (None, {2023: {"D900001"}}, None),  # an excerpt
    ],
)
def test_it_is_the_year_that_mesh_states_or_else_the_first_loaded_one_that_has_it(established, earlier, year):
    vocabulary = Vocabulary([*OLD, descriptor(99, "New", established=established)])
    assert first_years(vocabulary, 2024, earlier) == ({"D900099": year} if year else {})
