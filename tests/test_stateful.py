"""Edits, freezes, runs, kills, reserve runs and promotions, in any order."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import ladder
from ladder.engine.events import Finished
from tests.support.kills import killed_at
from tests.support.server import ModelServer, error, say
from tests.support.suites import SuiteOnDisk, always, good

SCRIPTS = {
    "good": good,
    "always": always,
    "silent on negatives": lambda r: good(r) if "architecture" in r.prompt else say(""),
    "bad key": lambda r: error(401),
}
scripts = st.sampled_from(list(SCRIPTS))
trials_until_kill = st.sampled_from([None, None, 1, 3])


class Kill(Exception):
    pass


class Team(RuleBasedStateMachine):
    """What the server saw is the truth that ladder's records are held to."""

    def __init__(self):
        super().__init__()
        self.server = ModelServer()
        self.suite = SuiteOnDisk(
            Path(tempfile.mkdtemp()), self.server.tier(concurrency=2, shell=False)
        )
        self.suite.configure(levels={1: {"reps": 1}})
        self.wording, self.pairs = "Wording 0", 0
        self.answered_under = {}
        self.whole_passes = set()
        self.edit_wording(0)
        self.add_pair("reserve")
        self.freeze(99)

    def teardown(self):
        self.server.close()
        shutil.rmtree(self.suite.root)

    @rule(version=st.integers(0, 1))
    def edit_wording(self, version):
        self.wording = f"Wording {version}"
        self.suite.write("wording/instructions.md", self.wording)

    @precondition(lambda self: self.pairs < 6)
    @rule(folder=st.sampled_from(["scenarios", "reserve"]))
    def add_pair(self, folder):
        self.pairs += 1
        self.suite.pair(f"{folder}{self.pairs}", folder=folder)
        if self.pairs % 2:
            self.freeze(99)

    @rule(write=st.sampled_from([0, 99]))
    def freeze(self, write):
        with killed_at(write):
            ladder.freeze(self.suite.root)

    @rule(write=st.sampled_from([0, 1, 2, 3, 99]), failed=st.booleans())
    def promote(self, write, failed):
        with killed_at(write), suppress(ladder.LadderError):
            ladder.promote(self.suite.root, failed=failed)

    @rule()
    def delete_the_database(self):
        for path in self.suite.root.glob(".ladder/ladder.db*"):
            path.unlink()

    @rule(reserve=st.booleans(), script=scripts, kill=trials_until_kill, resume=st.booleans())
    def run(self, reserve, script, kill, resume):
        finished = []

        def progress(event):
            finished.extend([event] * isinstance(event, Finished))
            if len(finished) == kill:
                raise Kill

        def answer(request):
            name = re.search(r"the (\w+) part", request.prompt)[1]
            if script != "bad key" and reserve:
                self.answered_under.setdefault(name, set()).add(request.system)
            if not reserve and (
                script == "good" or (script != "bad key" and "archi" in request.prompt)
            ):
                self.whole_passes.add((request.system, request.prompt))
            return SCRIPTS[script](request)

        self.server.script = answer
        with suppress(Kill, ladder.LadderError):
            (ladder.run_reserve if reserve else ladder.run)(
                self.suite.root, resume=resume, progress=progress
            )

    @invariant()
    def the_records_claim_no_more_than_was_seen(self):
        suite = ladder.load(self.suite.root)
        assert len(suite.pairs) == self.pairs + 1
        for held in ladder.reserve_status(suite).pairs:
            wordings = self.answered_under.get(held.pair, set())
            assert len(wordings) <= 1
            assert held.state == "spent" or not wordings - {self.wording}
            assert held.state != "fresh" or not wordings
        if ladder.status(suite).passed:
            assert all((self.wording, s.prompt) in self.whole_passes for s in suite.scenarios())


TestTeam = Team.TestCase
TestTeam.settings = settings(max_examples=25, stateful_step_count=16)
