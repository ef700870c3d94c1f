from tests.support.clis import cli  # noqa: F401
