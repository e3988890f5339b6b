import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from support.reading import read, request, write
from textgauge.core.errors import InputError
from textgauge.core.notes import sum_notes
from textgauge.formats.batches import batches, shards
from textgauge.formats.load import load

SIZE = 1000
COUNT = 600
RANDOM = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "id": [f"r{at}" for at in range(COUNT)],
        "reference": sorted(RANDOM.choice(["neg", "pos"], COUNT)),
        "prediction": RANDOM.choice(["neg", "pos", ""], COUNT),
        "score": RANDOM.random(COUNT),
        "note": RANDOM.choice(["plain", 'two\n"lines"'], COUNT),
    }
)
GOLD, OUT = FRAME.select("id", "reference", "note"), FRAME.select("id", "prediction")
WRITERS = {"csv": "write_csv", "jsonl": "write_ndjson", "parquet": "write_parquet"}


def save(frame, name):
    Path(name).parent.mkdir(exist_ok=True)
    getattr(frame, WRITERS[name.rpartition(".")[2]])(name)
    return name


def save_shards(frame, folder, rows, kind="jsonl"):
    for at, part in enumerate(frame.iter_slices(rows)):
        save(part, f"{folder}/part-{at}.{kind}")
    write(f"{folder}/_SUCCESS", "")
    return folder


def rows_of(parts):
    frames = (part.frame.drop("line", strict=False).hstack(part.fields) for part in parts)
    return sorted(str(sorted(row.items())) for frame in frames for row in frame.to_dicts())


def counts_of(parts):
    notes = sum_notes(note for part in parts for note in part.notes)
    return {note.en: note.values.get("count") for note in notes}


def assert_streams_as_it_loads(asked):
    parts, whole = list(batches(asked, SIZE)), load(asked)
    assert len(parts) > 1
    assert rows_of(parts) == rows_of([whole])
    assert counts_of(parts) == counts_of([whole])
    assert {part.inputs == whole.inputs for part in parts} == {True}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("task", ["classification", "generation"])
def test_one_file(kind, task):
    assert_streams_as_it_loads(request(task, save(FRAME, f"a.{kind}")))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_join_by_id_in_any_order_with_fields_by_row(kind):
    extra = pl.DataFrame({"id": ["stray"], "prediction": ["pos"]})
    save(pl.concat([OUT.sample(COUNT - 9, shuffle=True, seed=0), extra]), f"out.{kind}")
    meta = save(FRAME.select(doc="id", n=1), "meta.csv")
    asked = request("classification", f"out.{kind}", save(GOLD, f"gold.{kind}"), meta=meta)
    assert_streams_as_it_loads(asked)


@pytest.mark.parametrize(
    "out",
    [
        OUT,
        OUT.head(300),
        OUT.filter(pl.col("id") != "r400"),
        OUT.vstack(OUT[:1].with_columns(id=pl.lit("x"))),
    ],
)
def test_ids_that_start_in_step(out):
    asked = request("classification", save(out, "out.csv"), save(GOLD, "gold.csv"))
    assert_streams_as_it_loads(asked)
    assert next(batches(asked, SIZE))["id"][0] == "r0"


def test_a_join_by_row_across_unlike_shards():
    write("out.txt", "".join(f"{label}\n" for label in FRAME["prediction"]))
    assert_streams_as_it_loads(request("classification", "out.txt", save_shards(GOLD, "gold", 50)))
    assert read("classification", "out.txt", "gold/*.jsonl")["id"].equals(FRAME["id"])


def test_scores_are_decided_by_the_labels_of_the_whole_reference():
    folder = save_shards(FRAME.drop("prediction").reverse(), "all", 100)
    asked = request("classification", folder, threshold=0.5, positive_label="pos")
    assert_streams_as_it_loads(asked)
    pieces = [load(pickle.loads(pickle.dumps(piece))) for piece in shards(asked)]
    assert len(pieces) == 6
    assert rows_of(pieces) == rows_of([load(asked)])


def test_a_stream_skips_the_texts_that_nobody_asked_for():
    asked = request(
        "generation", save(FRAME.with_columns(trace="id"), "a.parquet"), fields=["note"]
    )
    assert next(batches(asked, SIZE)).fields.columns == ["score", "note"]
    assert "trace" in load(asked).fields


def test_a_small_file_is_one_batch():
    asked = request("classification", save(OUT.reverse(), "out.csv"), save(GOLD, "gold.csv"))
    (only,), whole = batches(asked, 4 * SIZE), load(asked)
    assert only.frame.equals(whole.frame)
    assert (only.inputs, only.notes) == (whole.inputs, whole.notes)


@pytest.mark.parametrize(
    ("out", "gold", "message"),
    [
        (OUT.drop("id").head(400).with_columns(n=1), GOLD, "has 400 rows, but gold.csv has 600"),
        (OUT.drop("id").with_columns(n=1), GOLD.head(400), "has 600 rows, but gold.csv has 400"),
        (pl.concat([OUT, OUT.head(1)]), GOLD, "line 602: the id 'r0' already stands on line 2"),
        (pl.concat([FRAME, FRAME.head(1)]), None, "the id 'r0' already stands on line 2"),
        (OUT.with_columns(prediction=pl.lit("x")), GOLD, "no label in common"),
        (OUT.with_columns(id="x" + pl.col("id")), GOLD, "no id in common"),
    ],
)
def test_faults_of_the_whole_are_found(out, gold, message):
    references = [] if gold is None else [save(gold, "gold.csv")]
    with pytest.raises(InputError, match=message):
        list(batches(request("classification", save(out, "out.csv"), *references), SIZE))


def test_shards_that_are_split_differently_are_never_scored_apart():
    gold = save_shards(GOLD, "gold", 300)
    assert len(shards(request("classification", save_shards(OUT, "three", 200), gold))) == 1
    first, _ = shards(request("classification", save_shards(OUT.reverse(), "two", 300), gold))
    with pytest.raises(InputError, match=r"Split the reference and the predictions alike"):
        load(first)


def test_a_folder_of_mixed_or_unlike_files_is_refused():
    save(FRAME, "all/a.csv")
    save(FRAME.drop("id"), "all/b.csv")
    with pytest.raises(InputError, match=r"b\.csv, line 2: from here the id is absent"):
        read("classification", "all")
    write("all/config.json", "{}")
    with pytest.raises(InputError, match="several kinds"):
        read("classification", "all")
