import numpy as np

from pnrelabel.models.recipe import FineTuning
from pnrelabel.models.weak import dbm


def test_a_seed_always_validates_on_the_same_tenth_of_what_undersampling_keeps():
    valid, positive = np.ones((100, 1), dtype=bool), np.arange(100)[:, None] < 10
    tuning = FineTuning(negatives_per_positive=2)
    training, validation = dbm.split(valid, positive, tuning, 0)
    assert (len(training), len(validation), len({*training, *validation})) == (27, 3, 30)
    assert {*training, *validation} > set(range(10))
    assert dbm.split(valid, positive, tuning, 0)[1].tolist() == validation.tolist()
    assert dbm.split(valid, positive, tuning, 1)[1].tolist() != validation.tolist()
