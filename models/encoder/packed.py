"""BERT's forward pass on texts laid end to end: no padding, and for logits only [CLS] through the last layer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import dropout, gelu, layer_norm, linear

from pnrelabel.models.encoder import attention, int8
from pnrelabel.models.encoder.batches import Spans, pack
from pnrelabel.models.encoder.device import Precision, float_dtype, keep_freed_memory
from pnrelabel.models.encoder.tokens import Tokeniser, Tokens
from pnrelabel.models.errors import UsageError

Smoothing = Mapping[torch.nn.Module, torch.Tensor]
NARROWEST_FOR_INT8 = 256  # below this, rounding the rows costs more than the product saves


def supports(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return bool(config.model_type == "bert" and absolute and config.hidden_act == "gelu" and not config.is_decoder)


def for_inference(model: Any, tokenise: Tokeniser, precision: Precision) -> "PackedBert | None":
    """None if this model, on its device, has to be padded."""
    config, device = model.config, model.device
    can_round = supports(config) and int8.supported(device)
    if precision == "int8" and not can_round:
        raise UsageError("int8 needs a BERT model and an x86 CPU with AVX2; choose the precision auto or float")
    if precision == "int8" or (precision == "auto" and can_round and config.hidden_size >= NARROWEST_FOR_INT8):
        dtype = torch.int8
    elif supports(config) and (device.type == "cpu" or attention.has_flash(device, _head_width(config))):
        dtype = float_dtype(device)
    else:
        return None
    keep_freed_memory()
    with torch.no_grad():
        return PackedBert(model, dtype, int8.smoothing(model.base_model, tokenise) if dtype == torch.int8 else {})


def _head_width(config: Any) -> int:
    return int(config.hidden_size // config.num_attention_heads)


class PackedBert:
    """In float32 it shares the model's weights, and can be trained. The embeddings and the head stay float32."""

    def __init__(self, model: Any, dtype: torch.dtype, smoothing: Smoothing) -> None:
        bert, config = model.base_model, model.config
        self.dtype, self._device = dtype, model.device
        self._embeddings, self._pooler = bert.embeddings, bert.pooler
        self._head = [model.dropout, model.classifier]
        self._layers = [_Layer(layer, dtype, smoothing, _head_width(config)) for layer in bert.encoder.layer]

    def logits(self, texts: Sequence[Tokens]) -> torch.Tensor:
        inputs, spans = pack(texts, self._device)
        hidden = self._embeddings(**inputs)[0].to(_between_layers(self.dtype))
        for layer in self._layers[:-1]:
            hidden = layer(hidden, spans)
        firsts = self._layers[-1](hidden, spans, only_firsts=True)
        output: torch.Tensor = self._pooler(firsts.float()[:, None])
        for module in self._head:
            output = module(output)
        return output


def _between_layers(dtype: torch.dtype) -> torch.dtype:
    return dtype if dtype.is_floating_point else torch.float32


class _Layer:
    def __init__(self, layer: Any, dtype: torch.dtype, smoothing: Smoothing, head_width: int) -> None:
        own = layer.attention.self
        self._project = _linear(dtype, smoothing, own.query, own.key, own.value)
        self._mix, self._widen, self._narrow = (
            _linear(dtype, smoothing, part.dense) for part in (layer.attention.output, layer.intermediate, layer.output)
        )
        self._after_attention, self._after_narrowing = (
            _add_and_norm(part, _between_layers(dtype)) for part in (layer.attention.output, layer.output)
        )
        self._head_width = head_width
        self._attend = attention.choose(own.query.weight.device, head_width, own.dropout.p if own.training else None)

    def __call__(self, hidden: torch.Tensor, spans: Spans, only_firsts: bool = False) -> torch.Tensor:
        query, key, value = self._project(hidden).view(len(hidden), 3, -1, self._head_width).unbind(1)
        asking = spans
        if only_firsts:
            query, hidden = (x.index_select(0, spans.bounds[:-1]) for x in (query, hidden))
            asking = Spans.of([1] * len(hidden), hidden.device)
        attended = self._attend(query, key, value, asking, spans).flatten(1)
        hidden = self._after_attention(self._mix(attended), hidden)
        return self._after_narrowing(self._narrow(self._widen.gelu(hidden)), hidden)


@dataclass(frozen=True)
class _FloatLinear:
    weight: torch.Tensor
    bias: torch.Tensor

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return linear(rows, self.weight, self.bias)

    def gelu(self, rows: torch.Tensor) -> torch.Tensor:
        """Not fused with the product, since CUDA's fused kernel has only the approximation by tanh."""
        return gelu(self(rows))


def _linear(dtype: torch.dtype, smoothing: Smoothing, *parts: Any) -> _FloatLinear | int8.Int8Linear:
    """Several layers on the same input become one product."""
    weight = torch.cat([part.weight for part in parts]) if parts[1:] else parts[0].weight
    bias = torch.cat([part.bias for part in parts])
    if dtype == torch.int8:
        return int8.Int8Linear(weight, bias, smoothing.get(parts[0]))
    return _FloatLinear(weight.to(dtype), bias.to(dtype))


def _add_and_norm(output: Any, dtype: torch.dtype) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
    weight, bias, epsilon = output.LayerNorm.weight.to(dtype), output.LayerNorm.bias.to(dtype), output.LayerNorm.eps
    rate, training = output.dropout.p, output.training
    return lambda rows, before: layer_norm(dropout(rows, rate, training) + before, weight.shape, weight, bias, epsilon)
