import pytest

from nmlzip.models.options import LM_VARIABLE
from tests.lm import tiny


@pytest.fixture(autouse=True, scope="session")
def tiny_language_model():
    """No test downloads a model."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LM_VARIABLE, str(tiny.folder()))
        yield
