import re
import subprocess

import pytest
import yaml

from pnrelabel.workers.monitoring.gauges import GAUGES
from tests.deployment import (
    DASHBOARD,
    PASSWORDS,
    QUERIES,
    RULES,
    RUNBOOK,
    compose_config,
    compose_services,
    postgres_bin,
    promtool,
)
from tests.servers import PROMETHEUS, ROOT


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose_services(tmp_path_factory.mktemp("compose"))


@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules alerts_test.yml"])
def test_promtool_passes(arguments):
    done = subprocess.run([promtool(), *arguments.split()], cwd=PROMETHEUS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_a_rule_test_and_a_section_of_the_runbook():
    for rule in RULES:
        assert f'alertname="{rule["alert"]}"' in (PROMETHEUS / "alerts_test.yml").read_text()
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"
    assert re.findall(r"^### (\w+)", RUNBOOK, re.MULTILINE) == [rule["alert"] for rule in RULES]


def test_queries_name_only_documented_metrics_and_take_the_maximum_of_shared_gauges():
    documented = (ROOT / "docs/metrics.md").read_text()
    for query in QUERIES + [rule["expr"] for rule in RULES]:
        for maximum, name in re.findall(r"(max(?: by \([^)]*\) )?\()?pnrelabel_(\w+)", query):
            assert f"`pnrelabel_{re.sub('_(sum|count)$', '', name)}`" in documented
            assert bool(maximum) == (name in GAUGES), query


def test_grafana_is_given_the_dashboard_and_the_data_source_that_it_names(services):
    provisioning = ROOT / "deploy/grafana/provisioning"
    (source,) = yaml.safe_load((provisioning / "datasources/prometheus.yml").read_text())["datasources"]
    (provider,) = yaml.safe_load((provisioning / "dashboards/pnrelabel.yml").read_text())["providers"]
    assert {panel["datasource"]["uid"] for panel in DASHBOARD["panels"]} == {source["uid"]}
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    mounts = {volume["target"]: volume["source"] for volume in services["grafana"]["volumes"]}
    assert mounts[provider["options"]["path"]].endswith("deploy/grafana/dashboards")


@pytest.mark.parametrize("missing", PASSWORDS)
def test_compose_refuses_to_start_without_a_password(missing, tmp_path):
    done = compose_config(tmp_path, {name: value for name, value in PASSWORDS.items() if name != missing})
    assert done.returncode
    assert missing in done.stderr


def test_every_service_is_unprivileged_checked_restarted_and_on_loopback(services):
    for name, service in services.items():
        assert service["user"].split(":")[0] not in ("root", "0")
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        assert name == "migrate" or (service["healthcheck"]["test"] and service["restart"] == "unless-stopped")


def test_the_gpu_profile_replaces_the_worker_on_the_cpu_and_prometheus_looks_for_both(services, tmp_path):
    with_gpu = compose_services(tmp_path, COMPOSE_PROFILES="gpu")
    assert (services.keys() - with_gpu, with_gpu.keys() - services) == ({"worker-gpu-on-cpu"}, {"worker-gpu"})
    assert with_gpu["worker-gpu"]["command"] == services["worker-gpu-on-cpu"]["command"]
    assert with_gpu["worker-gpu"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    (job,) = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())["scrape_configs"]
    port = services["scheduler"]["environment"]["PNRELABEL_METRICS_PORT"]
    (discovered,) = job["dns_sd_configs"]
    assert set(discovered["names"]) == {name for name in services | with_gpu if name.startswith("worker")}
    assert (job["static_configs"], discovered["port"]) == ([{"targets": [f"scheduler:{port}"]}], int(port))


def test_postgres_accepts_its_options(services, tmp_path):
    program, *options = services["postgres"]["command"]
    (tmp_path / "postgresql.conf").touch()
    shown = subprocess.check_output([postgres_bin() / program, "-C", "work_mem", "-D", tmp_path, *options], text=True)
    assert int(shown) == 64 * 1024
