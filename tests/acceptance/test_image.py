"""The image's installation steps, in a shell whose pip only says what it was asked. No image is built."""

import re
import subprocess

import pytest

from tests.deployment import compose_services
from tests.servers import ROOT


def installations(arguments):
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    given = {name: arguments.get(name, usual) for name, usual in re.findall(r'^ARG (\w+)="(.*)"', dockerfile, re.M)}
    steps = re.findall(r"^RUN(?: +--mount=\S+)+ +(.*pip install.*)", dockerfile, re.M)
    script = "\n".join(['pip() { echo "$@"; }', *steps]).replace(" /constraints.txt", " constraints.txt")
    return subprocess.check_output(["/bin/sh", "-ec", script], cwd=ROOT, env=given, text=True).splitlines()


@pytest.mark.parametrize("build", ["", "cu126"])
def test_the_image_takes_the_pinned_torch_from_the_build_that_compose_is_given(tmp_path, build):
    (pinned,) = re.findall(r"^torch==\S+", (ROOT / "constraints.txt").read_text(), re.M)
    worker = compose_services(tmp_path, COMPOSE_PROFILES="gpu", TORCH_BUILD=build)["worker-gpu"]
    *first, package = installations(worker["build"].get("args", {}))
    assert first == ([f"install --index-url https://download.pytorch.org/whl/cu126 {pinned}"] if build else [])
    assert package.endswith("constraints.txt /source")
