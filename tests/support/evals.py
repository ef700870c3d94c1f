"""Other tools' files for tests: trigger sets, skills, and the messages of a logged conversation."""

import json

from ladder.suite.load import load


def trigger_set(positives=(), negatives=(), **keys):
    sides = ((True, positives), (False, negatives))
    return [{"query": each, "should_trigger": side, **keys} for side, own in sides for each in own]


def saved(path, content):
    """Write text or bytes as they are, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False)
    path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
    return path


def skill_in(folder, name="pdf"):
    saved(folder / "SKILL.md", f"---\nname: {name}\ndescription: Fills forms.\n---\nFill it in.\n")
    return folder


def scenarios_from(root, source, folder="scenarios"):
    pairs = load(root, inbox=True).pairs_in(folder)
    return [each for pair in pairs if pair.source == source for each in pair.scenarios]


def files_in(root):
    """Every file but the private ones, with its bytes."""
    paths = (
        each
        for each in root.rglob("*")
        if each.is_file() and not {".ladder", ".git"} & {*each.parts}
    )
    return {each.relative_to(root).as_posix(): each.read_bytes() for each in paths}


def user(content):
    return {"role": "user", "content": content}


def said(content):
    return {"role": "assistant", "content": content}


def called(tool, /, **args):
    """The assistant's call, and the tool's answer."""
    call = {"id": "c", "function": {"name": tool, "arguments": json.dumps(args)}}
    answer = {"role": "tool", "tool_call_id": "c", "content": "Here it is."}
    return [said(None) | {"tool_calls": [call]}, answer]
