"""A suite of several skills, each a behaviour, and a model that routes prompts among them.

A prompt of `skills_suite` names the skill that it is for. Each skill's negatives are the next
skill's positives, so every task is shared by two behaviours.
"""

import re
import shutil

from tests.support.server import call, say

SKILLS = ("billing", "shipping", "hiring")


def prompt(skill, number):
    return f"Help with {skill} request {number}."


def skill_file(name, description=None):
    description = description or f"Use for {name} questions."
    return (
        f"---\nname: {name}\ndescription: {description}\n---\nFollow the {name} handbook closely.\n"
    )


def skills_suite(suite, skills=SKILLS, pairs=2, reserve=0, **behaviour):
    """Turn the `suite` fixture into one of skills. `behaviour` adds keys to each table."""
    for folder in ("scenarios", "wording", "fixtures"):
        shutil.rmtree(suite.root / folder)
    del suite.config["behaviour"]
    tables = {name: {"trigger": {"skill": name}, "stop_when_decided": True} for name in skills}
    suite.configure(behaviours={name: table | behaviour for name, table in tables.items()})
    for name, sibling in zip(skills, [*skills[1:], skills[0]], strict=True):
        suite.write(f"wording/skills/{name}/SKILL.md", skill_file(name))
        for number in range(pairs + reserve):
            folder = "scenarios" if number < pairs else "reserve"
            pair = {
                "positive": {"prompt": prompt(name, number)},
                "negative": {"prompt": prompt(sibling, number), "belongs_to": sibling},
            }
            suite.write(f"{folder}/{name}/level-1/case-{number}.yaml", pair)
    return suite


def router(turns=3, **takes):
    """A script that uses the skill named in the prompt, or the one that `takes` its place, or none.

    After using a skill it works on, and replies on turn `turns`.
    """

    def script(request):
        named = re.search(r"with (\S+) request", request.prompt)
        skill = named and takes.get(named[1], named[1])
        if not skill or request.turn >= turns:
            return say("Done.")
        return call("use_skill", name=skill) if request.turn == 1 else call("list_dir", path=".")

    return script


def statuses(done):
    """By behaviour, from the JSON of a command on one level and tier."""
    return {each["behaviour"]: each["status"] for each in done.json["levels"]}
