"""Time the encoder, the paper's way and the peers, on the same weights and real abstracts.

python -m benchmarks.encoder MEDLINE_FILE
python -m benchmarks.encoder MEDLINE_FILE --model cross-encoder/ms-marco-MiniLM-L6-v2 --max-tokens 128 --pairs 512

Every pair has its own article, so tokenising an article once gains nothing here.
ONNX Runtime and OpenVINO run the exported model directly, in the sorted and padded batches that CrossEncoder makes.
"""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.baselines import at_best_batch_size, cross_encoder, papers_way, timed
from benchmarks.exported import Exported
from pnrelabel.ingest.citations.formats import Citation, read_medline
from pnrelabel.models.encoder.device import half_dtype, pick_device
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.scorer import Scorer

LABELS = ["Breast Cancer", "Niemann-Pick Disease, Type A", "Presenile Dementia", "Becker Muscular Dystrophy"]
CALIBRATION_PAIRS = 8


def real_pairs(path, count):
    citations = (record for record in read_medline(path) if isinstance(record, Citation) and record.abstract)
    return list(zip(cycle(LABELS), (f"{one.title} {one.abstract}" for one in islice(citations, count))))


def peers(folder, device, max_tokens, calibration):
    """For each name, a function that loads that peer."""
    half = torch.float16 if device.type == "cuda" else half_dtype(device)
    for dtype in filter(None, (torch.float32, half)):
        name = str(dtype).removeprefix("torch.")
        yield f"CrossEncoder, {name}", partial(cross_encoder, folder, device, max_tokens, dtype)
    if device.type == "cpu":
        exported = Exported(folder, max_tokens)
        yield "ONNX Runtime", partial(exported.onnx_runtime, int8=False)
        yield "ONNX Runtime, int8", partial(exported.onnx_runtime, int8=True)
        yield "OpenVINO", exported.openvino
        yield "OpenVINO, int8", partial(exported.openvino, calibration)


def compare(folder, device, max_tokens, pairs):
    slowest, exact = timed(papers_way(folder, device, max_tokens), pairs)

    def show(name, rate, logits, batch=""):
        print(f"{name:<26}{batch:>6}{rate:>10.1f}{np.abs(logits - exact).max():>22.4f}", flush=True)

    print(f"{len(pairs)} pairs, whose float32 logits have a standard deviation of {exact.std():.3f}")
    print(f"{'':<26}{'batch':>6}{'pairs/s':>10}{'largest logit error':>22}")
    show("the paper's way", slowest, exact, 8)
    scorers = (Scorer(folder, device, max_tokens, precision=precision) for precision in ("auto", "float"))
    for precision, scorer in {scorer.precision: scorer for scorer in scorers}.items():
        show(f"pnrelabel, {precision}", *timed(scorer.logits, pairs))
    for name, load in peers(folder, device, max_tokens, pairs[:CALIBRATION_PAIRS]):
        try:
            with redirect_stdout(sys.stderr):  # NNCF draws progress bars
                way = load()
        except ModuleNotFoundError as error:
            print(f"{name:<26}skipped: {error.name} is not installed")
        else:
            show(name, *at_best_batch_size(way, pairs, device))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("medline_file", type=Path)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--max-tokens", type=int, default=512)
    parser.add_argument("--pairs", type=int, default=32, help="a GPU needs thousands")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    pairs = real_pairs(arguments.medline_file, arguments.pairs)
    if not pairs:
        parser.error(f"{arguments.medline_file} has no abstracts")
    with tempfile.TemporaryDirectory() as name:
        # Saved first, so that all share one head even if the model comes without any.
        Encoder(arguments.model, torch.device("cpu"), arguments.max_tokens).save(Path(name))
        compare(Path(name), pick_device(arguments.device), arguments.max_tokens, pairs)


if __name__ == "__main__":
    main()
