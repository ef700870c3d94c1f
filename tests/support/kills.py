"""Stop a command dead at each of its writes in turn, as kill -9 would."""

import contextlib
import itertools
import shutil
from pathlib import Path

import pytest

from tests.support.suites import ladder


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(number):
    """Die just before the file replacement or removal with this number, counted from 0."""
    writes = itertools.count()

    def mortal(real):
        def write(path, *args, **kwargs):
            if ".lock" not in path.name.removeprefix("ladder.lock") and next(writes) >= number:
                raise Killed
            return real(path, *args, **kwargs)

        return write

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        try:
            yield
        except* Killed:
            pass


def after_each_kill(root, *command):
    """A copy of the suite for each write at which the command is killed, then one unharmed."""
    for number in itertools.count():
        copy = shutil.copytree(root, root.with_name(f"killed-{number}"))
        done = None
        with killed_at(number):
            done = ladder("--suite", copy, *command)
        yield copy
        if done:
            assert done.code == 0, done.err
            return
