import pytest

import textgauge as tg


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """A test set with no version yet, in the folder ``set`` of an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tg.TestSet("set")
