"""What the history adds to two arms: which scenarios they share, and which fell head to head."""

from collections.abc import Sequence

import pandas as pd
from attrs import evolve

from ladder.core.results import side_of
from ladder.core.suite import Suite
from ladder.core.text import counted
from ladder.features.compare.comparison import Arm
from ladder.features.compare.head_to_head import fell
from ladder.features.compare.names import Meaning
from ladder.features.findings import Finding
from ladder.features.graded.stored import Played
from ladder.features.history.past_set_up import PastSetUps, surface_of

_SURFACE = ["surface", "checker"]


def side_by_side(
    past: PastSetUps,
    today: Suite,
    meant: Meaning,
    base: Arm,
    candidate: Arm,
    earlier: Sequence[list[Played]],
    later: Sequence[list[Played]],
) -> tuple[Arm, Arm]:
    """Keep the scenarios whose task and checker are the same in both. `meant` is the candidate."""
    ours, theirs = base.rows.copy(), candidate.rows.assign(fell=False)
    before, findings = {group[-1][1].key: group[-1][1] for group in earlier}, []
    for new in (group[-1][1] for group in later if group[-1][1].key in before):
        old, lines, name = before[new.key], past.lines(new.key), today.name_of(new.behaviour)
        moved = surface_of(old.fingerprint) != surface_of(new.fingerprint)
        if not (moved or meant.elsewhere(new) or any(e.part == "against" for e in lines)):
            continue
        was, ran = (past.roster(new.key, each.fingerprint) for each in (old, new))
        now = meant.rosters.get(new.level_id, ran)
        here, there = (_at(rows, new.tier, name, new.level) for rows in (ours, theirs))
        theirs.loc[there & theirs["scenario_id"].isin(fell(lines, old, new, now)), "fell"] = True
        if not (moved or (was and meant.elsewhere(new))):
            continue
        kept = {id for id, entry in was.items() if entry == now.get(id) == ran.get(id)}
        # With a whole side gone, the other alone must not pass for the level.
        if kept and set(map(side_of, kept)) == set(map(side_of, was)):
            ours.loc[here, _SURFACE] = surface_of(new.fingerprint)
            ours = ours[~here | ours["scenario_id"].isin(kept)]
            theirs = theirs[~there | theirs["scenario_id"].isin(kept)]
            if rest := tuple(sorted({*was, *now} - kept)):
                seen = (
                    f"Added, removed or edited, so not compared: {counted(len(rest), 'scenario')}."
                )
                remedy = "`ladder status` says how today's scenarios fare."
                found = Finding("same_surface", "WARN", seen, remedy, rest)
                findings.append(evolve(found, tier=new.tier, level=new.level, behaviour=name))
        elif not moved:
            # Both arms ran a surface that the candidate no longer has, which says nothing of it.
            theirs.loc[there, _SURFACE] = surface_of(meant.set_ups[new.key])
    return evolve(base, rows=ours), Arm(candidate.name, theirs, (*candidate.findings, *findings))


def _at(rows: pd.DataFrame, tier: str, behaviour: str, level: int) -> pd.Series:
    return rows["tier"].eq(tier) & rows["behaviour"].eq(behaviour) & rows["level"].eq(level)
