import pytest
from small_tables import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
