"""Why Gemini CLI gave no whole reply. Its own output calls most such ends a success."""

import re

from ladder.agents.gemini.login import REMEDY
from ladder.agents.streams import Row
from ladder.core.text import brief
from ladder.core.transcript import Cause, Ending
from ladder.models.faults import from_status

NO_LOGIN, OUT_OF_TURNS = 41, 53
"""Two of its exit statuses."""
_FILTERS = re.compile("SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE")
_SAID: dict[str, tuple[Cause, str]] = {
    "API key (not valid|expired)|API_KEY_INVALID|invalid_grant|default credentials": (
        "login",
        f"; {REMEDY}",
    ),
    "exhausted your (daily quota|capacity)|quota will reset|limit: 0": ("quota", ""),
    "exceeds the maximum number of tokens": ("context", ""),
    "location is not supported|FAILED_PRECONDITION": ("setup", ""),
}
_CODE = re.compile(r'\b(?:code|status)\\*"?: ?([45]\d\d)\b')
_NO_ANSWER = re.compile(r"(?i)fetch failed|terminated|timed? ?out|incomplete json|socket|ECONN")


def of_response(chunks: list[Row]) -> Ending | None:
    """From the pieces of one streamed reply."""
    candidates = [each for chunk in chunks for each in chunk.get("candidates") or ()]
    reason = next((c["finishReason"] for c in reversed(candidates) if c.get("finishReason")), "")
    if reason == "STOP":
        return None
    if not candidates and any(chunk.get("usageMetadata") for chunk in chunks):
        return Ending("filtered", "the provider counted the prompt, and gave no reply to it")
    if not reason:
        return Ending("transport", "the reply was broken off")
    return Ending("filtered" if _FILTERS.search(reason) else "cut", f"the reply ended in {reason}")


def _parts(chunks: list[Row]) -> list[Row]:
    contents = (c.get("content") or {} for chunk in chunks for c in chunk.get("candidates") or ())
    return [part for each in contents for part in each.get("parts") or ()]


def has_call(chunks: list[Row]) -> bool:
    return any("functionCall" in part for part in _parts(chunks))


def has_text(chunks: list[Row]) -> bool:
    return any(part.get("text", "").strip() and not part.get("thought") for part in _parts(chunks))


def of_error(message: str, status: int, complaint: str = "") -> Ending:
    """It mostly exits with the HTTP status, of which the system keeps the lowest byte."""
    said = f"Gemini CLI said: {brief(message, 500)}"
    for words, (cause, remedy) in _SAID.items():
        if re.search(words, message):
            return Ending(cause, said + remedy)
    code = _CODE.search(message) or _CODE.search(complaint)
    http = status + 256 if status + 256 >= 400 else int(code[1]) if code else None
    if http:
        fault = from_status(http, {}, message, "Gemini CLI's login")
        return Ending(fault.cause, str(fault))
    return Ending("transport" if _NO_ANSWER.search(message) else "crash", said)
