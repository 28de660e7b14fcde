"""Other ways to run a cross-encoder in torch, and the timing of any way. Each way maps pairs to logits."""

import time
from functools import partial

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer


def papers_way(source, device, max_tokens=512):
    """float32, in batches of 8 that are padded to max_tokens."""
    tokenizer = AutoTokenizer.from_pretrained(source)
    model = AutoModelForSequenceClassification.from_pretrained(source, num_labels=1, dtype=torch.float32).to(device)

    @torch.inference_mode()
    def batch_logits(pairs):
        inputs = tokenizer(pairs, padding="max_length", truncation=True, max_length=max_tokens, return_tensors="pt")
        return model(**inputs.to(device)).logits[:, 0].cpu().numpy()

    return lambda pairs: np.concatenate([batch_logits(list(pairs[i : i + 8])) for i in range(0, len(pairs), 8)])


def cross_encoder(source, device, max_tokens, dtype):
    """sentence-transformers' CrossEncoder. The result also takes a batch_size."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(str(source), device=str(device), max_length=max_tokens, model_kwargs={"dtype": dtype})
    return partial(model.predict, activation_fn=torch.nn.Identity(), show_progress_bar=False)


def timed(way, inputs):
    """Inputs a second, and the outputs, after a warm-up on the first eighth."""
    way(inputs[: 1 + len(inputs) // 8])
    began = time.perf_counter()
    outputs = way(inputs)
    return len(inputs) / (time.perf_counter() - began), outputs


def at_best_batch_size(way, pairs, device):
    """Pairs a second, the logits and the batch size. Sizes grow until one is clearly slower than the best."""
    trials = []
    for size in (32, 64, 128, 256, 512) if device.type == "cuda" else (1, 4, 8, 16, 32, 64):
        trials.append((*timed(partial(way, batch_size=size), pairs), size))
        best = max(trials, key=lambda trial: trial[0])
        if trials[-1][0] < 0.95 * best[0]:
            break
    return best
