"""Attention within each of many texts laid end to end. Tensors are [tokens, heads, head width]."""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby

import torch
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention

from pnrelabel.models.encoder.batches import Spans
from pnrelabel.models.encoder.device import float_dtype

Heads = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]  # on [texts, heads, tokens, head width]
Attention = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, Spans, Spans], torch.Tensor]


def choose(device: torch.device, head_width: int, dropout: float | None) -> Attention:
    """`dropout` is None unless the model is being trained."""
    if has_flash(device, head_width):
        return flash
    if dropout is None and float_dtype(device) == torch.bfloat16:
        return partial(by_length, attend=_by_products)
    return partial(by_length, attend=partial(scaled_dot_product_attention, dropout_p=dropout or 0.0))


def has_flash(device: torch.device, head_width: int) -> bool:
    """varlen_attn is FlashAttention 2, which needs Ampere or later and is not in every build of torch."""
    return (
        device.type == "cuda"
        and torch.version.cuda is not None
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
        and head_width in range(8, 257, 8)
    )


def flash(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, asking: Spans, spans: Spans) -> torch.Tensor:
    """One kernel for the whole batch. It takes 16-bit tensors, and has no dropout."""
    attended = varlen_attn(query, key, value, asking.bounds, spans.bounds, max(asking.lengths), max(spans.lengths))
    assert isinstance(attended, torch.Tensor)
    return attended


def by_length(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, asking: Spans, spans: Spans, attend: Heads
) -> torch.Tensor:
    """One call of `attend` for each run of texts of the same length, which only a CPU does not mind."""
    runs = [(len(list(run)), *sizes) for sizes, run in groupby(zip(asking.lengths, spans.lengths, strict=True))]
    queries = query.split([count * rows for count, rows, _ in runs])
    keys, values = (x.split([count * length for count, _, length in runs]) for x in (key, value))
    parts = [
        attend(*(x.unflatten(0, (count, -1)).transpose(1, 2) for x in qkv)).transpose(1, 2).flatten(0, 1)
        for (count, _, _), *qkv in zip(runs, queries, keys, values, strict=True)
    ]
    return torch.cat(parts) if parts[1:] else parts[0]


def _by_products(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Plain products reach a CPU's bfloat16 instructions, which torch's fused kernel does only with AMX."""
    q, k, v = (x.to(torch.bfloat16, memory_format=torch.contiguous_format).flatten(0, 1) for x in (query, key, value))
    weights = torch.baddbmm(q.new_empty(()), q, k.mT, beta=0, alpha=q.shape[-1] ** -0.5 / math.log(2)).exp2_()
    totals = weights.sum(-1, keepdim=True)
    # Softmax is three times slower because it guards against overflow, which bfloat16's range makes rare.
    if not 1e-30 < totals.min().item() <= totals.max().item() < 1e30:
        return scaled_dot_product_attention(query, key, value)
    return (weights @ v).div_(totals).view(query.shape)
