import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from pnrelabel import PnrelabelError
from pnrelabel.models.encoder import device, packed
from pnrelabel.models.encoder.batches import Batcher
from pnrelabel.models.encoder.encoder import Encoder

CPU = torch.device("cpu")
PAIRS = [("anemia", "iron " * n + "was low in children") for n in (0, 90, 3, 40)] + [("burns", "")]


@pytest.fixture
def lively(tiny_bert, tmp_path):
    """Fresh weights are so small that every input gets nearly the same logit."""
    encoder = Encoder(tiny_bert, CPU, 64)
    for parameter in encoder.model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    encoder.save(tmp_path)
    return tmp_path


@pytest.mark.parametrize("packing", [True, False])
def test_logits_equal_those_of_plain_transformers_one_pair_at_a_time(lively, monkeypatch, packing):
    monkeypatch.setattr(packed, "supports", lambda _: packing)
    monkeypatch.setattr(device, "half_dtype", lambda _: None)
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(lively), AutoTokenizer.from_pretrained(lively)
    inputs = (tokenizer([label], [text], truncation=True, max_length=64, return_tensors="pt") for label, text in PAIRS)
    expected = [model(**one).logits.item() for one in inputs]
    assert np.ptp(expected) > 0.01
    assert Encoder(lively, CPU, 64).logits(PAIRS, token_budget=130)[:, 0] == pytest.approx(expected, abs=1e-5)


def test_in_half_precision_the_logit_keeps_float32_digits(lively, monkeypatch):
    monkeypatch.setattr(device, "half_dtype", lambda _: torch.bfloat16)
    logits = torch.from_numpy(Encoder(lively, CPU, 64).logits(PAIRS))
    assert (logits != logits.bfloat16().float()).all()


def test_padded_batches_never_get_the_attention_that_plans_each_shape_anew(lively, monkeypatch):
    monkeypatch.setattr(packed, "supports", lambda _: False)
    encoder, cuda, allowed = Encoder(lively, CPU, 64), torch.backends.cuda, []
    encoder.model.register_forward_pre_hook(
        lambda *_: allowed.append((cuda.cudnn_sdp_enabled(), cuda.mem_efficient_sdp_enabled()))
    )
    encoder.forward(encoder.tokenise(PAIRS))
    assert allowed == [(False, True)]


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(PnrelabelError, match=f"cannot load the model {tmp_path}"):
        Encoder(tmp_path, CPU, 64)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 512)), st.integers(1, 2000))
def test_batches_keep_to_the_budget_and_rows_to_their_order(lengths, budget):
    def forward(batch):
        assert len(batch) == 1 or len(batch) * max(text.shape[1] for text in batch) <= budget
        return torch.tensor([[text.shape[1]] for text in batch])

    batcher = Batcher(lambda texts: [np.zeros((2, len(text))) for text in texts], forward, CPU, 1, budget)
    assert batcher.rows(["x" * length for length in lengths])[:, 0].tolist() == lengths
