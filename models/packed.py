"""BERT's forward pass on texts laid end to end: no padding, and only [CLS] through the last layer."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention


def supports(model: Any) -> bool:
    config = model.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return bool(config.model_type == "bert" and absolute and not config.is_decoder)


def packed_logits(model: Any, ids: torch.Tensor, segments: torch.Tensor, lengths: Sequence[int]) -> torch.Tensor:
    """What a BertForSequenceClassification gives for each text, using its own modules."""
    bert = model.bert
    positions = torch.cat([torch.arange(length) for length in lengths]).to(ids.device)
    hidden = bert.embeddings(input_ids=ids[None], token_type_ids=segments[None], position_ids=positions[None])[0]
    *layers, last = bert.encoder.layer
    for layer in layers:
        hidden = _layer(layer, hidden, lengths, hidden, lengths)
    firsts = hidden[[0, *accumulate(lengths[:-1])]]
    pooled = bert.pooler(_layer(last, firsts, [1] * len(lengths), hidden, lengths)[:, None])
    logits: torch.Tensor = model.classifier(model.dropout(pooled))
    return logits


def _layer(
    layer: Any, rows: torch.Tensor, row_counts: Sequence[int], hidden: torch.Tensor, lengths: Sequence[int]
) -> torch.Tensor:
    """The layer's output for `rows`, each of which attends to its own text in `hidden`."""
    attention = layer.attention.self
    queries, keys, values = (
        project(x).view(1, len(x), attention.num_attention_heads, -1).transpose(1, 2).split(list(sizes), dim=2)
        for project, x, sizes in (
            (attention.query, rows, row_counts),
            (attention.key, hidden, lengths),
            (attention.value, hidden, lengths),
        )
    )
    dropout = attention.dropout.p if attention.training else 0.0
    texts = (scaled_dot_product_attention(*qkv, dropout_p=dropout) for qkv in zip(queries, keys, values, strict=True))
    attended = layer.attention.output(torch.cat([text[0].transpose(0, 1) for text in texts]).flatten(1), rows)
    output: torch.Tensor = layer.output(layer.intermediate(attended), attended)
    return output
