"""What to say when a disk is full. An error from a write seldom names its file."""

import errno
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_FULL_BYTES = 1_000_000


def full_disk(error: BaseException, suite: Path | str = ".") -> str:
    """The place and the remedy, if this error is that of a full disk."""
    if not isinstance(error, OSError) or error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return ""
    place = error.filename
    if not place:
        with suppress(OSError):
            folders = (Path(suite).absolute(), Path(tempfile.gettempdir()))
            place = " and ".join(str(f) for f in folders if shutil.disk_usage(f).free < _FULL_BYTES)
    return f"{place or 'the output'}: {error.strerror}; free some space"
