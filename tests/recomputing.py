"""A test's measures, from its file of pairs and with scikit-learn alone."""

import pytest
from sklearn.metrics import precision_recall_fscore_support

NAMES = "precision", "recall", "f1"


def assert_gives_the_measures(rows, evaluation):
    def scores(some, column):
        gold, said = ([int(row[name]) for row in some] for name in ("gold", column))
        return precision_recall_fscore_support(gold, said, average="binary", zero_division=0)[:3]

    with_gold = {row["concept_ui"] for row in rows if int(row["gold"])}
    assert len(with_gold) == evaluation["labels_with_gold"]
    for method in evaluation["methods"]:
        column = f"{method['base']}_relabelled" if method["relabelled"] else method["base"]
        column = "predicted" if column == "co_relabelled" else column
        each = [scores([row for row in rows if row["concept_ui"] == ui], column) for ui in with_gold]
        macro = [sum(values) / len(each) for values in zip(*each, strict=True)]
        assert scores(rows, column) == pytest.approx([method[f"micro_{name}"] for name in NAMES])
        assert macro == pytest.approx([method[f"macro_{name}"] for name in NAMES])
