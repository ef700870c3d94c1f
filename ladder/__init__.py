"""Does an agent do a thing when it should, hold back when it should not, and still after tuning?

Names are imported on first use, so that the command and the pytest plugin start quickly.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ladder.exports import *  # noqa: F403


def __getattr__(name: str) -> object:
    # `from ladder import api` asks here first, and must not import everything to hear no.
    from importlib.util import find_spec

    if (name.startswith("_") and name != "__all__") or find_spec(f"ladder.{name}"):
        raise AttributeError(f"module 'ladder' has no attribute '{name}'")
    exports = import_module("ladder.exports")
    if name != "__all__" and name not in exports.__all__:
        raise AttributeError(f"module 'ladder' has no attribute '{name}'")
    return getattr(exports, name)


def __dir__() -> list[str]:
    return list(import_module("ladder.exports").__all__)
