"""The built package works outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.docs import ROOT
from tests.support.suites import never

UV = [sys.executable, "-m", "uv", "--quiet"]
IMPORT_ALL = """
import importlib, pkgutil, ladder
of_extras = (
    "convert", "weights", "ray.executor", "nodes", "worker", "pytest_plugin", "spans.local"
)
for module in pkgutil.walk_packages(ladder.__path__, "ladder."):
    if not module.name.endswith(of_extras):
        importlib.import_module(module.name)
"""


def sh(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def wheel(folder):
    assert sh(*UV, "build", "--wheel", "--out-dir", folder, ROOT).returncode == 0
    return str(next(folder.glob("*.whl")))


def git_url(folder):
    shutil.copytree(
        ROOT / "ladder", folder / "ladder", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    commit = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "All"]
    for command in (["init"], ["add", "."], commit):
        assert sh("git", *command, cwd=folder).returncode == 0
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_fresh_install_starts_freezes_and_runs_a_suite(source, server, tmp_path):
    venv, work = tmp_path / "venv", tmp_path / "work"
    assert sh(*UV, "venv", "--python", sys.executable, venv).returncode == 0
    installed = sh(
        *UV, "pip", "install", "--python", venv / "bin/python", source(tmp_path / "source")
    )
    assert installed.returncode == 0, installed.stderr
    work.mkdir()
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def ladder(*args):
        return sh(venv / "bin/ladder", *args, cwd=work, env=env)

    assert [ladder(command).returncode for command in ("init", "freeze", "dry-run")] == [0, 0, 0]
    with (work / "ladder.toml").open("a", encoding="utf-8") as config:
        config.write(f'[tiers.served]\nagent = "openai"\nmodel = "m"\nbase_url = "{server.url}"\n')
        config.write('[tiers.embedded]\nagent = "local"\n')
    server.script = never
    assert "FAIL  +0/2  -2/2" in ladder("run", "--tier", "served").stdout
    assert "[local]" in ladder("run", "--tier", "embedded").stderr
    if source is wheel:
        assert ladder("report", "--html", "report.html").returncode == 0
        assert sh(venv / "bin/python", "-c", IMPORT_ALL, cwd=work, env=env).stderr == ""
