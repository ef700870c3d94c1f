"""Edits, freezes, runs, kills, reserve runs, promotions and git commands, in any order."""

import re
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import ladder
from ladder.engine.events import Finished
from ladder.suite import edits
from tests.support.evals import files_in
from tests.support.git import Repository
from tests.support.kills import killed_at
from tests.support.server import ModelServer, error, say
from tests.support.suites import SuiteOnDisk, always, good

SCRIPTS = {
    "good": good,
    "always": always,
    "silent on negatives": lambda r: good(r) if "architecture" in r.prompt else say(""),
    "bad key": lambda r: error(401),
}
TRIGGERS = ["docs/adr/*.md", "docs/**", "main.py"]
"""The last is a mistake, which no script satisfies."""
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
        self.pairs = 0
        self.answered_under = {}
        self.whole_passes = set()
        self.tuned_on = set()
        self.failures = []
        self.edit_wording(0)
        self.add_pair("reserve")
        self.freeze(99)
        self.git = Repository(self.suite.root)
        self.git("branch", "other")

    @property
    def wording(self):
        return self.suite.read("wording/instructions.md")

    @property
    def model(self):
        return ladder.load(self.suite.root).tier().agent.model

    @contextmanager
    def losing_no_pair(self):
        before = {pair.name for pair in ladder.load(self.suite.root).pairs}
        yield
        assert {pair.name for pair in ladder.load(self.suite.root).pairs} == before

    def teardown(self):
        self.server.close()
        shutil.rmtree(self.suite.root)

    @rule(version=st.integers(0, 1))
    def edit_wording(self, version):
        self.suite.write("wording/instructions.md", f"Wording {version}")

    @rule(model=st.sampled_from(["small", "large"]), turns=st.sampled_from([20, 21]))
    def change_the_tier(self, model, turns):
        self.suite.tier(model=model, max_turns=turns)

    @rule(glob=st.sampled_from(TRIGGERS), regrade=st.booleans())
    def change_the_checker(self, glob, regrade):
        self.suite.configure(behaviour={"trigger": {"read": glob}})
        self.freeze(99)
        with suppress(ladder.LadderError):
            if regrade:
                ladder.regrade(self.suite.root, every=True)

    @rule()
    def stash(self):
        self.git("stash", "--include-untracked")

    @rule()
    def restore_the_lock(self):
        with edits.editing(self.suite.root):
            self.git("checkout", "ladder.lock")

    @rule(branch=st.sampled_from(["main", "other"]), merge=st.booleans())
    def commit_and_switch(self, branch, merge):
        with edits.editing(self.suite.root):  # Nobody commits half of a killed edit.
            self.git.commit()
        self.git("switch", branch)
        other = "other" if branch == "main" else "main"
        if merge and self.git("merge", other, check=False).returncode:
            conflicts = self.git("diff", "--name-only", "--diff-filter=U").stdout.split()
            assert set(conflicts) <= {"ladder.toml", "wording/instructions.md"}
            self.git("merge", "--abort")

    @precondition(lambda self: self.pairs < 6)
    @rule(folder=st.sampled_from(["scenarios", "reserve"]))
    def add_pair(self, folder):
        self.pairs += 1
        self.suite.pair(f"{folder}{self.pairs}", folder=folder)
        if self.pairs % 2:
            self.freeze(99)

    @rule(write=st.sampled_from([0, 99]))
    def freeze(self, write):
        with self.losing_no_pair(), killed_at(write), suppress(ladder.Refused):
            ladder.freeze(self.suite.root)

    @rule(write=st.sampled_from([0, 1, 2, 3, 99]), failed=st.booleans())
    def promote(self, write, failed):
        with self.losing_no_pair(), killed_at(write), suppress(ladder.LadderError):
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
            if not reserve:
                self.tuned_on.add(name)
            if not reserve and (
                script == "good" or (script != "bad key" and "archi" in request.prompt)
            ):
                self.whole_passes.add((request.system, request.body["model"], request.prompt))
            return SCRIPTS[script](request)

        self.server.script = answer
        with suppress(Kill, ladder.LadderError):
            report = (ladder.run_reserve if reserve else ladder.run)(
                self.suite.root, resume=resume, progress=progress
            )
            [level] = report.levels
            if reserve and not resume and (script, level.result) == ("always", "fail"):
                pairs = {each.id.partition("/")[0] for each in level.scenarios}
                self.failures.append((self.wording, self.model, pairs))

    @invariant()
    def the_records_claim_no_more_than_was_seen(self):
        files = files_in(self.suite.root)
        suite, today = ladder.load(self.suite.root), (self.wording, self.model)
        reserve = ladder.reserve_status(suite)
        for held in reserve.pairs:
            wordings = self.answered_under.get(held.pair, set())
            assert len(wordings) <= 1
            assert held.state == "spent" or not wordings - {self.wording}
            assert held.state != "fresh" or not wordings
            assert held.state == "spent" or held.pair not in self.tuned_on
        present = {held.pair for held in reserve.pairs}
        if any(tuple(where) == today and pairs <= present for *where, pairs in self.failures):
            assert [each.reserve.status for each in reserve.results] == ["fail"]
        if ladder.status(suite).passed:
            assert all((*today, s.prompt) in self.whole_passes for s in suite.scenarios())
        assert files_in(self.suite.root) == files


TestTeam = Team.TestCase
TestTeam.settings = settings(max_examples=25, stateful_step_count=20)
