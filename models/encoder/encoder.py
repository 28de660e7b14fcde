"""A BERT-family model with a linear head: one logit for a label and an article, or one per label for DBM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AutoModelForSequenceClassification

from pnrelabel.models.encoder import packed
from pnrelabel.models.encoder.batches import Batcher, Progress, pad
from pnrelabel.models.encoder.device import autocast
from pnrelabel.models.encoder.pretrained import load_pretrained
from pnrelabel.models.encoder.tokens import Text, Tokeniser, Tokens
from pnrelabel.models.errors import PnrelabelError

# Not cuDNN's, which torch prefers from the H100 on. It plans each new shape for a second, and padding has hundreds.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Encoder:
    def __init__(
        self, source: str | Path, device: torch.device, max_tokens: int, outputs: int = 1, seed: int = 0
    ) -> None:
        torch.manual_seed(seed)  # for a head that the source does not have
        self._tokenizer, model, self.has_new_weights = load_pretrained(
            AutoModelForSequenceClassification, source, num_labels=outputs, ignore_mismatched_sizes=True
        )
        for weights in model.parameters():  # converted from TensorFlow they are views, which no checkpoint can hold
            weights.data = weights.data.contiguous()
        self.model = model.to(device)
        if not hasattr(self.model, "classifier"):
            raise PnrelabelError(f"{source} is not a BERT-family model")
        self.device = device
        self.outputs = outputs
        self.tokenise = Tokeniser(self._tokenizer, min(max_tokens, self.model.config.max_position_embeddings))
        self._keep_head_in_float32()

    def forward(self, texts: Sequence[Tokens]) -> torch.Tensor:
        """The logits of one batch, in mixed precision."""
        with autocast(self.device):
            # A GPU's packed attention has no dropout, so there training pads.
            if self.device.type == "cpu" and packed.supports(self.model.config):
                return packed.PackedBert(self.model, torch.float32, smoothing={}).logits(texts)
            with sdpa_kernel(ATTENTION_KERNELS):
                logits: torch.Tensor = self.model(**pad(texts, self.model.config, self.device)).logits
            return logits

    def logits(
        self, texts: Sequence[Text], token_budget: int | None = None, progress: Progress | None = None
    ) -> NDArray[np.float32]:
        """One row a text, in the order given."""
        self.model.eval()
        return Batcher(self.tokenise, self.forward, self.device, self.outputs, token_budget).rows(texts, progress)

    def start_at(self, logit: float) -> None:
        """Set the bias of every output."""
        *_, bias = self.model.classifier.parameters()
        torch.nn.init.constant_(bias, logit)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _keep_head_in_float32(self) -> None:
        """bfloat16 has about three digits, too few for probabilities near a threshold such as 0.975."""
        forward, device_type = self.model.classifier.forward, self.device.type

        def in_float32(hidden: torch.Tensor) -> Any:
            with torch.autocast(device_type, enabled=False):
                return forward(hidden.float())

        self.model.classifier.forward = in_float32
