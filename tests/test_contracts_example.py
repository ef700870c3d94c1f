import shutil
from pathlib import Path

from tests.support.suites import ladder


def test_the_contracts_example_is_frozen_and_its_compliant_summaries_pass(tmp_path):
    root = shutil.copytree(Path(__file__).parents[1] / "examples/contracts", tmp_path / "suite")
    assert ladder("--suite", root, "freeze", "--check").code == 0
    done = ladder("--suite", root, "dry-run")
    assert (done.code, "20 scenarios" in done.out) == (0, True)
