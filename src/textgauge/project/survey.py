"""Which files in a folder are references and predictions, and of what task."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask, scored_task
from textgauge.formats.load import load
from textgauge.formats.request import Request

MOST_FILES = 40
"""A folder with more holds shards or a corpus, not one evaluation."""


def _words(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({english})s?(?![a-z])|{chinese}", re.IGNORECASE)


_PREDICTION = _words("pred|prediction|predicted|hyp|output|result|run|sys", "预测|输出|结果")
_REFERENCE = _words(
    "gold|ref|reference|truth|true|qrel|annotated|expected", "参考|标准|真实|金标|标注"
)
_TEST_SET = _words("label|answer|test|dev|eval|target", "答案|标签|测试")
_BASELINE = _words("old|base|baseline|before|prod|production|bm25", "旧|基线|线上")
_CANDIDATE = _words("new|candidate|after", "新")
_OTHER = _words(
    "train|src|source|input|readme|license|requirement|textgauge|mapping|makefile", "训练|原文"
)
_NOT_DATA = {
    ".md",
    ".toml",
    ".py",
    ".pyc",
    ".ipynb",
    ".html",
    ".sqlite",
    ".yml",
    ".yaml",
    ".lock",
    ".sh",
    ".png",
    ".pdf",
    ".bin",
    ".pt",
    ".safetensors",
    ".zip",
    ".xml",
}


@dataclass(frozen=True, kw_only=True)
class Files:
    candidate: Path
    baseline: Path | None = None
    references: Sequence[Path] = ()
    meta: Path | None = None
    others: Sequence[Path] = ()
    """Files beside these that were given no role."""

    def read(self, task: ScoredTask, prediction: Path | None = None) -> Examples:
        """Scores alone will do, since there may be no threshold yet."""
        prediction = prediction or self.candidate
        request = Request(
            task=task, prediction=prediction, references=self.references, meta=self.meta
        )
        with suppress(InputError):
            return load(request)
        return load(replace(request, labels_needed=False))


def survey(folder: Path, task: ScoredTask | None) -> Iterator[tuple[Files, Examples]]:
    """An evaluation for the folder itself, and for each folder in it, that seems to hold one."""
    for place in [folder, *sorted(filter(Path.is_dir, _entries(folder)))]:
        for files in _guesses(place):
            with suppress(InputError):
                yield _with_meta(files, understand(files, task))
                break


def understand(files: Files, task: ScoredTask | None) -> Examples:
    """The candidate's examples, under the given task or else the first that fits."""
    for name in [task] if task else _FITS:
        try:
            examples = files.read(name)
            if task or _FITS[name](examples):
                if files.baseline:
                    files.read(name, files.baseline)
                return examples
        except InputError:
            if task:
                raise
    raise InputError(
        "these files fit no task", "Name it with --task, to see why not.", file=files.candidate
    )


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith((".", "_", "~$"))]


def _guesses(folder: Path) -> Iterator[Files]:
    """Ways to give the files their roles, going by their names, the likeliest first."""
    found = sorted(
        (
            p
            for p in _entries(folder)
            if p.is_file() and p.suffix.lower() not in _NOT_DATA and not _OTHER.search(p.name)
        ),
        key=lambda path: [
            part.zfill(12) if part.isdecimal() else part for part in re.split("([0-9]+)", path.name)
        ],
    )
    if len(found) > MOST_FILES:
        return

    def named(*patterns: re.Pattern[str]) -> list[Path]:
        return [path for path in found if any(pattern.search(path.name) for pattern in patterns)]

    systems = named(_PREDICTION, _BASELINE, _CANDIDATE)
    references = [path for path in named(_REFERENCE) or named(_TEST_SET) if path not in systems]
    if not named(_PREDICTION, _CANDIDATE):
        systems = [path for path in found if path not in references]
    if not systems:
        # A lone test.csv may hold both sides.
        systems, references = references, []
    old = [path for path in systems if path in named(_BASELINE)]
    new = [path for path in systems if path in named(_CANDIDATE)]
    for candidate in reversed((new or [path for path in systems if path not in old] or old)[-2:]):
        baselines = [path for path in old or systems if path != candidate][-1:]
        for chosen in dict.fromkeys([tuple(references), *((one,) for one in references)]):
            for baseline in [*baselines, None]:
                others = [path for path in found if path not in {candidate, baseline, *chosen}]
                yield Files(
                    candidate=candidate, baseline=baseline, references=chosen, others=others
                )


def _with_meta(files: Files, examples: Examples) -> tuple[Files, Examples]:
    """Take up a spare table that has fields for these examples' ids."""
    for spare in files.others:
        if (
            "id" in examples
            and not _PREDICTION.search(spare.name)
            and spare.suffix != files.candidate.suffix
        ):
            with suppress(InputError):
                richer = replace(files, meta=spare, others=[p for p in files.others if p != spare])
                if (
                    read := richer.read(scored_task(examples.task))
                ).fields.width > examples.fields.width:
                    return richer, read
    return files, examples


def _repeat(values: pl.Series) -> bool:
    """Whether these are labels rather than texts."""
    values = values.explode(empty_as_null=False) if values.dtype == pl.List else values
    return values.n_unique() <= max(len(values) / 3, min(len(values) - 1, 10))


def _has_lists(column: pl.Series) -> bool:
    return bool((column.list.len() > 1).any())


def _is_short(examples: Examples) -> bool:
    lengths = examples.reference.list.first().str.len_bytes().fill_null(0)
    return bool((lengths <= 36).sum() > 0.6 * len(lengths))


_FITS: Mapping[ScoredTask, Callable[[Examples], bool]] = {
    "ner": lambda examples: _has_lists(examples.reference) or "text" in examples,
    "ranking": lambda examples: _has_lists(examples.prediction),
    "classification": lambda examples: _repeat(examples.reference),
    "tagging": lambda examples: (
        len(examples) > 1 and _has_lists(examples.reference) and _repeat(examples.reference)
    ),
    "qa": _is_short,
    "generation": lambda _: True,
    "ratings": lambda _: True,
    "perplexity": lambda examples: examples.prediction.dtype == pl.List,
}
