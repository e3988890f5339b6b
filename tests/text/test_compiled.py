import subprocess
import sys

import numpy as np
import pytest

from textgauge.text import compiled

PROGRAM = """
import sys
import numpy as np
from textgauge.text.compiled import kernel

@kernel
def fill(out, value):
    for at in range(len(out)):
        out[at] = value

out = np.zeros(2, np.int32)
fill(out, 7)
print(out.tolist(), "numba" in sys.modules)
"""
STEP = 1


@compiled.inline
def stepped(value):
    return value + STEP


def add_step(out):
    out[0] = stepped(out[0])


def run_fresh(function):
    """As a new process would: with nothing loaded."""
    out = np.zeros(1, np.int64)
    compiled.kernel(function)(out)
    return out[0]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path / "textgauge"


def test_only_the_first_process_compiles_and_says_so(folder):
    first, second = (
        subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
        for _ in range(2)
    )
    assert (first.stdout, second.stdout) == ("[7, 7] True\n", "[7, 7] False\n")
    assert "compiling" in first.stderr
    assert not second.stderr


def test_processes_that_start_together_all_work_whatever_numba_is_told(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    command = [sys.executable, "-c", PROGRAM]
    together = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert all(process.communicate()[0].startswith(b"[7, 7]") for process in together)
    assert subprocess.check_output(command, text=True) == "[7, 7] False\n"


def test_a_damaged_or_outdated_file_is_not_run(folder, monkeypatch):
    assert run_fresh(add_step) == 1
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:200])
    assert run_fresh(add_step) == 1
    monkeypatch.setitem(globals(), "STEP", 2)
    assert run_fresh(add_step) == 2


def test_a_read_only_install_uses_the_users_cache(tmp_path, monkeypatch):
    # Permissions do not bind the superuser, but nobody can make a folder where a file is.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "compiled.py").touch()
    monkeypatch.setattr(compiled, "__file__", str(tmp_path / "compiled.py"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert run_fresh(add_step) == 1
    assert len(list((tmp_path / "cache" / "textgauge").iterdir())) == 1


def test_a_kernel_that_needs_numbas_runtime_is_refused(folder):
    def divide(out):
        if not out[0]:
            raise ZeroDivisionError

    with pytest.raises(TypeError, match="allocates or raises"):
        run_fresh(divide)
