import pytest

from support.services import feishu, kafka  # noqa: F401
from textgauge.monitor import sources
from textgauge.monitor.channels import base


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(base, "FIRST_WAIT", 0.01)
    monkeypatch.setattr(base, "LONGEST_WAIT", 0.2)
    monkeypatch.setattr(sources, "POLL_SECONDS", 0.05)
