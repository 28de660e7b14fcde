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
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import BertConfig, BertModel, BertTokenizer

from benchmarks.baselines import at_best_batch_size, cross_encoder, papers_way, timed
from pnrelabel.models.encoder.attention import has_flash
from pnrelabel.models.encoder.device import float_dtype, pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.encoder.training import Examples, fine_tune
from pnrelabel.models.vectors import training as vectors

WORDS = [f"w{number}" for number in range(2000)]
SMALL = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
LIMITS = {
    "validation_loss": 0.4,
    "largest_logit_error": 0.15,
    "largest_logit_error_in_training": 0.15,
    "steps_repeated_after_checkpoint": 0,
    "largest_weight_error_in_checkpoint": 0,
    "headings_missed_by_vectors": 0.2,
    "headings_missed_by_other_headings": 0.2,
}


def random_bert(folder, small):
    """PubMedBERT's shape with random weights, which take the same time as trained ones.

    They are transposed views in torch's own format, as are those of a model that was converted from TensorFlow.
    """
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=len(tokens), **(SMALL if small else {})))
    model.config.save_pretrained(folder)
    torch.save({name: x.t().contiguous().t() for name, x in model.state_dict().items()}, folder / "pytorch_model.bin")


def random_pairs(count, mean_tokens):
    """The label says the target, so a working training loop learns it in a few steps."""
    draw = random.Random(0)
    lengths = (min(490, max(5, round(draw.gauss(mean_tokens, mean_tokens / 3)))) for _ in range(count))
    pairs = [(f"w{n % 2} " * 8, " ".join(draw.choices(WORDS[2:], k=length))) for n, length in enumerate(lengths)]
    return Examples(pairs, (torch.arange(count) % 2 == 1)[:, None])


def matrix_rate(device, side):
    """Operations a second in large matrix products, kept up for long enough that the clock settles."""
    left, right = torch.randn(2, side, side, device=device).to(float_dtype(device))

    def multiply(rounds):
        for _ in rounds:
            product = left @ right.T
        return product[0, 0].item()  # waits for the device

    return timed(multiply, range(500))[0] * 2 * side**3


def operations_per_pair(config, lengths):
    """In the matrix products that we really do: the last layer only projects, except for [CLS]."""
    width, full = config.hidden_size, config.num_hidden_layers - 1
    projection, rest = 6 * width**2, 2 * width**2 + 4 * width * config.intermediate_size
    return np.mean(lengths * (projection + full * (projection + rest + 4 * lengths * width)))


class StoppedError(Exception):
    pass


def train(folder, device, examples, small):
    """Stops at a checkpoint in the second epoch, from which a new encoder goes on."""
    rate = 3e-3 if small else 5e-5
    plan = SimpleNamespace(
        learning_rate=rate, decay=True, dropout=0.0, batch_size=16, epochs=2, patience=2, minutes=None
    )
    few, loss = Examples(examples.texts[:32], examples.targets[:32]), torch.nn.BCEWithLogitsLoss()
    per_epoch, steps = len(examples.texts) // plan.batch_size, []

    def progress(share, _):
        steps.append(share)
        watcher.checkpoint_seconds = -1 if len(steps) == per_epoch + 2 else float("inf")

    def stop():
        raise StoppedError

    watcher = SimpleNamespace(checkpoint=folder, progress=progress, keep_checkpoint=stop)
    stopped, encoder = Encoder(folder, device, 512), Encoder(folder, device, 512)
    with suppress(StoppedError):
        fine_tune(stopped, examples, few, loss, plan, 0, watcher)
    saved = load_file(folder / "weights")
    error = max((x.cpu() - saved[name]).abs().max().item() for name, x in stopped.model.state_dict().items())
    history = fine_tune(encoder, examples, few, loss, plan, 0, watcher)
    return encoder, {
        "validation_loss": min(history.losses),
        "steps_repeated_after_checkpoint": len(steps) - plan.epochs * per_epoch,
        "largest_weight_error_in_checkpoint": error,
        "training_pairs_per_second": history.examples / history.seconds,
    }


def errors(folder, device, encoder, pairs):
    """Against transformers in float32."""
    exact = papers_way(folder / "trained", device)(pairs)
    return {
        "largest_logit_error": np.abs(Scorer(folder / "trained", device, 512).logits(pairs) - exact).max(),
        "largest_logit_error_in_training": np.abs(encoder.logits(pairs)[:, 0] - exact).max(),
    }


def ragged(columns):
    count, each = columns.shape
    return vectors.Ragged(torch.arange(count + 1) * each, columns.ravel(), torch.ones(count * each))


def learn_vectors(device, small):
    """An article has a sign of each of its headings among random features. No sign is in a heading's name."""
    articles, concepts, features, width, epochs = (1024, 20, 200, 32, 40) if small else (65536, 4000, 56000, 256, 8)
    torch.manual_seed(0)
    headings = (torch.randint(concepts, (articles, 1)) + torch.tensor([0, 7])) % concepts
    words = torch.cat([concepts + headings, torch.randint(2 * concepts, features, (articles, width // 4))], dim=1)
    names = ragged(torch.arange(concepts)[:, None])
    examples = vectors.Examples(ragged(words), names, ragged(headings), ragged(headings[:, :1]), torch.ones(concepts))
    start = vectors.starting_rows(torch.randn(features, width), features, width)
    began = time.perf_counter()
    table, from_headings = map(torch.from_numpy, vectors.learn(start, examples, epochs, 0, device, lambda _: None))
    seconds, of_concepts = time.perf_counter() - began, torch.nn.functional.normalize(table[:concepts])
    best = (table[words[:1024]].sum(dim=1) @ of_concepts.T).argmax(dim=1)
    # An article's other heading is 7 before or after the one that is shown.
    fellows = (of_concepts @ from_headings @ of_concepts.T).fill_diagonal_(-torch.inf).argmax(dim=1)
    distances = (fellows - torch.arange(concepts)) % concepts
    return {
        "headings_missed_by_vectors": (headings[:1024] != best[:, None]).all(dim=1).float().mean().item(),
        "headings_missed_by_other_headings": ((distances != 7) & (distances != concepts - 7)).float().mean().item(),
        "vector_training_articles_per_second": epochs * articles / seconds,
    }


def speeds(folder, device, encoder, pairs, small):
    scorer = Scorer(folder, device, 512)
    rate, peak = timed(scorer.logits, pairs)[0], matrix_rate(device, 64 if small else 8192)
    lengths = np.array([text.shape[1] for text in encoder.tokenise(pairs[:1024])])
    try:
        way = cross_encoder(folder, device, 512, torch.float16)
        peer, *_ = at_best_batch_size(way, pairs[: len(pairs) // 4], device)
    except ModuleNotFoundError as error:
        peer = f"skipped: {error.name} is not installed"
    return {
        "precision": scorer.precision,
        "pairs_per_second": rate,
        "cross_encoder_float16_pairs_per_second": peer,
        "matrix_teraflops": peak / 1e12,
        "share_of_matrix_rate": rate * operations_per_pair(encoder.model.config, lengths) / peak,
        "pairs_per_second_by_token_budget": {
            budget: round(timed(Scorer(folder, device, 512, token_budget=budget).logits, pairs)[0])
            for budget in (16384, 262144)
        },
    }


def check(folder, device, small):
    random_bert(folder, small)
    examples = random_pairs(*((256, 20) if small else (32768, 335)))
    encoder, training = train(folder, device, Examples(examples.texts[:4096], examples.targets[:4096]), small)
    encoder.save(folder / "trained")
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "flash_attention": has_flash(device, 64),
        **training,
        **errors(folder, device, encoder, examples.texts[:32]),
        **learn_vectors(device, small),
        **speeds(folder / "trained", device, encoder, examples.texts, small),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="a tiny model, to try the check itself")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = check(Path(folder), pick_device(arguments.device), arguments.small)
    print(json.dumps(figures, indent=1, default=float))
    if failed := [name for name, limit in LIMITS.items() if not figures[name] <= limit]:
        sys.exit(f"too high: {', '.join(failed)}")


if __name__ == "__main__":
    main()
