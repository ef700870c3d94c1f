"""A server's address, apart from any credential that is written in it."""

import re
from urllib.parse import unquote

OPENAI = "https://api.openai.com/v1"
ANTHROPIC = "https://api.anthropic.com"
_LOGIN = re.compile(r"^(\w+://)?(.*)@")


def public(url: str) -> str:
    """The address with no user, password or query, so that it can be printed and compared."""
    return re.split(r"[?#]", _LOGIN.sub(r"\1", url.strip()))[0].rstrip("/")


def credentials(url: str) -> tuple[str, ...]:
    """The password, or a user's name that stands alone and so is a token; and a query's keys."""
    login = _LOGIN.match(url.strip())
    user, _, password = (login[2] if login else "").partition(":")
    found = [password or user, *re.findall(r"(?i)[?&][\w-]*(?:key|token|secret|sig)=([^&#]+)", url)]
    return tuple({form for each in found if each for form in (each, unquote(each))})
