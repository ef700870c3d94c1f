"""A report as JUnit XML: a test suite for each level of each behaviour on each tier.

Its first case is the level, and the rest are its scenarios. Only a pass passes. The file has a
failure or an error exactly when some level lacks a pass, so a scenario that the bar forgives is
skipped.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal
from xml.etree import ElementTree

from attrs import frozen

from ladder.core.text import clean
from ladder.documents.standings import score_text
from ladder.features.report.scope import Scope
from ladder.features.status import level_text
from ladder.features.status.records import LevelReport, ScenarioReport

_NOT_XML = re.compile("[\ufffe\uffff]")
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@frozen
class _Case:
    name: str
    kind: Literal["system-out", "failure", "error", "skipped"]
    """The element inside it. A pass has only its output."""
    message: str
    type: str = ""


def _safe(value: str) -> str:
    return _NOT_XML.sub("\ufffd", clean(value))


def _level_case(scope: Scope, level: LevelReport, name: str) -> _Case:
    words = " ".join(f"{level_text.status_text(level)} {level_text.detail_text(level)}".split())
    if level.status == "fail":
        return _Case(name, "failure", words, "fail")
    if level.tier in scope.idle:
        return _Case(name, "skipped", "this tier has never been run")
    if level.status == "stale":
        return _Case(name, "error", " ".join([f"{words}.", *scope.stale(level.tier)]), "stale")
    if level.status not in ("pass", "clear"):
        return _Case(name, "error", words, level.status)
    if scope.report.uncounted or level.key in scope.moved:
        return _Case(name, "skipped", " ".join([f"{words}.", *scope.caveats]))
    return _Case(name, "system-out", " ".join([words, *level.holds]))


def _scenario_case(level: LevelReport, each: ScenarioReport) -> _Case:
    reps = f"(reps: {level_text.marks_text(each)})" if each.marks else ""
    why = " ".join(filter(None, (level_text.why_text(each), reps, score_text(each))))
    why = why or each.status
    if each.status == "pass":
        return _Case(each.id, "system-out", why)
    if level.status in ("pass", "clear") or level.result == "pass":
        return _Case(each.id, "skipped", f"{each.status}, within the level's bar: {why}")
    if each.status == "fail":
        return _Case(each.id, "failure", why, each.failure or "fail")
    if each.status == "stale":
        return _Case(each.id, "error", "stale: run it with `ladder run --changed`", "stale")
    if each.skipped and not each.unknown:
        return _Case(each.id, "skipped", "the level was decided without it")
    return _Case(each.id, "error", f"inconclusive: {why}", "inconclusive")


def _cases(scope: Scope, level: LevelReport) -> Iterator[_Case]:
    yield _level_case(scope, level, f"level {level.level}")
    yield from (_scenario_case(level, each) for each in level.scenarios)


def _count(element: ElementTree.Element) -> None:
    for attribute, tag in {"tests": "testcase", **_COUNTED}.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))


def _suite(scope: Scope, level: LevelReport) -> ElementTree.Element:
    report = scope.report
    reserve = ["reserve"] if scope.run and scope.run.reserve else []
    name = _safe(".".join([level.behaviour, level.tier, *reserve, f"level-{level.level}"]))
    suite = ElementTree.Element("testsuite", name=name)
    properties = ElementTree.SubElement(suite, "properties")
    facts = {
        "status": level.status,
        "wording": report.wording,
        "run": level.run,
        "model": level.model,
        "uncounted": report.uncounted,
    }
    for key, value in facts.items():
        if value:
            ElementTree.SubElement(properties, "property", name=key, value=_safe(str(value)))
    return _filled(suite, _cases(scope, level))


def _filled(suite: ElementTree.Element, cases: Iterable[_Case]) -> ElementTree.Element:
    name = suite.attrib["name"]
    for case in cases:
        test = ElementTree.SubElement(suite, "testcase", classname=name, name=_safe(case.name))
        inner = ElementTree.SubElement(test, case.kind)
        inner.text = _safe(case.message)
        if case.kind != "system-out":
            inner.set("message", inner.text)
        if case.type:
            inner.set("type", _safe(case.type))
    _count(suite)
    return suite


def render(scope: Scope) -> str:
    root = ElementTree.Element("testsuites", name=_safe(scope.report.behaviour))
    root.extend([_suite(scope, level) for level in scope.cells.values()])
    if not scope.cells:
        # An empty file would pass.
        nothing = _Case("pairs", "error", "there is no pair", "not_run")
        root.append(_filled(ElementTree.Element("testsuite", root.attrib), [nothing]))
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
