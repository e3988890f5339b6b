"""What the report adds to scoring and comparing. Both sides are whole commands of ours."""

import json
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import polars as pl
from harness import Race, command

from textgauge.cli.commands.demo import EXAMPLE

ROWS = 100_000


def races(data: Path, scratch: Path) -> Iterator[Race]:
    def demo() -> int:
        with chdir(scratch):
            return command("textgauge", "demo").count("✗")

    def lights() -> int:
        return command(
            "textgauge", "report", EXAMPLE, "--no-history", "-o", scratch / "r.md"
        ).count("✗")

    yield Race(
        work="The demo",
        peer_name="its report without plots",
        ours=demo,
        peer=lights,
        remark=lambda: f"goal under 3 s; {_kilobytes(scratch / 'textgauge-report.html')}",
    )
    yield _race("topics", "classification", "macro_f1", "length", ROWS, scratch)
    yield _race("clauses", "ner", "micro_f1", "contract_type", ROWS, scratch)
    yield _race("summaries", "generation", "rougeL", "cause", ROWS, scratch)
    yield _race("topics", "classification", "macro_f1", "length", 10 * ROWS, scratch)


def _race(example: str, task: str, metric: str, by: str, rows: int, scratch: Path) -> Race:
    """One of the example's evaluations, repeated to this many rows."""
    folder = scratch / f"{example}-{rows}"
    folder.mkdir()
    gold, new, old = (
        _repeated(path, rows, folder) for path in sorted((EXAMPLE / example).iterdir())
    )
    (folder / "textgauge.toml").write_text(
        f'evaluation.it = {{ task = "{task}", reference = "{gold.name}", baseline = "{old.name}",'
        f' candidate = "{new.name}", by = "{by}" }}\n'
        f'target = [{{ evaluation = "it", metric = "{metric}", at_least = 0.99 }}]\n'
    )

    def report() -> float:
        printed = command("textgauge", "report", folder, "-o", folder / "report.html", "--json")
        return json.loads(printed)["targets"][0]["difference"]["value"]

    def compare() -> float:
        options = ["-r", gold, "-m", metric, "--by", by, "--json"]
        printed = command("textgauge", "compare", task, old, new, *options)
        return json.loads(printed)["comparisons"][0]["differences"][metric]["value"]

    goal = "at most 3 s more" if rows == ROWS else "under 1 MB"
    return Race(
        work=f"Report on {rows:,} examples, {task}",
        peer_name="textgauge compare",
        ours=report,
        peer=compare,
        remark=lambda: f"goal {goal}; {_kilobytes(folder / 'report.html')}",
    )


def _repeated(path: Path, rows: int, folder: Path) -> Path:
    copy = folder / path.name
    if path.suffix == ".csv":
        frame = pl.read_csv(path, infer_schema=False)
        frame.select(pl.all().gather(pl.int_range(rows) % pl.len())).with_columns(
            id=pl.int_range(rows)
        ).write_csv(copy)
    else:
        records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        lines = (
            json.dumps(records[row % len(records)] | {"id": row}, ensure_ascii=False)
            for row in range(rows)
        )
        copy.write_text("\n".join(lines), "utf-8")
    return copy


def _kilobytes(page: Path) -> str:
    return f"the page is {page.stat().st_size / 1000:,.0f} kB"
