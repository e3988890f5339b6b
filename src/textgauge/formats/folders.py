"""A folder or a glob of shards, as its files."""

import glob
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from textgauge.core.errors import InputError, listing
from textgauge.formats.request import Request

_WILDCARD = re.compile(r"[*?\[]")
_DIGITS = re.compile(r"([0-9]+)")
_NOT_DATA = (".", "_", "~$", "README", "LICENSE")


def files_of(value: Any) -> list[Any]:
    """The shards in order, 2 before 10. Anything but a folder or a glob is its own only shard."""
    if not isinstance(value, str | os.PathLike) or not (given := os.fspath(value)):
        return [value]
    path = os.path.expanduser(given)  # noqa: PTH111 (Path's raises on "~name")
    if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a name that is too long)
        found = [file for file in Path(path).rglob("*") if _is_data(file.relative_to(path))]
    elif _WILDCARD.search(path) and not os.path.exists(path):  # noqa: PTH110
        names = glob.glob(path, recursive=True)  # noqa: PTH207 (the pattern may be absolute)
        found = [file for file in map(Path, names) if _is_data(Path(file.name))]
    else:
        return [value]
    files = sorted((file for file in found if file.is_file()), key=_natural)
    if not files:
        raise InputError("no file is found here", "Check the path.", file=given)
    if len(kinds := sorted(set(map(_kind, files)))) > 1:
        problem = f"the files are of several kinds: {listing(map(repr, kinds))}"
        raise InputError(
            problem, f"Choose the shards with a glob, like '*{kinds[-1]}'.", file=given
        )
    return files


def pair_files(request: Request) -> list[Request]:
    """A request for the first file of each input, one for the second, and so on."""
    files = _files_by_input(request)
    if not is_paired(request):
        counts = " and ".join(str(len(one)) for one in files)
        raise InputError(
            f"the inputs come in {counts} files",
            f"For {request.task}, split them into the same shards, or put each in one file.",
        )
    count = len(request.references)
    return [
        replace(request, prediction=first, references=rest[:count], meta=(*rest, None)[count])
        for first, *rest in zip(*files, strict=True)
    ]


def is_paired(request: Request) -> bool:
    return len(set(map(len, _files_by_input(request)))) == 1


def _files_by_input(request: Request) -> list[list[Any]]:
    meta = [] if request.meta is None else [request.meta]
    return list(map(files_of, (request.prediction, *request.references, *meta)))


def _is_data(path: Path) -> bool:
    return not any(part.startswith(_NOT_DATA) for part in path.parts)


def _kind(file: Path) -> str:
    return _DIGITS.sub("*", Path(file.name.lower().removesuffix(".gz")).suffix)


def _natural(file: Path) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(_DIGITS.split(str(file)))]
