"""A linear layer in 8-bit integers, through torch's oneDNN.

Each token has its own scale, so a text's result does not depend on the rest of its batch.
"""

import torch


def supported(device: torch.device) -> bool:
    """Elsewhere oneDNN may fall back on its reference kernel, which is thousands of times slower."""
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


class Int8Linear:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor) -> None:
        # Without VNNI, two products are summed in 16 bits, which 7-bit weights cannot overflow.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        self._scales = weight.abs().amax(1).clamp_min(1e-12) / largest
        steps = (weight / self._scales[:, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._sums, self._bias = steps.sum(1) * self._scales, bias.clone()

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        rows = rows.float()
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
        scale = (high - low).clamp_min_(1e-6).div_(254)
        zero = low.div_(scale).neg_().ceil_()  # a whole step, so that the many zeros after GELU stay exact
        steps = (rows * scale.reciprocal()).add_(zero + 0.5).to(torch.int16).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, 0, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        product.addcmul_(zero, self._sums, value=-1)
        return torch.addcmul(self._bias, product, scale, out=product)

    def gelu(self, rows: torch.Tensor) -> torch.Tensor:
        activated: torch.Tensor = torch.ops.aten.gelu_(self(rows))
        return activated
