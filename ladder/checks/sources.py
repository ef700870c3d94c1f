"""The source text that the probes compare a reply with."""

from collections.abc import Iterator, Mapping, Sequence

from ladder.core.check import Evidence
from ladder.core.fields import Json
from ladder.core.text import decode
from ladder.core.transcript import Unknown


def flat_text(value: Json) -> str:
    """A record as a line for each value, so that JSON's commas and escapes hide no fact."""
    return value if isinstance(value, str) else "\n".join(_lines(value, ""))


def _lines(value: Json, label: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _lines(each, f"{key}: ")
    elif isinstance(value, list):
        for each in value:
            yield from _lines(each, label)
    elif value is not None:
        yield f"{label}{value}"


def source_text(evidence: Evidence, names: Sequence[str]) -> str:
    """The named evidence. By default, the prompt and the documents that came with it.

    Those are the starting files that the prompt names or, if it names none, that the agent read.
    """
    if names:
        return "\n\n".join(flat_text(evidence.get(name)) for name in names)
    prompt = evidence.get("prompt")
    files = evidence.workspace.base if evidence.workspace else {}
    paths = [path for path in files if _names(prompt, path)]
    read = dict.fromkeys(_read_paths(evidence))
    if read and not evidence.workspace:
        raise Unknown("missing_evidence", "the agent read files, and there is no workspace")
    texts = []
    for path in paths or [path for path in read if path in files]:
        if files[path].binary:
            raise Unknown("missing_evidence", f"{path} is not text; name its text with `source:`")
        texts.append(files[path].text)
    return "\n\n".join([prompt, *texts])


def looked_up(evidence: Evidence) -> str:
    """What else the agent was told: other files that it read, and what its tools returned."""
    files = evidence.workspace.base if evidence.workspace else {}
    read = [files[path].data for path in _read_paths(evidence) if path in files]
    # A read's output is left out, or its line numbers would make an invented number look sourced.
    returned = [
        step.text
        for step in evidence.transcript.steps
        if step.kind == "call" and all(action.kind == "run" for action in step.actions)
    ]
    return "\n\n".join([*(decode(data) for data in read), *returned])


def _read_paths(evidence: Evidence) -> Iterator[str]:
    for step in evidence.transcript.steps:
        reads = (each for each in step.actions if each.kind == "read")
        yield from (each.target for each in reads if not (each.missed or each.unsure))


def _names(prompt: str, path: str) -> bool:
    name = path.rpartition("/")[2]
    if name not in prompt:
        return False
    words = {word.strip("`'\"“”()[]<>,.:;?!@*").removeprefix("/") for word in prompt.split()}
    return path in words or ("." in name and name in words) or (" " in name and "." in name)
