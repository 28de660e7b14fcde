import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from pnrelabel.models.embedding import Embedder

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "marsh", "fever", "reed"]


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedder")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(TOKENS), hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={token: number for number, token in enumerate(TOKENS)}).save_pretrained(folder)
    return Embedder(str(folder), torch.device("cpu"), max_tokens=8)


def test_a_text_has_the_same_unit_vector_alone_and_among_others(embedder):
    texts = ["fever", "marsh fever reed reed", "", "reed marsh"]
    together = embedder.embed(texts)
    assert together.dtype == np.float16
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=0.01)
    np.testing.assert_allclose(together, np.vstack([embedder.embed([text]) for text in texts]), atol=0.01)
    assert np.abs(together[0] - together[1]).max() > 0.05


def test_only_the_start_of_a_text_is_read(embedder):
    one, other = embedder.embed(["marsh " * 6 + "fever", "marsh " * 6 + "reed " * 900])
    np.testing.assert_allclose(one, other, atol=0.001)


def test_no_texts_give_no_rows(embedder):
    assert embedder.embed([]).shape == (0, 16)
