import pytest


@pytest.fixture
def sidecar(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write
