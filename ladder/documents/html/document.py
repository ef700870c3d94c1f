"""Fill a template. Every value is escaped, and only the page's own style and script may run."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.diffs import diff_lines
from ladder.features.findings import percent
from ladder.features.graded.stored import named
from ladder.features.status import level_text
from ladder.features.terminal import sides_text


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _allowed(source: str) -> str:
    digest = base64.b64encode(hashlib.sha256(source.encode("utf-8")).digest()).decode("ascii")
    return f"'sha256-{digest}'" if source else "'none'"


def _visible(value: object) -> object:
    return clean(value) if type(value) is str else value


def _prose(sentence: str) -> Markup:
    """Our own sentences put commands between backticks."""
    parts = clean(sentence).split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(clean(sentence))
    code = Markup("<code>{}</code>")
    return Markup("").join(code.format(part) if at % 2 else part for at, part in enumerate(parts))


def fill(template: str, scripts: tuple[str, ...] = (), **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("ladder.documents.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "counted": counted,
        "listed": findings_text.names_text,
        "cost": terminal.cost,
        "diff_lines": diff_lines,
        "duration": terminal.duration,
        "percent": percent,
        "runs": named,
        "prose": _prose,
        "sides": sides_text,
        "status_text": level_text.status_text,
        "detail_text": level_text.detail_text,
    }
    style = _asset("page.css")
    script = Markup("\n").join(map(_asset, scripts))
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    page = environment.get_template(template)
    return page.render(values, style=style, script=script, policy=policy)
