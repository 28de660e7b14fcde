import threading
from itertools import pairwise, repeat

import numpy as np
import pytest
import torch
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import gelu, scaled_dot_product_attention
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from pnrelabel.models.encoder import attention, device, int8, packed
from pnrelabel.models.encoder.batches import Spans
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.errors import UsageError

CPU = torch.device("cpu")
PAIRS = [("anemia", "iron " * n + "was low in children") for n in (0, 90, 3, 40, 3, 70)] + [("burns", "")]
needs_int8 = pytest.mark.skipif(not int8.supported(CPU), reason="this CPU has no int8 path")


@pytest.fixture(scope="module")
def lively(tiny_bert, tmp_path_factory):
    """Makes a model's folder and its logits from plain transformers. Fresh weights would give all the same logit."""

    def make(model_type="bert", width=32):
        folder, tokenizer = tmp_path_factory.mktemp("lively"), AutoTokenizer.from_pretrained(tiny_bert)
        sizes = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        config = AutoConfig.for_model(model_type, vocab_size=len(tokenizer), num_labels=1, **sizes)
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config).eval()
        for name, parameter in model.named_parameters():
            torch.nn.init.normal_(parameter, mean=float(name.endswith("LayerNorm.weight")), std=width**-0.5)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        inputs = tokenizer(PAIRS, padding=True, truncation=True, max_length=64, return_tensors="pt")
        expected = model(**inputs).logits[:, 0].detach().numpy()
        assert np.ptp(expected) > 0.1
        return folder, expected

    return make


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setattr(device, "half_dtype", lambda _: None)


@pytest.fixture
def scorer(lively, float32):
    return Scorer(lively()[0], CPU, 64)


@pytest.mark.parametrize("model_type", ["bert", "electra"])
@pytest.mark.parametrize("token_budget", [1, 130, None])
def test_packed_or_padded_the_logits_are_those_of_transformers(lively, float32, model_type, token_budget):
    folder, expected = lively(model_type)
    scorer = Scorer(folder, CPU, 64, token_budget=token_budget)
    assert scorer.precision == "float32"
    assert scorer.logits(PAIRS) == pytest.approx(expected, abs=1e-5)


def checked_varlen_attn(query, key, value, query_bounds, key_bounds, longest_query, longest_key, /):
    """What FlashAttention demands of its arguments, and what it computes."""
    assert {x.dtype for x in (query, key, value)} in ({torch.float16}, {torch.bfloat16})
    assert all(x.ndim == 3 and x.stride(-1) == 1 and x.shape[-1] % 8 == 0 for x in (query, key, value))
    for rows, bounds, longest in ((query, query_bounds, longest_query), (key, key_bounds, longest_key)):
        assert (bounds.dtype, bounds.is_contiguous(), type(longest)) == (torch.int32, True, int)
        assert (bounds[0], bounds[-1], bounds.diff().max()) == (0, len(rows), longest)
    shapes = (x.to("meta") for x in (query, key, value, query_bounds, key_bounds))
    attended = torch.zeros_like(varlen_attn(*shapes, longest_query, longest_key), device=CPU)
    for (a, b), (c, d) in zip(pairwise(query_bounds), pairwise(key_bounds), strict=True):
        heads = (x.transpose(0, 1).float() for x in (query[a:b], key[c:d], value[c:d]))
        attended[a:b] = scaled_dot_product_attention(*heads).transpose(0, 1)
    return attended


@pytest.mark.parametrize(("dtype", "error"), [(torch.float16, 0.005), (torch.bfloat16, 0.03)])
def test_the_gpu_path_keeps_to_the_contract_of_varlen_attn(lively, monkeypatch, dtype, error):
    calls = []
    monkeypatch.setattr(device, "half_dtype", lambda _: dtype)
    monkeypatch.setattr(attention, "has_flash", lambda *_: True)
    monkeypatch.setattr(attention, "varlen_attn", lambda *args: calls.append(args) or checked_varlen_attn(*args))
    folder, expected = lively()
    logits = torch.from_numpy(Scorer(folder, CPU, 64).logits(PAIRS))
    assert logits.numpy() == pytest.approx(expected, abs=error)
    assert (logits != logits.to(dtype).float()).any()  # the head has float32's digits
    assert [len(query) for query, *_ in calls] == [len(calls[0][1]), len(PAIRS)]  # the last layer asks only for [CLS]


@needs_int8
@pytest.mark.parametrize("half", [None, torch.bfloat16])
def test_int8_is_the_default_for_a_wide_model_and_stays_near_float32(lively, monkeypatch, half):
    monkeypatch.setattr(device, "half_dtype", lambda _: half)
    folder, expected = lively(width=256)
    scorer = Scorer(folder, CPU, 64)
    assert scorer.precision == "int8"
    assert scorer.logits(PAIRS) == pytest.approx(expected, abs=0.04)
    assert Scorer(folder, CPU, 64, precision="float").precision != "int8"


@needs_int8
def test_in_int8_a_row_does_not_depend_on_its_batch():
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(48, 64), torch.randn(48), torch.randn(4, 64) * torch.tensor([[1], [1e3], [0], [1]])
    layer = int8.Int8Linear(weight, bias)
    assert torch.equal(layer(rows), torch.cat([layer(row[None]) for row in rows]))
    assert torch.allclose(layer(rows)[2], bias)


def test_int8_is_refused_where_it_cannot_be_had(lively):
    with pytest.raises(UsageError, match="int8 needs a BERT model"):
        Scorer(lively("electra")[0], CPU, 64, precision="int8")


def test_when_memory_runs_out_the_batch_is_halved_and_stays_so(lively, float32, monkeypatch):
    sizes, forward, room = [], packed.PackedBert.logits, 2

    def cramped(bert, texts):
        sizes.append(len(texts))
        if len(texts) > room:
            raise torch.OutOfMemoryError
        return forward(bert, texts)

    monkeypatch.setattr(packed.PackedBert, "logits", cramped)
    folder, expected = lively()
    scorer = Scorer(folder, CPU, 64)
    assert scorer.logits([PAIRS[1]] * 8) == pytest.approx([expected[1]] * 8, abs=1e-5)
    assert sizes == [8, 4, 2, 2, 2, 2]
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        scorer.logits(PAIRS)


def test_tokens_and_progress_are_counted(scorer):
    shares = []
    scorer.logits([("anemia", "iron was low")] * 5000, shares.append)
    assert scorer.tokens == 5000 * 7
    assert (shares, shares[-1]) == (sorted(set(shares)), 1)
    assert scorer.logits([]).shape == (0,)


def test_a_stream_has_one_array_for_each_chunk(lively, scorer):
    parts = list(scorer.stream([PAIRS[:2], [], PAIRS[2:]]))
    assert [(part.dtype, len(part)) for part in parts] == [(np.float32, 2), (np.float32, 0), (np.float32, 5)]
    assert np.concatenate(parts) == pytest.approx(lively()[1], abs=1e-5)


def test_a_stream_reads_ahead_and_hands_on_the_readers_error(scorer):
    asked = threading.Event()

    def chunks():
        yield PAIRS
        asked.set()
        raise LookupError

    stream = scorer.stream(chunks())
    assert len(next(stream)) == len(PAIRS)
    assert asked.wait(30)
    with pytest.raises(LookupError):
        next(stream)


def test_closing_a_stream_ends_its_thread(scorer):
    before = set(threading.enumerate())
    stream = scorer.stream(repeat(PAIRS))
    next(stream)
    stream.close()
    assert set(threading.enumerate()) <= before


def test_in_half_precision_gelu_is_the_exact_one_on_any_device(lively, monkeypatch):
    def as_on_cuda(bias, rows, weight, use_gelu):
        return gelu(torch.addmm(bias, rows, weight), approximate="tanh")

    monkeypatch.setattr(device, "half_dtype", lambda _: torch.float16)
    scorer = Scorer(lively()[0], CPU, 64)
    exact = scorer.logits(PAIRS)
    monkeypatch.setattr(torch, "_addmm_activation", as_on_cuda)
    assert (scorer.logits(PAIRS) == exact).all()


@needs_int8
def test_one_large_channel_does_not_drown_the_others_in_int8(lively, float32):
    folder, _ = lively(width=256)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        for layer in model.bert.encoder.layer:
            layer.attention.output.LayerNorm.bias[0] = 200
            layer.intermediate.dense.weight[:, 0] = 0
            layer.output.dense.bias[0] = -200
    model.save_pretrained(folder / "loud")
    AutoTokenizer.from_pretrained(folder).save_pretrained(folder / "loud")
    rounded, exact = (Scorer(folder / "loud", CPU, 64, precision=name).logits(PAIRS) for name in ("int8", "float"))
    assert rounded == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("size", [1, 30, -30])
def test_attention_in_bfloat16_survives_scores_beyond_the_range_of_exp(monkeypatch, size):
    monkeypatch.setattr(device, "half_dtype", lambda _: torch.bfloat16)
    torch.manual_seed(0)
    query, key, value = torch.rand(3, 5, 1, 64)
    spans = Spans.of([5], CPU)
    attended = attention.choose(CPU, 64, None)(query * size * 4, key, value, spans, spans)
    expected = (query[:, 0] * size * 4 @ key[:, 0].T / 8).softmax(1) @ value[:, 0]
    assert torch.allclose(attended[:, 0].float(), expected, atol=0.03)
