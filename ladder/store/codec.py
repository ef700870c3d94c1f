"""Records to and from the JSON in the database."""

import json
from functools import cache
from typing import TypeVar

from cattrs.gen import make_dict_unstructure_fn, override
from cattrs.preconf.json import make_converter

from ladder.core.results import Fingerprint
from ladder.core.text import well_formed
from ladder.core.verdict import Outcome, Verdict

T = TypeVar("T")

_converter = make_converter(omit_if_default=True, detailed_validation=False)
_converter.register_unstructure_hook(
    Verdict,
    make_dict_unstructure_fn(
        Verdict,
        _converter,
        _cattrs_omit_if_default=True,
        at=override(omit=True),
        tried_at=override(omit=True),
    ),
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def dumps(record: object) -> str:
    return well_formed(_encode(_converter.unstructure(record)))


def loads(text: str, kind: type[T]) -> T:
    return _converter.structure(json.loads(text), kind)


@cache
def fingerprint(text: str) -> Fingerprint:
    """Cached, since each run of a suite has one for each level and most repeat."""
    return loads(text, Fingerprint)


@cache
def criteria(text: str | None) -> tuple[tuple[str, Outcome], ...]:
    return tuple(json.loads(text or "{}").items())
