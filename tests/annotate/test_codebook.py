import pickle

import numpy as np
import pytest

from annotate.codebook import Codebook, naming, read_codebooks, shipped_codebook, write_codebooks
from annotate.errors import SightwordsError
from annotate.siglip.models import DEFAULT_MODEL, SIGLIP_1, SIGLIP_2

WORDS = {"centroids": np.eye(4, dtype=np.float16)}


def test_a_codebook_keeps_its_model_in_a_file_and_in_a_worker():
    codebook = Codebook("full", WORDS | naming(SIGLIP_2))
    assert read_codebooks(write_codebooks([codebook]))["full"].model is SIGLIP_2
    assert pickle.loads(pickle.dumps(codebook.model)) is SIGLIP_2


def test_a_codebook_that_names_no_model_is_of_the_first_release():
    unnamed = Codebook("full", WORDS)
    assert unnamed.model is SIGLIP_1
    assert unnamed.key != Codebook("full", WORDS | naming(SIGLIP_2)).key
    assert Codebook("sift", WORDS).model is None


def test_the_shipped_codebook_is_of_the_default_model():
    assert shipped_codebook("full").model is DEFAULT_MODEL


def test_an_unknown_model_asks_for_an_upgrade():
    with pytest.raises(SightwordsError, match="newer Sightwords"):
        assert Codebook("full", WORDS | {"model": np.frombuffer(b"siglip9", np.uint8)}).model
