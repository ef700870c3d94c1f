"""Which criteria an audit applies, and whose each one is."""

from collections.abc import Sequence

from attrs import frozen

from ladder.core.errors import LadderError
from ladder.core.suite import Behaviour, Criterion, Suite
from ladder.core.text import nearest


@frozen
class Applied:
    criterion: Criterion
    owners: tuple[str, ...]
    """The keys of the audited behaviours that it is about."""

    @property
    def owner(self) -> str | None:
        """None for a criterion of several behaviours, or of none, which is counted by itself."""
        return self.owners[0] if len(self.owners) == 1 else None


def choose(
    suite: Suite, behaviours: Sequence[Behaviour], only: Sequence[str], judges: Sequence[str]
) -> tuple[list[Applied], dict[str, str]]:
    """Those to apply, and by name the reason for leaving out each of the others."""
    for tier in judges:
        suite.tier(tier)
    keys = [each.key for each in behaviours]
    users: dict[str, set[str]] = {}
    for pair in suite.pairs:
        for criterion in (c for each in pair.scenarios for c in each.require):
            users.setdefault(criterion.name, set()).add(pair.behaviour)
    chosen, left_out = [], {}
    for criterion in _known(suite, only):
        name = criterion.name
        always = {key for key, each in suite.behaviours.items() if criterion in each.require}
        # Two behaviours may each write a check of their own under one name.
        some = users.get(name, set()) - always if name in suite.criteria else set()
        about = always | some or _about(suite, criterion)
        if len(keys) < len(suite.behaviours) and about.isdisjoint(keys):
            if not only or (about and name not in suite.criteria):
                continue
            about = set(keys)
        # Held to every log, a rule for some requests would call each of the others a miss.
        unsure = set() if criterion.applies_when or only else some
        owners = tuple(key for key in keys if key in about - unsure)
        tiers = {tier for check in criterion.checks() for tier in check.tiers()}
        if unsure and not owners:
            left_out[name] = "only some scenarios require it; say which logs do in `applies_when`"
        elif unnamed := sorted(tiers - set(judges)):
            left_out[name] = f"it would send logs to a judge; allow that with --judge {unnamed[0]}"
        else:
            chosen.append(Applied(criterion, owners))
    return chosen, left_out


def _known(suite: Suite, only: Sequence[str]) -> list[Criterion]:
    known = list(suite.criteria.values())
    for behaviour in suite.behaviours.values():
        known += [each for each in behaviour.require if each not in known]
    names = [each.name for each in known]
    for name in only:
        if name not in names:
            raise LadderError(f"the suite has no criterion '{name}'; {nearest(name, names)}")
    return [each for name in dict.fromkeys(only or names) for each in known if each.name == name]


def _about(suite: Suite, criterion: Criterion) -> set[str]:
    """For one that nothing requires: those whose trigger it checks, or else `[behaviour]`."""
    checks = list(criterion.check.walk())
    found = {key for key, each in suite.behaviours.items() if each.trigger in checks}
    sole = len(suite.behaviours) == 1
    return found or {key for key in suite.behaviours if sole or not key}
