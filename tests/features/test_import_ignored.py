"""`init` and `import` copy nothing that git ignores."""

import json

from tests.support.repositories import commit
from tests.support.suites import ladder


def test_an_ignored_input_or_eval_file_is_named_and_not_copied(suite):
    cases = [
        {"prompt": f"Read {name}", "should_trigger": True, "files": [f"evals/files/{name}"]}
        for name in ("notes.txt", ".env")
    ]
    files = {
        ".gitignore": ".env\n*.local.json\n",
        "SKILL.md": "---\ndescription: Cut a release.\n---\nTag it.\n",
        "evals/evals.json": json.dumps({"skill_name": "skill", "evals": cases}),
        "evals/mine.local.json": json.dumps([{"query": "PRIVATE", "should_trigger": False}]),
        "evals/files/notes.txt": "PUBLIC",
        "evals/files/.env": "PRIVATE",
    }
    for path, text in files.items():
        suite.write(f"../skill/{path}", text)
    skill, new = suite.root.parent / "skill", suite.root.parent / "new"
    commit(skill)
    said = " ".join(ladder("init", new, "--skill", skill).text.split())
    copied = b"".join(path.read_bytes() for path in new.rglob("*.yaml"))
    assert b"PUBLIC" in copied and b"PRIVATE" not in copied
    assert "files/.env is one that git ignores" in said and "mine.local.json" in said
