"""Attention within each of many texts laid end to end. Tensors are [tokens, heads, head width]."""

from itertools import groupby

import torch
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention

from pnrelabel.models.batches import Spans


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
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, asking: Spans, spans: Spans, dropout: float = 0.0
) -> torch.Tensor:
    """One call for each run of texts of the same length, which only a CPU does not mind."""
    runs = [(len(list(run)), *sizes) for sizes, run in groupby(zip(asking.lengths, spans.lengths, strict=True))]
    queries = query.split([count * rows for count, rows, _ in runs])
    keys, values = (x.split([count * length for count, _, length in runs]) for x in (key, value))
    parts = []
    for (count, _, _), *qkv in zip(runs, queries, keys, values, strict=True):
        q, k, v = (x.unflatten(0, (count, -1)).transpose(1, 2) for x in qkv)
        if q.dtype == torch.bfloat16 and not torch.is_grad_enabled():
            # Plain products reach the CPU's bfloat16 instructions, which the fused kernel does only with AMX.
            attended = ((q * q.shape[-1] ** -0.5) @ k.mT).softmax(-1) @ v
        else:
            attended = scaled_dot_product_attention(q, k, v, dropout_p=dropout)
        parts.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(parts)
