"""A suite as pytest tests: the dry run, and each level on each tier.

pytest loads this module in every project where ladder is installed. So it imports nothing of
ladder's, and collects nothing, until a run names a ladder.toml or gives `--ladder`.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ladder.core.suite import Suite
    from ladder.features.status.report import Report

_NAME = "ladder.toml"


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


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "ladder: a level or the dry run of a ladder suite")


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    paths = (config.invocation_params.dir / str(each).partition("::")[0] for each in config.args)
    roots = {path.parent.resolve() for path in paths if path.name == _NAME}
    if not roots and any(map(config.getoption, ("--ladder", "--ladder-run", "--ladder-tier"))):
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
    def collect(self) -> Iterator[pytest.Item]:
        from ladder import api
        from ladder.core.errors import LadderError
        from ladder.core.text import clean

        named = self.config.getoption("--ladder-tier")
        try:
            suite = api.load(self.path.parent)
            tiers = [suite.tier(name).name for name in dict.fromkeys(named or suite.tiers)]
        except LadderError as error:
            raise self.CollectError(clean(error)) from None
        yield DryRunTest.from_parent(self, name="dry-run", suite=suite)
        for tier in tiers:
            for level in suite.levels:
                name = f"level-{level}[{clean(tier)}]"
                yield LevelTest.from_parent(self, name=name, suite=suite, tier=tier, level=level)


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
        return self.path, 0, self.name


class DryRunTest(_SuiteTest):
    def runtest(self) -> None:
        from ladder import api

        if found := api.dry_run(self.suite).contradictions:
            pytest.fail("\n".join([*found, "See `ladder dry-run`."]))


class LevelTest(_SuiteTest):
    """Passes if the level is clear or, with `--ladder-run`, if it passes now."""

    def __init__(self, *, tier: str, level: int, **node: Any) -> None:
        super().__init__(**node)
        self.tier, self.level = tier, level

    def runtest(self) -> None:
        from ladder import api

        asked = bool(self.config.getoption("--ladder-tier")) or self.tier == self.suite.tier().name
        if self.config.getoption("--ladder-run"):
            if not asked:
                pytest.skip(f"{self.tier} is run only with --ladder-tier {self.tier}")
            report = api.run(self.suite, self.level, self.tier)
            if not report.passed:
                self._fail(report, "did not pass")
            return
        report = api.status(self.suite, self.level, self.tier, check=True)
        if not asked and all(each.status == "not_run" for each in report.ladder):
            pytest.skip(f"{self.tier} has never been run")
        if not report.passed:
            self._fail(report, "is not clear")

    def _fail(self, report: Report, what: str) -> None:
        from ladder.features.status.level_text import status_text

        status = status_text(report.levels[0])
        pytest.fail(f"{status}: level {self.level} on {self.tier} {what}\n\n{report!r}")
