"""`needs.py SUITE FILE [TIER]...`: write to FILE what those tiers need that ladder does not bring.

It runs in the Python that ladder was installed into.
"""

import json
import sys
from pathlib import Path

import ladder
from ladder.agents.coding import CodingAgent
from ladder.agents.local.agent import Local
from ladder.core.errors import LadderError
from ladder.core.suite import judge_tiers, user_tiers


def needs(root: str, names: list[str]) -> dict[str, object]:
    suite = ladder.load(root)
    scenarios = suite.scenarios()
    tiers = [
        *(names or [suite.tier().name]),
        *judge_tiers(scenarios),
        *user_tiers(suite, scenarios),
    ]
    agents = [suite.tier(name).agent for name in tiers]
    clis = [each for each in agents if isinstance(each, CodingAgent)]
    return {
        "clis": {each.command: each.package for each in clis if not each.executable},
        "commands": [each.command for each in clis],
        "local": any(isinstance(each, Local) for each in agents),
    }


if __name__ == "__main__":
    try:
        found = needs(sys.argv[1], sys.argv[3:])
    except LadderError as error:
        found = {"error": str(error)}
    Path(sys.argv[2]).write_text(json.dumps(found), encoding="utf-8")
