"""The shipped deployment files, and the programs that read them."""

import json
import os
import re
import shutil
import subprocess
from tempfile import TemporaryDirectory

import yaml

from pnrelabel.db.server.embedded import POSTGRES_SPEC
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from tests.servers import PROMETHEUS, ROOT

PASSWORDS = {"POSTGRES_PASSWORD": "hush1pg", "REDIS_PASSWORD": "hush2redis", "GRAFANA_PASSWORD": "hush3grafana"}
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/pnrelabel.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
RULES = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"][0]["rules"]
RUNBOOK = (ROOT / "docs/runbook.md").read_text()


def compose_config(folder, variables):
    """As in a folder whose .env is the example, with these variables set."""
    for name, copy in (("docker-compose.yml", "docker-compose.yml"), (".env.example", ".env")):
        shutil.copy(ROOT / name, folder / copy)
    program = conda_program_dir("docker-compose", default_cache()) / "docker-compose"
    arguments = [program, "config", "--format", "json"]
    return subprocess.run(arguments, cwd=folder, env={"HOME": folder} | variables, capture_output=True, text=True)


def compose_services(folder, **variables):
    done = compose_config(folder, PASSWORDS | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def postgres_bin():
    return conda_program_dir(POSTGRES_SPEC, default_cache())


def promtool():
    """conda-forge's Prometheus lacks it. Debian's package is unpacked, not installed, which needs no root."""
    cached = default_cache() / "programs/promtool"
    if not (found := shutil.which("promtool", path=f"{os.environ['PATH']}:{cached.parent}")):
        cached.parent.mkdir(parents=True, exist_ok=True)
        script = """mkdir -p lists/partial; apt="apt-get -qq -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD"
                    $apt update; $apt download promtool || $apt download prometheus; dpkg -x ./*.deb ."""
        with TemporaryDirectory(dir=cached.parent) as folder:
            done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"put promtool on the PATH; apt could not fetch it: {done.stderr}"
            shutil.move(f"{folder}/usr/bin/promtool", cached)
    return found or cached


def runbook_commands(heading):
    return re.search(rf"^## {heading}\n.*?```sh\n(.*?)```", RUNBOOK, re.DOTALL | re.MULTILINE)[1]
