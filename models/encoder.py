"""A BERT-family model with a linear head: one logit for a label and an article, or one per label for DBM."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from pnrelabel.models import packed
from pnrelabel.models.device import autocast, default_token_budget, length_batches
from pnrelabel.models.errors import PnrelabelError, loading_model

Text = str | tuple[str, str]
TOKENISED_AT_ONCE = 8192


class Encoder:
    def __init__(
        self, source: str | Path, device: torch.device, max_tokens: int, outputs: int = 1, seed: int = 0
    ) -> None:
        torch.manual_seed(seed)  # for a head that the source does not have
        with loading_model(source):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(source)
            self.model: Any = AutoModelForSequenceClassification.from_pretrained(
                source, num_labels=outputs, ignore_mismatched_sizes=True, dtype=torch.float32
            ).to(device)
        if not hasattr(self.model, "classifier"):
            raise PnrelabelError(f"{source} is not a BERT-family model")
        self.device = device
        self.outputs = outputs
        self._max_tokens = min(max_tokens, self.model.config.max_position_embeddings)
        self._keep_head_in_float32()

    def tokenise(self, texts: Sequence[Text]) -> list[Any]:
        backend = self._tokenizer.backend_tokenizer
        backend.no_padding()
        backend.enable_truncation(self._max_tokens)
        backend.encode_special_tokens = True  # "[SEP]" in an abstract is text
        return list(backend.encode_batch_fast(list(texts)))

    def forward(self, encodings: Sequence[Any]) -> torch.Tensor:
        """The logits of one batch."""
        with autocast(self.device):
            # Packing calls attention once a text, which only a CPU does not mind.
            if self.device.type == "cpu" and packed.supports(self.model):
                ids, segments = np.concatenate([[e.ids, e.type_ids] for e in encodings], axis=1)
                lengths = [len(encoding) for encoding in encodings]
                return packed.packed_logits(self.model, torch.from_numpy(ids), torch.from_numpy(segments), lengths)
            return self._padded_logits(encodings)

    def _padded_logits(self, encodings: Sequence[Any]) -> torch.Tensor:
        ids, segments, mask = grid = np.zeros((3, len(encodings), max(map(len, encodings))), dtype=np.int64)
        ids[:] = self._tokenizer.pad_token_id
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding)] = encoding.ids
            segments[row, : len(encoding)] = encoding.type_ids
            mask[row, : len(encoding)] = 1
        names = ("input_ids", "token_type_ids", "attention_mask")
        inputs = dict(zip(names, torch.from_numpy(grid).to(self.device), strict=True))
        if getattr(self.model.config, "type_vocab_size", 1) < 2:
            del inputs["token_type_ids"]
        logits: torch.Tensor = self.model(**inputs).logits
        return logits

    def logits(
        self, texts: Sequence[Text], token_budget: int | None = None, progress: Callable[[float], None] | None = None
    ) -> NDArray[np.float32]:
        """One row a text, in the order given."""
        self.model.eval()
        result = np.empty((len(texts), self.outputs), dtype=np.float32)
        done = 0
        for start in range(0, len(texts), TOKENISED_AT_ONCE):
            encodings = self.tokenise(texts[start : start + TOKENISED_AT_ONCE])
            lengths = [len(encoding) for encoding in encodings]
            for batch in length_batches(lengths, token_budget or default_token_budget(self.device)):
                with torch.inference_mode():
                    result[np.add(batch, start)] = self.forward([encodings[i] for i in batch]).cpu().numpy()
                done += len(batch)
                if progress:
                    progress(done / len(texts))
        return result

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
