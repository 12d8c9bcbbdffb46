import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from annotate import arrays
from annotate.arrays import read_archive, write_archive
from annotate.errors import SightwordsError

NUMBERS = np.arange(10.0)


def test_an_archive_with_any_byte_damaged_is_refused_or_gives_no_wrong_number():
    sound, read = write_archive("model", {}, {"numbers": NUMBERS}), []
    for place in range(len(sound)):
        for bits in (0x01, 0x40, 0xFF):
            damaged = bytearray(sound)
            damaged[place] ^= bits
            with suppress(SightwordsError):
                read += read_archive("model", bytes(damaged))[1].values()
    assert read and all(np.array_equal(each, NUMBERS) for each in read)


@pytest.mark.parametrize("name", ["header", "header.npy", "holiday.jpg"])
def test_a_zip_file_of_something_else_is_refused(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "no array")
    with pytest.raises(SightwordsError, match="not a Sightwords model"):
        read_archive("model", buffer.getvalue())


def test_a_small_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(arrays, "MAX_UNPACKED_BYTES", 2**20)
    data = write_archive("model", {}, {"zeros": np.zeros(2**21, np.uint8)})
    assert len(data) < 2**20
    with pytest.raises(SightwordsError, match="limit of 1 MiB"):
        read_archive("model", data)
