"""A server's address, apart from any credential that is written in it."""

import re
from urllib.parse import parse_qs, unquote

OPENAI = "https://api.openai.com/v1"
ANTHROPIC = "https://api.anthropic.com"
_LOGIN = re.compile(r"^(\w+://)?(.*)@")


def public(url: str) -> str:
    """The address with no user, password or query, so that it can be printed and compared."""
    return re.split(r"[?#]", _LOGIN.sub(r"\1", url.strip()))[0].rstrip("/")


def joined(base: str, path: str) -> str:
    """The address of one API. The query stays last, and `base` may already end in the path."""
    start, mark, query = base.strip().partition("#")[0].partition("?")
    return start.rstrip("/").removesuffix(path) + path + mark + query


def has_api_version(url: str) -> bool:
    """Whether it is written as Azure's addresses are."""
    return "api-version" in parse_qs(url.partition("?")[2])


def credentials(url: str) -> tuple[str, ...]:
    """The password, or a user's name that stands alone and so is a token; and a query's keys."""
    login = _LOGIN.match(url.strip())
    user, _, password = (login[2] if login else "").partition(":")
    found = [password or user, *re.findall(r"(?i)[?&][\w-]*(?:key|token|secret|sig)=([^&#]+)", url)]
    return tuple({form for each in found if each for form in (each, unquote(each))})
