import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from pnrelabel.models.encoder import packed
from pnrelabel.models.screen.embedding import Embedder

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "marsh", "fever", "reed"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedder")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(TOKENS), hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
    )
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={token: number for number, token in enumerate(TOKENS)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def embedder(folder):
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


@pytest.mark.parametrize("packing", [True, False])
def test_a_vector_is_the_mean_of_the_states_that_transformers_gives(folder, monkeypatch, packing):
    monkeypatch.setattr(packed, "supports", lambda _: packing)
    model, texts = BertModel.from_pretrained(folder), {"fever": [2, 6, 3], "reed marsh reed": [2, 7, 5, 7, 3]}
    means = torch.cat([model(torch.tensor([ids])).last_hidden_state.mean(1) for ids in texts.values()]).detach()
    vectors = Embedder(folder, torch.device("cpu"), 8).embed(list(texts))
    np.testing.assert_allclose(vectors, means / means.norm(dim=1, keepdim=True), atol=0.01)
