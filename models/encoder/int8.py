"""A linear layer in 8-bit integers, through torch's oneDNN.

Each token has its own scale, so a text's result does not depend on the rest of its batch.
"""

from typing import Any

import torch

from pnrelabel.models.encoder.batches import pad
from pnrelabel.models.encoder.tokens import Tokeniser

PROBE = ("Anemia", "Iron was low in 12 of 40 children (p < 0.05). We measured ferritin, and treated them for 3 months.")


def supported(device: torch.device) -> bool:
    """Elsewhere oneDNN may fall back on its reference kernel, which is thousands of times slower."""
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


def smoothing(bert: Any, tokenise: Tokeniser) -> dict[torch.nn.Module, torch.Tensor]:
    """For each linear layer after a LayerNorm, what to multiply its input's channels by before rounding.

    A few of BERT's channels are large in any text, and would leave the others only a few steps. As in SmoothQuant,
    the weights take over half of that range.
    """
    factors = {}

    def note(linear: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        factors[linear] = inputs[0][0].abs().amax(0).clamp_min(1e-3).rsqrt()

    linears = (x for layer in bert.encoder.layer for x in (layer.attention.self.query, layer.intermediate.dense))
    hooks = [linear.register_forward_pre_hook(note) for linear in linears]
    bert(**pad(tokenise([PROBE]), bert.config, bert.device))
    for hook in hooks:
        hook.remove()
    return factors


class Int8Linear:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, factors: torch.Tensor | None = None) -> None:
        self._factors = factors
        weight = weight if factors is None else weight / factors
        # Without VNNI, two products are summed in 16 bits, which 7-bit weights cannot overflow.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        self._scales = weight.abs().amax(1).clamp_min(1e-12) / largest
        steps = (weight / self._scales[:, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._sums, self._bias = steps.sum(1) * self._scales, bias.clone()

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        rows = rows.float() if self._factors is None else rows * self._factors
        # Made for embedding tables, this is torch's one kernel that finds each row's range and rounds the row.
        # A row comes back as its bytes and then two float32s, and stands for bytes * scale + lowest.
        rounded = torch.ops.quantized.embedding_bag_byte_prepack(rows)
        steps, ranges = rounded[:, :-8].contiguous(), rounded[:, -8:].contiguous()
        scale, lowest = ranges.view(torch.float32).split(1, dim=1)
        product = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, 0, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, scale, out=product).addcmul_(lowest, self._sums)

    def gelu(self, rows: torch.Tensor) -> torch.Tensor:
        activated: torch.Tensor = torch.ops.aten.gelu_(self(rows))
        return activated
