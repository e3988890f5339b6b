"""Which files in a folder are references and predictions, and of what task."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from textgauge.analysis.counted import count
from textgauge.analysis.plan import make_plan
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask, scored_task
from textgauge.formats.load import load, load_side
from textgauge.formats.request import Reading, Request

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
_CANDIDATE = _words("new(?!s)|candidate|after", "新(?!闻)")
_OTHER = _words(
    "train|src|source|input|readme|license|requirement|textgauge|mapping|makefile", "训练|原文"
)
_NOT_DATA = re.compile(
    r"\.(md|toml|pyc?|ipynb|html|sqlite|ya?ml|lock|sh|png|pdf|bin|pt|safetensors|zip|xml)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Files:
    candidate: Path | None
    """None on day one, when there is just a reference."""
    baseline: Path | None = None
    references: Sequence[Path] = ()
    meta: Path | None = None
    others: Sequence[Path] = ()
    """Files beside these that were given no role."""

    def read(self, task: ScoredTask, prediction: Path | None = None) -> Examples:
        """Scores alone will do, since there may be no threshold yet."""
        if not (prediction := prediction or self.candidate):
            examples = load_side(task, self.references[0], "reference", Reading())
            return examples.with_columns(prediction=examples.reference)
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
    has_reference = bool(files.references)
    tasks = [name for name in _FITS if not (has_reference and name in {"ratings", "perplexity"})]
    for name in [task] if task else tasks:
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
        "these files fit no task",
        "Name it with --task, to see why not.",
        file=files.candidate or files.references[0],
    )


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith((".", "_", "~$"))]


def _is_test_set(path: Path) -> bool:
    return bool(_REFERENCE.search(path.name) or _TEST_SET.search(path.name))


def _data_files(folder: Path) -> list[Path]:
    """In order, with v2 before v10."""
    files = filter(Path.is_file, _entries(folder))
    found = [
        path for path in files if not (_NOT_DATA.search(path.name) or _OTHER.search(path.name))
    ]
    found.sort(key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(12), path.name))
    return found if len(found) <= MOST_FILES else []


def _guesses(folder: Path) -> Iterator[Files]:
    """Ways to give the files their roles, going by their names, the likeliest first."""
    found = _data_files(folder)

    def named(pattern: re.Pattern[str], among: Sequence[Path]) -> list[Path]:
        return [path for path in among if pattern.search(path.name)]

    def guess(candidate: Path | None, baseline: Path | None, references: Sequence[Path]) -> Files:
        others = [path for path in found if path not in {candidate, baseline, *references}]
        return Files(candidate=candidate, baseline=baseline, references=references, others=others)

    rest = [path for path in found if not _PREDICTION.search(path.name)]
    unmarked = [p for p in rest if not (_BASELINE.search(p.name) or _CANDIDATE.search(p.name))]
    references = named(_REFERENCE, rest) or named(_TEST_SET, unmarked)
    systems = [path for path in found if path not in references]
    if named(_PREDICTION, systems) or named(_CANDIDATE, systems):
        systems = [path for path in systems if path not in unmarked]
    old = named(_BASELINE, systems)
    new = named(_CANDIDATE, systems) or [path for path in systems if path not in old] or old
    for candidate in reversed(new[-2:]):
        baselines = [path for path in old or systems if path != candidate][-1:]
        for chosen in dict.fromkeys([tuple(references), *((one,) for one in references)]):
            yield from (guess(candidate, baseline, chosen) for baseline in [*baselines, None])
    for lone in [] if systems else references:
        # It may hold both sides, or there may be no model yet.
        yield from (guess(lone, None, ()), guess(None, None, [lone]))


def _with_meta(files: Files, examples: Examples) -> tuple[Files, Examples]:
    """Take up a spare table that has fields for these examples' ids."""
    if not files.candidate or "id" not in examples:
        return files, examples
    for spare in files.others:
        if spare.suffix != files.candidate.suffix and not _PREDICTION.search(spare.name):
            richer = replace(files, meta=spare, others=[p for p in files.others if p != spare])
            with suppress(InputError):
                read = richer.read(scored_task(examples.task))
                if read.fields.width > examples.fields.width:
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


def _can_be_scored(examples: Examples) -> bool:
    """Log-probabilities are checked only as they are counted, which raises if they are none."""
    count(make_plan(examples), examples)
    return True


_FITS: Mapping[ScoredTask, Callable[[Examples], bool]] = {
    "ner": lambda examples: _has_lists(examples.reference) or "text" in examples,
    # SQuAD's two keys, version and data, can be read as queries too.
    "ranking": lambda examples: _has_lists(examples.prediction) and "data" not in examples["id"],
    "classification": lambda examples: _repeat(examples.reference),
    "tagging": lambda examples: (
        len(examples) > 1 and _has_lists(examples.reference) and _repeat(examples.reference)
    ),
    "qa": _is_short,
    "generation": lambda _: True,
    "ratings": lambda examples: not _is_test_set(Path(examples.inputs[0].name)),
    "perplexity": _can_be_scored,
}
