"""The deployment files agree with the code and with the runbook."""

import re
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from streamer.settings import Settings, variable

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def test_every_variable_is_a_setting():
    files = [ROOT / "Dockerfile", *DEPLOY.rglob("*.yaml")]
    used = {name for file in files for name in re.findall(r"ABSA_[A-Z_]+", file.read_text())}
    assert "ABSA_DASHBOARD_TOKEN" in used
    assert used <= {variable(each.name) for each in fields(Settings)}


def test_the_manifests_name_this_release():
    assert (
        f"newTag: {version('absa-streamer')}}}" in (DEPLOY / "kubernetes/base/kustomization.yaml").read_text()
    )


def test_every_alert_has_a_case_that_fires_and_a_runbook_entry():
    rules = (DEPLOY / "prometheus/alerts.yml").read_text()
    cases = (DEPLOY / "prometheus/alerts.test.yml").read_text()
    alerts = re.findall(r"- alert: (\w+)", rules)
    assert alerts == re.findall(r"alertname: (\w+)\s+exp_alerts:", cases)
    assert alerts == re.findall(r"^### (Absa\w+)", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE)
    assert [each.lower() for each in alerts] == re.findall(r"runbook: docs/deployment.md#(\w+)", rules)
