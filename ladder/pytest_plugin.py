"""A suite as pytest tests: the dry run, and each level of each behaviour on each tier.

pytest loads this module in every project where ladder is installed. So it imports nothing of
ladder's, and collects nothing, until a run names a ladder.toml or gives `--ladder`.
"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pytest

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ladder.core.suite import LevelId, Suite
    from ladder.features.status.report import Report

Ending: TypeAlias = tuple[str, str]
"""Of a test: `pass`, `fail` or `skip`, and why."""
_NAME = "ladder.toml"
_OPTIONS = ("--ladder", "--ladder-run", "--ladder-tier", "--ladder-behaviour")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ladder", "ladder suites")
    group.addoption(
        "--ladder",
        action="store_true",
        help="also test the suite in this folder or above: its dry run, and that levels are clear",
    )
    group.addoption(
        "--ladder-run",
        action="store_true",
        help="run each level now, which spends; by default only on the first tier",
    )
    group.addoption(
        "--ladder-tier",
        action="append",
        default=[],
        metavar="NAME",
        help="test only this tier; repeat for more",
    )
    group.addoption(
        "--ladder-behaviour",
        action="append",
        default=[],
        metavar="NAME",
        help="test only this behaviour; repeat for more",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "ladder: a level or the dry run of a ladder suite")


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    paths = (config.invocation_params.dir / str(each).partition("::")[0] for each in config.args)
    roots = {path.parent.resolve() for path in paths if path.name == _NAME}
    if not roots and any(map(config.getoption, _OPTIONS)):
        from ladder.core.errors import LadderError
        from ladder.suite.load import find_root

        try:
            root = find_root()
        except LadderError:
            raise pytest.UsageError(f"no {_NAME} here or above; give its path instead") from None
        roots.add(root)
        config.args.append(str(root / _NAME))
    if roots:
        config.pluginmanager.register(_Suites(roots), "ladder-suites")


class _Suites:
    """The hooks that run for every file, which only a run that asked for a suite pays for."""

    def __init__(self, roots: set[Path]) -> None:
        self.roots = roots

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        from ladder.core.layout import FIXTURES

        # A fixture's own tests are for the agent to run.
        ours = collection_path.name == FIXTURES and collection_path.parent.resolve() in self.roots
        return True if ours else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
        if file_path.name == _NAME and file_path.parent.resolve() in self.roots:
            return SuiteFile.from_parent(parent, path=file_path)
        return None


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        from ladder import api
        from ladder.core.errors import LadderError
        from ladder.core.text import clean
        from ladder.features.arguments import as_behaviours

        named = self.config.getoption("--ladder-tier")
        names = self.config.getoption("--ladder-behaviour")
        try:
            suite = api.load(self.path.parent)
            tiers = [suite.tier(name).name for name in dict.fromkeys(named or suite.tiers)]
            chosen = as_behaviours(suite, names)
        except LadderError as error:
            raise self.CollectError(clean(error)) from None
        yield DryRunTest.from_parent(self, name="dry-run", suite=suite)
        for each in chosen:
            if suite.many:
                about = {"suite": suite, "behaviour": each.name, "tiers": tiers}
                yield BehaviourTests.from_parent(self, name=clean(each.name), **about)
            else:
                yield from _level_tests(self, suite, each.name, tiers)


class BehaviourTests(pytest.Collector):
    def __init__(self, *, suite: Suite, behaviour: str, tiers: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.behaviour, self.tiers = suite, behaviour, tiers

    def collect(self) -> list[pytest.Item]:
        tests: list[pytest.Item] = [*_level_tests(self, self.suite, self.behaviour, self.tiers)]
        return tests or [NoPairsTest.from_parent(self, name="pairs", suite=self.suite)]


def _level_tests(
    parent: pytest.Collector, suite: Suite, behaviour: str, tiers: list[str]
) -> Iterator[LevelTest]:
    from ladder.core.text import clean

    for tier in tiers:
        for level in suite.ladder([behaviour]):
            name = f"level-{level.number}[{clean(tier)}]"
            yield LevelTest.from_parent(parent, name=name, suite=suite, tier=tier, level=level)


class _SuiteTest(pytest.Item):
    def __init__(self, *, suite: Suite, **node: Any) -> None:
        super().__init__(**node)
        self.suite = suite
        self.add_marker("ladder")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from ladder.core.errors import LadderError
        from ladder.core.text import clean

        # A traceback's local variables would hold the reserve's text.
        if isinstance(excinfo.value, LadderError | pytest.fail.Exception):
            return clean(excinfo.value)
        return super().repr_failure(excinfo, "native")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid.partition("::")[2]


class DryRunTest(_SuiteTest):
    def runtest(self) -> None:
        from ladder import api

        names = self.config.getoption("--ladder-behaviour")
        if found := api.dry_run(self.suite, behaviour=names).contradictions:
            pytest.fail("\n".join([*found, "See `ladder dry-run`."]))


class NoPairsTest(_SuiteTest):
    def runtest(self) -> None:
        end = pytest.fail if self.config.getoption("--ladder-behaviour") else pytest.skip
        end("it has no pairs yet; `ladder generate` drafts some")


class LevelTest(_SuiteTest):
    """Passes if the level is clear or, with `--ladder-run`, if it passes now."""

    def __init__(self, *, tier: str, level: LevelId, **node: Any) -> None:
        super().__init__(**node)
        self.tier, self.level = tier, level
        self.ending: Ending | None = None

    def runtest(self) -> None:
        if self.ending is None:
            tests = self._together()
            endings = _once(self.config, tests[0].nodeid, lambda: self._endings(tests))
            for test, ending in zip(tests, endings, strict=True):
                test.ending = ending
        assert self.ending
        outcome, why = self.ending
        if outcome != "pass":
            (pytest.skip if outcome == "skip" else pytest.fail)(why)

    def _together(self) -> list[LevelTest]:
        """The selected tests that one run serves, so that a task they share is played once."""
        if not self.suite.many:
            return [self]
        tests = [
            each
            for each in self.session.items
            if isinstance(each, LevelTest) and (each.path, each.tier) == (self.path, self.tier)
        ]
        # A run covers each of its behaviours at each of its levels, and -k may have chosen fewer.
        if set(self.suite.ladder(*_covering(tests))) == {each.level for each in tests}:
            return tests
        return [each for each in tests if each.level.number == self.level.number]

    def _endings(self, tests: list[LevelTest]) -> list[Ending]:
        from ladder import api
        from ladder.core.errors import LadderError

        live = self.config.getoption("--ladder-run")
        asked = bool(self.config.getoption("--ladder-tier")) or self.tier == self.suite.tier().name
        if live and not asked:
            return [("skip", f"{self.tier} is run only with --ladder-tier {self.tier}")] * len(
                tests
            )
        names, numbers = _covering(tests)
        try:
            if live:
                report = api.run(self.suite, numbers, self.tier, behaviour=names)
            else:
                report = api.status(self.suite, numbers, self.tier, behaviour=names, check=True)
        except LadderError as error:
            return [("fail", str(error))] * len(tests)
        if not asked and all(each.status == "not_run" for each in report.ladder):
            return [("skip", f"{self.tier} has never been run")] * len(tests)
        return [_ending(report, each.level) for each in tests]


def _covering(tests: list[LevelTest]) -> tuple[list[str], list[int]]:
    names = dict.fromkeys(each.suite.name_of(each.level.behaviour) for each in tests)
    return list(names), sorted({each.level.number for each in tests})


def _ending(report: Report, id: LevelId) -> Ending:
    from attrs import evolve

    from ladder.features.findings_text import place
    from ladder.features.status.advice import run_flags
    from ladder.features.status.level_text import detail_text, status_text

    [level] = (each for each in report.levels if each.level_id == id)
    if report.many:
        report = evolve(
            report,
            levels=(level,),
            ladder=tuple(each for each in report.ladder if each.behaviour == level.behaviour),
            reserve=tuple(each for each in report.reserve if each.behaviour == level.behaviour),
            routing=(),
            spend=None,
            next=f"ladder status {run_flags(level.tier, None, None, level.behaviour)}",
        )
    if report.passed:
        return "pass", ""
    what = "is not clear" if report.gate else "did not pass"
    if report.gate and level.status in ("pass", "stale"):
        what += f": {detail_text(level).strip('()')}"
    where = place(None, level.level, level.behaviour * report.many)
    return "fail", f"{status_text(level)}: {where} on {level.tier} {what}\n\n{report!r}"


def _once(config: pytest.Config, name: str, work: Callable[[], list[Ending]]) -> list[Ending]:
    """Under pytest-xdist, each worker would otherwise pay for the same run."""
    worker = getattr(config, "workerinput", None)
    if worker is None:
        return work()
    from filelock import FileLock

    from ladder.core.files import digest

    own = config.getoption("basetemp", None)
    folder = Path(own).parent if own else Path(tempfile.gettempdir())
    file = folder / f"ladder-{digest([worker['testrunuid'], name])}.json"
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            file.write_text(json.dumps(work()), encoding="utf-8")
        return [(outcome, why) for outcome, why in json.loads(file.read_text(encoding="utf-8"))]
