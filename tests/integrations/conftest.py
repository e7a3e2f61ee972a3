from tests.toy_model import toy  # noqa: F401
