"""Check and time the neural code on one device. Needs only this checkout, torch and transformers: no network.

python -m benchmarks.gpu_check
python -m benchmarks.gpu_check --device cpu --small
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from pnrelabel.models.device import half_dtype, pick_device
from pnrelabel.models.embedding import Embedder
from pnrelabel.models.encoder import Encoder
from pnrelabel.models.training import Examples, fine_tune

WORDS = [f"w{number}" for number in range(2000)]
SMALL = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}


def random_bert(folder, small):
    """PubMedBERT's shape with random weights, which take the same time as trained ones."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), **(SMALL if small else {}))).save_pretrained(folder)


def random_pairs(count, mean_tokens):
    """The label says the target, so a working training loop learns it in a few steps."""
    draw = random.Random(0)
    lengths = (min(490, max(5, round(draw.gauss(mean_tokens, mean_tokens / 3)))) for _ in range(count))
    pairs = [(f"w{n % 2} " * 8, " ".join(draw.choices(WORDS[2:], k=length))) for n, length in enumerate(lengths)]
    return Examples(pairs, (torch.arange(count) % 2 == 1)[:, None])


def per_second(count, work):
    began = time.perf_counter()
    work()
    return round(count / (time.perf_counter() - began), 1)


def check(folder, device, small):
    random_bert(folder, small)
    examples = random_pairs(*((256, 20) if small else (4096, 335)))
    few = Examples(examples.texts[:32], examples.targets[:32])
    encoder = Encoder(folder, device, 512)
    plan = SimpleNamespace(
        learning_rate=3e-3 if small else 5e-5, decay=True, dropout=0.0, batch_size=16, epochs=2, patience=1, minutes=1
    )
    watcher = SimpleNamespace(checkpoint=folder, checkpoint_seconds=float("inf"), progress=lambda *_: None)
    history = fine_tune(encoder, examples, few, torch.nn.functional.binary_cross_entropy_with_logits, plan, 0, watcher)
    encoder.save(folder / "trained")
    reference = Encoder(folder / "trained", torch.device("cpu"), 512)
    with torch.inference_mode():
        exact = [reference.model(**_alone(encoding)).logits.item() for encoding in reference.tokenise(few.texts)]
    texts, embedder = [text for _, text in examples.texts], Embedder(folder, device, 32)
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "half_precision": str(half_dtype(device)),
        "validation_loss": min(history.losses),
        "largest_logit_error": float(np.abs(encoder.logits(few.texts)[:, 0] - exact).max()),
        "largest_vector_length_error": float(np.abs(np.linalg.norm(embedder.embed(texts[:32]), axis=1) - 1).max()),
        "training_pairs_per_second": round(history.examples / history.seconds, 1),
        "embedded_per_second": per_second(len(texts), lambda: embedder.embed(texts)),
        "pairs_per_second_by_token_budget": {
            budget: per_second(len(texts), lambda budget=budget: encoder.logits(examples.texts, budget))
            for budget in (8192, 32768, 131072)
        },
    }


def _alone(encoding):
    return {"input_ids": torch.tensor([encoding.ids]), "token_type_ids": torch.tensor([encoding.type_ids])}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="a tiny model, to try the check itself")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = check(Path(folder), pick_device(arguments.device), arguments.small)
    print(json.dumps(figures, indent=1))
    limits = {"validation_loss": 0.4, "largest_logit_error": 0.15, "largest_vector_length_error": 0.01}
    if failed := [name for name, limit in limits.items() if not figures[name] <= limit]:
        sys.exit(f"too high: {', '.join(failed)}")


if __name__ == "__main__":
    main()
