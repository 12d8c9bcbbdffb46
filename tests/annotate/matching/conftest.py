import pytest

from annotate.codebook import shipped_codebook
from annotate.matching.keypoints import KeypointWords


@pytest.fixture(scope="session")
def describer():
    return KeypointWords(shipped_codebook("keypoints"))
