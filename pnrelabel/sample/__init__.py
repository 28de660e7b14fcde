"""The demo's invented sample, and the settings that suit its size."""

from pathlib import Path

from pnrelabel.models.recipe import SMALL_BACKBONE

MESH = Path(__file__).with_name("desc2026.xml")
CITATIONS = Path(__file__).with_name("citations.xml")
NOTICE = (
    "The sample is invented: a language model wrote and labelled its vocabulary and its 401 articles. "
    "Its figures say nothing about real data."
)
# The sample has 40 labels to learn from, where MeSH has thousands.
CHANGES = {
    "train.backbone": SMALL_BACKBONE,
    "train.minutes": 0.5,
    "train.validation_share": 0.2,
    "decision.preset": "precise",
    "screen.encoder": "always",
    "screen.epochs": 40,
    "dataset.min_host_articles": 5,
    "dataset.calibration_share": 0.3,
    "dataset.test_share": 0.2,
}
