import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from textgauge.cli import run

pytest.register_assert_rewrite("support")


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, after writing `files` there."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, files=None):
        for name, content in (files or {}).items():
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status = run([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return call
