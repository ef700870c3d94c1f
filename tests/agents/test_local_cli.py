"""The `local` agent through the command."""

import pytest

from ladder.suite.history import read_history
from tests.support.local import SMALL, small_model, tiny_gguf


def use_local(suite, **settings):
    suite.config["tiers"] = {}
    suite.tier(agent="local", **settings)


@pytest.mark.model
def test_a_level_runs_on_a_real_model(suite):
    name = small_model().name
    use_local(suite, model=SMALL, temperature=0, max_turns=4, max_tokens=40)
    suite.configure(levels={1: {"reps": 1}})
    done = suite.run()
    assert done.code == {"pass": 0, "fail": 1}[done.status]
    assert [each["pass"] + each["fail"] for each in done.scenarios.values()] == [1, 1]
    assert name in suite.read("ladder.history")


def test_a_cut_turn_cannot_pass_a_negative(suite):
    use_local(suite, model=tiny_gguf(suite.root / "tiny.gguf").name, max_tokens=3)
    done = suite.run()
    assert (done.code, done.status) == (3, "inconclusive")
    assert done.scenarios["queue/negative"]["unknown"] == 3


def test_a_missing_model_file_stops_the_run_and_is_named(suite):
    use_local(suite, model="models/typo.gguf")
    done = suite.run()
    assert done.code == 2
    assert "typo.gguf" in done.err


@pytest.mark.model
def test_new_weights_behind_one_path_are_another_model_in_the_history(suite):
    use_local(suite, model="mine.gguf", temperature=0)
    suite.configure(levels={1: {"reps": 1}})
    suite.configure(behaviour={"trigger": {"matches": "zebra"}})
    prompts = {"prompt": "Say yes."}, {"prompt": "Say hi."}
    suite.pair("queue", positive=prompts[0], negative=prompts[1], fixture=None)
    for padding in (b"", b"\0"):
        suite.write("mine.gguf", small_model().path.read_bytes() + padding)
        assert suite.run().status == "fail"
    first, second = read_history(suite.root)
    assert first.fingerprint == second.fingerprint
    assert first.model != second.model
