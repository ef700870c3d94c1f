"""The command as a whole."""

import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from ladder.cli.main import NAMES, cli
from tests.support.suites import ladder


@pytest.mark.parametrize("name", [None, *NAMES])
def test_help_fits_80_columns_and_gives_an_example(name):
    out = ladder(*filter(None, [name, "--help"])).out
    assert max(map(len, out.splitlines())) <= 80
    assert f"ladder {name}" in out.partition("\n")[2] if name else "run --level 2" in out


def imported(*args):
    command = [sys.executable, "-X", "importtime", "-m", "ladder", *map(str, args)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_heavy_libraries_are_loaded_only_where_they_are_needed(suite):
    assert not imported("--help") & {"attrs", "asyncio", "rich", "yaml"}
    loaded = imported("--suite", suite.root, "run", "--freeze")
    assert "sqlite3" in loaded
    assert not loaded & {
        "pandas",
        "numpy",
        "statsmodels",
        "anthropic.types",
        "rich.console",
    }


def test_a_misspelt_command_gets_the_right_one():
    done = ladder("frieze")
    assert (done.code, "did you mean 'freeze'" in done.err) == (2, True)


def test_outside_a_suite_it_says_how_to_start_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = ladder("status")
    assert (done.code, "ladder init" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run", "--level"], ["1"]),
        (["run", "--tier"], ["main"]),
        (["run", "--scenario"], ["queue/positive", "queue/negative"]),
        (["show"], ["queue/positive", "queue/negative"]),
    ],
)
def test_completion_knows_levels_tiers_and_scenarios(suite, words, expected):
    suite.pair("held", folder="reserve")
    found = ShellComplete(cli, {}, "ladder", "").get_completions(
        ["--suite", str(suite.root), *words], ""
    )
    assert [each.value for each in found] == expected


@pytest.mark.parametrize(
    ("args", "flag"),
    [
        ("--suite a --suite b status", "--suite"),
        ("init --skill a --skill=b", "--skill"),
        ("import a.csv -l 1 --level 2", "--level"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_twice(args, flag):
    done = ladder(*args.split())
    assert f"{flag} takes one value" in done.err
