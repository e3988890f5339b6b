"""People at work on the sheets that the annotation commands write."""

import json
from pathlib import Path

import polars as pl

import textgauge as tg
from textgauge.formats.request import Reading
from textgauge.formats.sheets import write_table
from textgauge.formats.tables import read_table


def rows_of(path):
    return read_table(path, "data", Reading()).frame


def fill(path, column, answer, *, then=lambda frame: frame):
    """Fill `column` with `answer` of each row, and save the sheet after `then` has been at it."""
    frame = rows_of(path)
    cells = pl.Series(column, list(map(answer, frame.to_dicts())), pl.String)
    write_table(then(frame.with_columns(cells)), path)
    return path


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def records(path):
    return list(map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()))


def guideline(*labels):
    return "".join(
        f'[[label]]\nname = "{name}"\ndefinition = "About {name}."\n'
        f'positive = ["{name} 1", "{name} 2", "{name} 3"]\nnegative = ["x", "y", "z"]\n'
        for name in labels
    )


def traffic(labels):
    """`labels` has each one's count, and the share of it that is right, as its text says."""
    rows = [
        (f"{label}{n}", f"{label} {n} is {'right' if n < count * share else 'wrong'}", label)
        for label, (count, share) in labels.items()
        for n in range(count)
    ]
    return pl.DataFrame(rows, ["id", "text", "prediction"], orient="row")


def truthfully(row):
    return row["text"].split()[-1]


def marked_spot_check(path, labels, **options):
    tg.spot_check("classification", traffic(labels), path, **options)
    return fill(path, "mark", truthfully)
