"""Does an agent do a thing when it should, hold back when it should not, and still after tuning?

Names are imported on first use, so that the command and the pytest plugin start quickly.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ladder.api import *  # noqa: F403
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        from importlib.util import find_spec

        # `from ladder import cli` asks here first, and must not import everything to hear no.
        if name == "__all__" or not (name.startswith("_") or find_spec(f"ladder.{name}")):
            api = import_module("ladder.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'ladder' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return list(import_module("ladder.api").__all__)
