"""The errors that users are meant to read. Each carries its exit code."""

from collections.abc import Sequence

from attrs import frozen

from ladder.core.text import counted, nearest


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


def check_above_zero(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise LadderError(f"{name} must be above 0")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise LadderError(f"{name} cannot be {value!r}; {nearest(value, choices)}")
