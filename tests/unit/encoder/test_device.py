"""Cards that are not here, played by stand-ins for torch's calls to CUDA."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import pytest
import torch
from packaging.requirements import Requirement
from packaging.version import Version

from pnrelabel import Client, UsageError
from pnrelabel.models.encoder import device
from tests.servers import ROOT

OLD_DRIVER = RuntimeError("The NVIDIA driver on your system is too old (found version 12040).")
OLD_CARD = torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device\nHints.")


@pytest.fixture
def card(monkeypatch):
    """Puts in a card, on which any work raises the given error."""
    ones = torch.ones

    def put_in(error=None):
        def on_card(*size, device):
            if error:
                raise error
            return ones(*size)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: error is not OLD_DRIVER)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(name="Z", total_memory=8e9))
        monkeypatch.setattr(torch, "ones", on_card)

    return put_in


def gpu_finding(home, name):
    with Client(home=home, device=name) as client:
        return next(f"{c['state']}: {c['found']}" for c in client.doctor()["checks"] if c["check"] == "gpu")


@pytest.fixture(autouse=True)
def undecided(monkeypatch):
    monkeypatch.setattr(device, "_automatic", cache(device._automatic.__wrapped__))


def test_a_card_that_works_is_taken(card, tmp_path):
    card()
    assert device.pick_device().type == "cuda"
    assert gpu_finding(tmp_path, "auto") == "ok: Z, 8 GB"


def test_without_a_card_the_cpu_is_taken_quietly(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    assert (device.pick_device().type, caplog.messages) == ("cpu", [])


@pytest.mark.parametrize(("error", "cause"), [(OLD_DRIVER, "too old"), (OLD_CARD, "no kernel image")])
def test_a_card_that_cannot_compute_is_passed_over_or_refused_with_the_reason(card, caplog, tmp_path, error, cause):
    card(error)
    assert [device.pick_device().type for _ in range(2)] == ["cpu", "cpu"]
    (said,) = caplog.messages
    assert all(words in said for words in ("on the CPU", cause, "CUDA 12.6"))
    with pytest.raises(UsageError, match=cause):
        device.pick_device("cuda")
    for name, state in (("auto", "warning"), ("cuda", "failed")):
        found = gpu_finding(tmp_path, name)
        assert (found.partition(":")[0], cause in found) == (state, True)


def test_a_card_that_is_full_for_now_is_not_given_up(card):
    card(torch.AcceleratorError("CUDA error: out of memory"))
    with pytest.raises(torch.AcceleratorError):
        device.pick_device()


def test_any_thread_is_told_the_memory_of_the_card_that_is_in_use(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "memory_reserved", [0, 2].__getitem__)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index=0: [(16, 16), (30, 80)][index])  # a new thread has 0
    with ThreadPoolExecutor(1) as gauge:
        assert gauge.submit(device.gpu_memory).result() == (50, 80)


def test_gpu_memory_is_unknown_until_cuda_is_in_use(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert device.gpu_memory() is None


def test_no_later_torch_is_allowed_than_the_one_whose_private_operations_are_tested():
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    allowed, tested = next(one.specifier for one in declared if one.name == "torch"), Version(torch.__version__)
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed
