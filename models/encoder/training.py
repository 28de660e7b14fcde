"""The training loop, for the relabeler and for DBM."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from pnrelabel.models.encoder.device import half_dtype
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.tokens import Text
from pnrelabel.models.errors import PnrelabelError

if TYPE_CHECKING:  # the GPU check runs this module where pydantic is not installed
    from pnrelabel.models.recipe import FineTuning

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of logits and targets
WARM_UP = 0.06
BATCHES_SORTED_TOGETHER = 50


@dataclass(frozen=True)
class Examples:
    texts: Sequence[Text]
    targets: torch.Tensor  # one row a text


@dataclass
class History:
    losses: list[float] = field(default_factory=list)  # on the validation examples, after each epoch
    step: int = 0  # within the current epoch
    examples: int = 0
    seconds: float = 0.0
    stopped_by: str = ""


class Watcher(Protocol):
    """Whoever runs the training shows its progress and keeps its checkpoints."""

    checkpoint_seconds: float
    checkpoint: Path

    def progress(self, share: float, note: str = "") -> None: ...

    def keep_checkpoint(self) -> None: ...


def fine_tune(
    encoder: Encoder,
    training: Examples,
    validation: Examples,
    loss: Loss,
    tuning: FineTuning,
    seed: int,
    watcher: Watcher,
) -> History:
    """Leaves the encoder with the weights of its best epoch. Goes on from a checkpoint if there is one."""
    trainer = _Trainer(encoder, tuning, loss)
    history = trainer.restore(watcher.checkpoint)
    saved_at = time.monotonic()
    while not history.stopped_by:
        epoch = len(history.losses)
        batches = _batches(training.texts, tuning.batch_size, np.random.default_rng([seed, epoch]))
        encoder.model.train()
        while history.step < len(batches) and _time_used(history, tuning) < 1:
            began, batch = time.monotonic(), batches[history.step]
            steps = epoch * len(batches) + history.step
            share = max((steps + 0.5) / (tuning.epochs * len(batches)), _time_used(history, tuning))
            torch.manual_seed(seed * 1_000_003 + steps)  # the same dropout after a resume
            value = trainer.step([training.texts[i] for i in batch], training.targets[batch], share)
            history.step += 1
            history.examples += len(batch)
            history.seconds += time.monotonic() - began
            watcher.progress(share, f"epoch {epoch + 1}, loss {value:.3f}")
            if time.monotonic() - saved_at > watcher.checkpoint_seconds:
                trainer.save(watcher.checkpoint, history)
                watcher.keep_checkpoint()
                saved_at = time.monotonic()
        trainer.end_epoch(history, validation)
    encoder.model.load_state_dict(trainer.best)
    return history


def _time_used(history: History, tuning: FineTuning) -> float:
    return history.seconds / (60 * tuning.minutes) if tuning.minutes else 0.0


def _batches(texts: Sequence[Text], size: int, rng: np.random.Generator) -> list[list[int]]:
    """Random batches whose members have similar lengths, so that little is padding."""
    order, stride = rng.permutation(len(texts)).tolist(), size * BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(order), stride):
        run = sorted(order[start : start + stride], key=lambda i: len("".join(texts[i])))
        batches += [run[i : i + size] for i in range(0, len(run), size)]
    return [batches[i] for i in rng.permutation(len(batches))]


class _Trainer:
    def __init__(self, encoder: Encoder, tuning: FineTuning, loss: Loss) -> None:
        self.encoder, self.tuning, self.loss = encoder, tuning, loss
        self.best: dict[str, torch.Tensor] = {}
        self.optimizer = torch.optim.AdamW(encoder.model.parameters(), tuning.learning_rate, weight_decay=0, fused=True)
        self.scaler = torch.GradScaler(encoder.device.type, enabled=half_dtype(encoder.device) == torch.float16)
        for module in encoder.model.modules():
            if tuning.dropout is not None and isinstance(module, torch.nn.Dropout):
                module.p = tuning.dropout

    def step(self, texts: Sequence[Text], targets: torch.Tensor, share: float) -> float:
        logits = self.encoder.forward(self.encoder.tokenise(texts))
        value = self.loss(logits, targets.to(logits))
        self.scaler.scale(value).backward()
        if self.tuning.decay:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.encoder.model.parameters(), 1.0)
            rate = self.tuning.learning_rate * min(share / WARM_UP, (1 - share) / (1 - WARM_UP))
            self.optimizer.param_groups[0]["lr"] = rate
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        return value.item()

    def end_epoch(self, history: History, validation: Examples) -> None:
        logits = torch.from_numpy(self.encoder.logits(validation.texts))
        value = self.loss(logits, validation.targets.to(logits)).item()
        if not math.isfinite(value):
            raise PnrelabelError("training diverged; lower the learning rate")
        improved = value < min(history.losses, default=math.inf)
        if improved:
            self.best = {name: x.detach().to("cpu", copy=True) for name, x in self.encoder.model.state_dict().items()}
        history.losses.append(value)
        history.step = 0
        if len(history.losses) - 1 - np.argmin(history.losses) >= self.tuning.patience:
            history.stopped_by = "validation loss"
        elif _time_used(history, self.tuning) >= 1:
            history.stopped_by = "time budget"
        elif len(history.losses) == self.tuning.epochs:
            history.stopped_by = "epochs"

    def save(self, folder: Path, history: History) -> None:
        moments = self.optimizer.state_dict()["state"]
        save_file({f"{i} {name}": x for i, state in moments.items() for name, x in state.items()}, folder / "optimizer")
        save_file(self.encoder.model.state_dict(), folder / "weights")
        save_file(self.best, folder / "best")
        (folder / "history.json").write_text(json.dumps(asdict(history)))

    def restore(self, folder: Path) -> History:
        if not (folder / "history.json").exists():
            return History()
        moments: dict[int, dict[str, Any]] = {}
        for key, tensor in load_file(folder / "optimizer").items():
            index, name = key.split()
            moments.setdefault(int(index), {})[name] = tensor.clone()  # the next checkpoint overwrites the file
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.encoder.model.load_state_dict(load_file(folder / "weights"))
        self.best = {name: tensor.clone() for name, tensor in load_file(folder / "best").items()}
        return History(**json.loads((folder / "history.json").read_text()))
