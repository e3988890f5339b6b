"""Any bytes give a result or an error that is meant to be read."""

import contextlib
import csv
import io
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.reading import read, write
from textgauge.core.errors import InputError

SEEDED = settings(
    max_examples=120, derandomize=True, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
TASKS = st.sampled_from(["classification", "generation", "qa", "ratings"])
NAMES = """id text reference prediction label score scores answers data annotations predictions
result value type choices user custom_id response body paragraphs qas meta line a b"""
KEYS = st.sampled_from(NAMES.split())
SCRAPS = st.sampled_from(
    [*'\n\n\n,,,;\t"" \r[]{}:\0', "id", "reference", "prediction", "score", "a", "1", "0.5", "参考"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | KEYS | st.text(max_size=3)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)
STARTS = [b"", b"reference,prediction\n", b"\x1f\x8b", b"\xff\xfe", b"PK\x03\x04", b"\x93NUMPY\1\0"]


def survives(task, name, content):
    write(name, content)
    for references in ([], [name]):
        with contextlib.suppress(InputError):
            examples = read(task, name, *references)
            assert len(examples) > 0
            assert examples.fields.height in (0, len(examples))


@SEEDED
@given(
    TASKS,
    st.sampled_from(["a.csv", "a.tsv", "a.txt", "a.jsonl", "a.json"]),
    st.sampled_from(STARTS),
    st.binary(max_size=40) | st.lists(SCRAPS, max_size=30).map(lambda s: "".join(s).encode()),
)
def test_any_bytes(task, name, start, content):
    survives(task, name, start + content)


@SEEDED
@given(TASKS, st.lists(st.dictionaries(KEYS, VALUES, max_size=4) | VALUES, max_size=3))
def test_any_json(task, records):
    survives(task, "a.jsonl", "\n".join(map(json.dumps, records)))


@SEEDED
@given(TASKS, st.lists(VALUES, min_size=2, max_size=2), st.lists(VALUES, min_size=2, max_size=2))
def test_any_values(task, prediction, reference):
    with contextlib.suppress(InputError):
        assert len(read(task, prediction, *([] if task == "ratings" else [reference]))) == 2


@SEEDED
@given(st.lists(st.text('ab,;\t"\n 违', max_size=6), min_size=1), st.sampled_from(",;\t"))
def test_what_the_standard_library_writes_reads_back(texts, separator):
    file = io.StringIO()
    rows = [("reference", "prediction"), *(("x", text) for text in texts)]
    csv.writer(file, delimiter=separator).writerows(rows)
    examples = read("generation", write("a.csv", file.getvalue()))
    assert examples.prediction.fill_null("").to_list() == texts
