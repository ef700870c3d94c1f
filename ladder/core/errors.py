"""The errors that users are meant to read. Each carries its exit code."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from attrs import frozen


class LadderError(Exception):
    """Bad usage, a bad suite or a bad set-up. The message names the cause and the remedy."""

    exit_code = 2


class Refused(LadderError):
    """A guard said no: drift, the reserve or the dry run."""

    exit_code = 4


class Invalid(ValueError):
    """One value is wrong. `found` is kept apart so that reserve text can be left out."""

    def __init__(self, message: str, found: object = None, at: Sequence[str | int] = ()) -> None:
        super().__init__(message)
        self.found = found
        self.at = tuple(at)


@frozen
class Mistake:
    file: str
    message: str
    line: int | None = None
    key: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.key, self.message) if part)


class SuiteError(LadderError):
    """Every mistake in a suite's files, reported together."""

    def __init__(self, mistakes: Sequence[Mistake]) -> None:
        self.mistakes = tuple(dict.fromkeys(mistakes))
        lines = "".join(f"\n  {mistake}" for mistake in self.mistakes)
        super().__init__(f"{counted(len(self.mistakes), 'mistake')} to fix:{lines}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def nearest(name: object, valid: Iterable[object]) -> str:
    """The remedy for an unknown name: the closest valid one, or else the choices."""
    names = [str(each) for each in valid]
    if close := get_close_matches(str(name).lower(), names, n=1):
        return f"did you mean '{close[0]}'?"
    if not names:
        return "there are none yet"
    return "choose from " + ", ".join(names[:25]) + (", ..." if len(names) > 25 else "")
