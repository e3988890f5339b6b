"""Reading: beside Polars alone, at ten times the usual size, and past the size of memory."""

import gzip
import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import Race, command, peak_megabytes

import textgauge as tg

USUAL_ROWS = 20_000
LARGE_ROWS = {"classification": 20_000_000, "generation": 2_000_000}
SHARDS = 20
METRICS = {"classification": "accuracy", "generation": "bleu", "qa": "token_f1", "ratings": "mean"}
READERS = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}

Writer = Callable[[pl.DataFrame, Path], object]


def races(data: Path, scratch: Path) -> Iterator[Race]:
    for task, rows in (("classification", 1_000_000), ("generation", 100_000)):
        for kind in READERS:
            yield _beside_polars(task, rows, scratch / f"{task}.{kind}")
    for name, (task, write) in LAYOUTS.items():
        yield _ten_times(name, task, write, scratch)
    for task in LARGE_ROWS:
        for kind in ("parquet", "jsonl"):
            for layout in ("one file", "shards", "by row", "by id", "by id, shuffled"):
                yield _large(task, kind, layout, scratch)


@cache
def _examples(task: str, rows: int) -> pl.DataFrame:
    """The same 10,000 examples over and over under new ids, so that every size scores alike."""
    random, size = np.random.default_rng(0), 10_000
    words = 1 if task == "classification" else 4 if task == "qa" else 25
    vocabulary = pl.Series([f"w{n}" for n in range(20 if task == "classification" else 5000)])
    right, guess = random.integers(len(vocabulary), size=(2, size * words))
    sides = {
        "reference": right,
        "prediction": np.where(random.random(len(right)) < 0.8, right, guess),
    }
    frame = pl.DataFrame(
        {
            name: vocabulary[codes].reshape((size, words)).arr.join(" ")
            for name, codes in sides.items()
        }
    )
    frame = frame.with_columns(region=pl.Series(random.choice(list("NESW"), size)))
    return pl.concat([frame] * (rows // size)).select(
        pl.format("r{}", pl.row_index()).alias("id"), pl.all()
    )


def _save(frame: pl.DataFrame, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    getattr(frame, f"write_{path.suffix[1:].replace('jsonl', 'ndjson')}")(path)


def _score(task: str, *arguments: object) -> float:
    printed = command("textgauge", "score", task, *arguments, "-m", METRICS[task], "--json")
    return json.loads(printed)["scores"][METRICS[task]]["value"]


def _beside_polars(task: str, rows: int, path: Path) -> Race:
    def value(**source: object) -> float:
        return tg.score(task, metrics=METRICS[task], **source)[METRICS[task]].value

    @cache
    def file() -> Path:
        _save(_examples(task, rows), path)
        return path

    return Race(
        work=f"{task.capitalize()}, {rows:,} rows of {path.suffix[1:]}",
        peer_name="Polars, then scoring from memory",
        ours=lambda: value(prediction=file()),
        peer=lambda: value(data=READERS[path.suffix[1:]](file())),
        goal=round(1 / 1.5, 2),
    )


def _ten_times(name: str, task: str, write: Writer, scratch: Path) -> Race:
    @cache
    def arguments(rows: int) -> list[object]:
        frame, path = _examples(task, rows), scratch / f"{rows}-{name}"
        side = write(frame, path)
        if side is None or task == "ratings":
            return [path]
        other = "reference" if side == "prediction" else "prediction"
        _save(frame.select("id", other), beside := path.with_name(f"{path.name}.parquet"))
        return [path, "-r", beside] if side == "prediction" else [beside, "-r", path]

    return Race(
        work=f"Reading {name}, {10 * USUAL_ROWS:,} examples, whole command",
        peer_name="a tenth of the file",
        ours=lambda: _score(task, *arguments(10 * USUAL_ROWS)),
        peer=lambda: _score(task, *arguments(USUAL_ROWS)),
        goal=0.1,
    )


def _large(task: str, kind: str, layout: str, scratch: Path) -> Race:
    @cache
    def arguments() -> list[object]:
        frame, out, gold = (
            _examples(task, LARGE_ROWS[task]),
            scratch / f"out.{kind}",
            scratch / f"gold.{kind}",
        )
        if layout == "shards":
            for number, shard in enumerate(frame.iter_slices(len(frame) // SHARDS)):
                _save(shard, scratch / "shards" / f"{number}.{kind}")
            return [scratch / "shards" / f"*.{kind}", "--by", "region"]
        if layout == "one file":
            _save(frame, out)
            return [out, "--by", "region"]
        answers = frame.select("prediction" if layout == "by row" else ["id", "prediction"])
        _save(answers.sample(fraction=1, shuffle="shuffled" in layout, seed=0), out)
        _save(frame.drop("prediction"), gold)
        return [out, "-r", gold, "--by", "region"]

    def peak() -> str:
        megabytes = peak_megabytes("textgauge", "score", task, *arguments())
        return f"{megabytes:.0f} MB{'' if megabytes < 1000 else ', **over 1 GB**'}"

    @cache
    def small() -> Path:
        _save(_examples(task, LARGE_ROWS[task] // 100), path := scratch / f"small.{kind}")
        return path

    return Race(
        work=f"Streaming {LARGE_ROWS[task]:,} rows of {task}, {kind}, {layout}",
        peer_name="a hundredth of it, in one file",
        ours=lambda: _score(task, *arguments()),
        peer=lambda: _score(task, small(), "--by", "region"),
        goal=0.01,
        remark=peak,
    )


# Each writer returns the side that its file holds, or None for both.
def _spreadsheet_csv(frame: pl.DataFrame, path: Path) -> None:
    frame = frame.rename({"id": "编号", "reference": "参考", "prediction": "预测"})
    path.write_bytes(f"三月结果\n\n{frame.write_csv(separator=';')}".encode("gb18030"))


def _gzip(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.write_csv(separator="\t").encode(), 1))


def _workbook(frame: pl.DataFrame, path: Path) -> None:
    frame.write_excel(path)


def _lines(frame: pl.DataFrame, path: Path) -> str:
    frame.select("prediction").write_csv(path, include_header=False)
    return "prediction"


def _array(frame: pl.DataFrame, path: Path) -> str:
    np.save(path, frame["prediction"].to_numpy().astype(str))
    return "prediction"


def _ratings(frame: pl.DataFrame, path: Path) -> None:
    frame.select("id", score=pl.format("{}分", pl.col("reference").str.len_chars() % 5)).write_csv(
        path
    )


def _records(
    side: str | None, record: Callable[..., object], frame: pl.DataFrame, path: Path
) -> str | None:
    texts = [json.dumps(record(*row)) for row in frame.iter_rows()]
    path.write_text(f"[{','.join(texts)}]" if path.suffix == ".json" else "\n".join(texts))
    return side


def _doccano(name: str, reference: str, prediction: str, region: str) -> object:
    return {
        "id": name,
        "text": name,
        "annotations": [{"label": reference, "user": 1}],
        "meta": {"region": region},
    }


def _label_studio(name: str, reference: str, prediction: str, region: str) -> object:
    people, model = (
        [{"result": [{"type": "choices", "from_name": "topic", "value": {"choices": [label]}}]}]
        for label in (reference, prediction)
    )
    return {"id": name, "data": {"region": region}, "annotations": people, "predictions": model}


def _pipeline(name: str, reference: str, prediction: str, region: str) -> object:
    return [{"label": prediction, "score": 0.9}]


def _batch(name: str, reference: str, prediction: str, region: str) -> object:
    choice = {"finish_reason": "stop", "message": {"content": f"<think>\n</think>\n{prediction}"}}
    return {"custom_id": name, "response": {"status_code": 200, "body": {"choices": [choice]}}}


def _squad(name: str, reference: str, prediction: str, region: str) -> object:
    question = {"id": name, "question": "?", "answers": [{"text": reference, "answer_start": 0}]}
    return {"title": region, "paragraphs": [{"context": reference, "qas": [question]}]}


LAYOUTS: dict[str, tuple[str, Writer]] = {
    "labels.csv": ("classification", _save),
    "texts.jsonl": ("generation", _save),
    "labels.json": ("classification", _save),
    "texts.parquet": ("generation", _save),
    "gb18030.csv": ("classification", _spreadsheet_csv),
    "texts.tsv.gz": ("generation", _gzip),
    "labels.xlsx": ("classification", _workbook),
    "texts.txt": ("generation", _lines),
    "labels.npy": ("classification", _array),
    "ratings.csv": ("ratings", _ratings),
    "doccano.jsonl": ("classification", partial(_records, "reference", _doccano)),
    "label-studio.json": ("classification", partial(_records, None, _label_studio)),
    "pipeline.jsonl": ("classification", partial(_records, "prediction", _pipeline)),
    "batch.jsonl": ("generation", partial(_records, "prediction", _batch)),
    "squad.json": ("qa", partial(_records, "reference", _squad)),
}
