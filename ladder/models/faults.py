"""What a failed request means: its cause, and whether another try could help."""

import json
import re
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ladder.core.fields import Json
from ladder.core.text import brief, decode
from ladder.core.transcript import Cause, Unknown

LONGEST_WAIT = 600
"""A provider that asks for a longer wait, in seconds, stops the run instead."""

# Neither provider has a status of its own for these, so the error's body has to say.
_NO_BALANCE = re.compile(r"insufficient_quota|billing_(error|hard_limit)|credit balance")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|prompt is too long|request_too_large|too many tokens"
)
_FILTERED = re.compile(r"content[_ ](filter|policy|management)")
# Narrower, since a firewall's 403 may speak of its content filter too.
_FLAGGED = re.compile(
    r"requires moderation|flagged_input|prompt was flagged|_policy_violation|(bio|cyber)_policy"
)
_BUSY = (429, 503, 529)
_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "overloaded_error": 529,
    "server_is_overloaded": 503,
    "insufficient_quota": 402,
    "context_length_exceeded": 400,
    "invalid_prompt": 400,
    "data_residency_mismatch": 400,
}
_CONNECTION_ERRORS = {"ConnectionError", "APIConnectionError", "TransportError"}


class Transient(Unknown):
    """A fault that is worth retrying, after `wait` seconds if the provider said how long."""

    def __init__(self, cause: Cause, reason: str, wait: float | None = None) -> None:
        super().__init__(cause, reason)
        self.wait = wait


class Busy(Transient):
    """The provider has no room. Its limits are counted by the minute, so it is given as long."""


class Garbled(Transient):
    """A 200 that cannot be read. A model may have written it, at a cost that is not known."""


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _message(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        body = str(json.loads(body)["error"]["message"])
    return "an HTML page" if body.lstrip().startswith("<") else brief(body, 1000)


def cause_of_status(status: int | None) -> Cause:
    """What a failed request's HTTP status says by itself. None means that no answer came."""
    if status in (401, 402, 403):
        return "login"
    if status == 429:
        return "rate_limit"
    if status in (404, 405, 501):
        return "setup"
    if status is None or status in (408, 409) or status >= 500:
        return "transport"
    return "context" if status == 413 else "rejected"


def from_status(status: int, headers: Mapping[str, str], body: str, key_name: str) -> Unknown:
    """The fault with its remedy. The body and headers can name a cause that the status does not."""
    cause, said, text = cause_of_status(status), f"HTTP {status}: {_message(body)}", body.lower()
    if status in (400, 403) and _FLAGGED.search(text):
        return Unknown("filtered", f"the provider's moderation refused the request ({said})")
    if status == 402 or (status < 500 and _NO_BALANCE.search(text)):
        return Unknown("login", f"the account has no balance; add credit ({said})")
    if status < 500 and "api usage limit" in text:
        return Unknown("quota", f"the account's spending limit is reached ({said})")
    if cause == "login":
        return Unknown(cause, f"the API key was refused; check {key_name} ({said})")
    if cause in ("rate_limit", "transport"):
        wait = _retry_after(headers)
        if wait and wait > LONGEST_WAIT:
            return Unknown("quota", f"the provider asks for a wait of {wait / 60:.0f} min ({said})")
        return (Busy if status in _BUSY else Transient)(cause, said, wait)
    # ladder follows no redirect, so one means that base_url is wrong.
    if cause == "setup" or status < 400:
        return Unknown("setup", f"check the tier's model and base_url ({said})")
    if cause == "context" or _TOO_LONG.search(text):
        return Unknown("context", f"the conversation is too long for the model ({said})")
    return Unknown("filtered" if _FILTERED.search(text) else cause, said)


def from_exception(error: BaseException) -> Unknown | None:
    """The provider's fault, if any, behind an exception from the user's own SDK or client."""
    status = getattr(error, "status_code", None) or getattr(
        getattr(error, "response", None), "status_code", None
    )
    if isinstance(status, int) and status >= 400:
        return from_status(status, {}, str(error), "the function's key")
    if {kind.__name__ for kind in type(error).__mro__} & _CONNECTION_ERRORS:
        return Unknown("transport", f"{type(error).__name__}: {error}")
    return None


def parse_body(body: bytes) -> dict[str, Json]:
    """A 200's body. Proxies answer 200 with error pages too, and those are worth another try."""
    with suppress(ValueError):
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    kind = Transient if body.lstrip().startswith(b"<") else Garbled
    raise kind("transport", f"the server's answer is no completion: {_message(decode(body))}")


def from_answer(answer: Mapping[str, Json], key_name: str) -> Unknown | None:
    """The fault that a 200 reports, from a server that had accepted the request when it failed."""
    error: Json
    match answer:
        case {"error": error} if error:
            pass
        case {"choices": [{"error": error}, *_]} if error:
            pass
        case {"choices": [{"finish_reason": "error"}, *_]} | {"status": "failed" | "cancelled"}:
            error = "the model failed while it was answering"
        case _:
            return None
    error = error if isinstance(error, dict) else {"message": error}
    body, code = json.dumps({"error": error}), str(error.get("code") or error.get("type"))
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_CODE.get(code)
    if status or _FLAGGED.search(code) or _FILTERED.search(code):
        return from_status(status or 400, {}, body, key_name)
    return Transient("transport", f"the server's answer is no completion: {_message(body)}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def untrusted(error: BaseException, where: str) -> Unknown | None:
    """The fault, if the server's certificate was refused. No retry could mend that."""
    for each in _causes(error):
        if isinstance(each, ssl.SSLCertVerificationError) and hasattr(each, "verify_message"):
            remedy = "if a proxy or a private CA signs it, set SSL_CERT_FILE to that CA's PEM file"
            why = f"the certificate of {where} is not trusted ({each.verify_message})"
            return Unknown("setup", f"{why}; {remedy}")
    return None


def unreachable(error: BaseException, where: str, key: str = "base_url") -> Unknown | None:
    """The fault, if no connection was made, so that the request cannot have arrived."""
    import aiohttp

    for each in _causes(error):
        if isinstance(each, aiohttp.ClientHttpProxyError):
            why = f"the proxy answered HTTP {each.status}; check HTTPS_PROXY and NO_PROXY"
        elif isinstance(each, aiohttp.ClientProxyConnectionError):
            why = "the proxy does not answer; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        elif isinstance(each, aiohttp.ClientSSLError):
            why = "the TLS handshake failed; should the address start with http://?"
        elif isinstance(each, aiohttp.ClientConnectorError):
            why = f"is the server running, and is the tier's {key} right?"
            if isinstance(each.os_error, socket.gaierror):
                why = f"its name was not found; check the network and the tier's {key}"
        else:
            continue
        return Unknown("setup", f"cannot reach {where}; {why}")
    return None
