"""The two texts that the encoder reads for a pair."""

from pnrelabel.models.article import Article
from pnrelabel.models.label import Label
from pnrelabel.models.recipe import Training
from pnrelabel.models.text.sentences import excerpt

CHARACTERS_PER_TOKEN = 4  # a little fewer than abstracts have, so that the excerpt is seldom cut


def input_pair(label: Label, article: Article, training: Training) -> tuple[str, str]:
    text = label.text(training.label_text)
    room = CHARACTERS_PER_TOKEN * training.tuning.max_tokens - len(text)
    if training.article_text == "start" or len(article.text) <= room:
        return text, article.text
    return text, excerpt(label.terms, label.host_name, article.title, article.abstract, room)


def label_signature(label: Label, training: Training) -> str:
    """All of a label that decides its inputs."""
    choosing = [label.host_name, *label.terms] if training.article_text == "sentences" else []
    return "\n".join([label.text(training.label_text), *choosing])
