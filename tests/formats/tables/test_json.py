import json

import pytest

from support.reading import pairs, read, write
from textgauge.core.errors import InputError
from textgauge.formats.request import Reading
from textgauge.formats.tables import read_table

RECORDS = [{"id": 1, "reference": "a", "prediction": "a"}, {"id": 2, "reference": "b"}]
MANY = [{"reference": "a", "prediction": "a", "n": 1, "spans": []}] * 2000


def table_of(records):
    return read_table(write("a.jsonl", records), "prediction", Reading())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"version": 1, "data": RECORDS}, indent=2)),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps({"1": RECORDS[0], "2": RECORDS[1]})),
        ("a.jsonl", json.dumps(RECORDS, indent=2)),
        ("a.jsonl", json.dumps(RECORDS)),
        ("a.json", json.dumps({"model": "m", "y_true": ["a", "b"], "y_pred": ["a", None]})),
        ("a.json", json.dumps({"gold": {"0": "a", "1": "b"}, "pred": {"0": "a", "1": None}})),
        ("output", "\n\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_records_in_any_wrapping(name, text):
    assert pairs(read("classification", write(name, text))) == [("a", "a"), ("b", None)]


@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize(("key", "text"), [("k", "违"), ('"k', "x"), ("k", "\\n"), ("\t", '"\n')])
def test_mixed_values_come_back_as_they_were(repeats, key, text):
    record = {"spans": [[2, 7, text]], "by": {key: {"x": None, "y": [0.25, True]}}}
    assert table_of([record] * repeats).records()[-1] == record


@pytest.mark.parametrize(
    "last",
    [
        {"reference": ["a", "b"]},
        {"prediction": {"text": "x"}},
        {"prediction": '["a text"]'},
        {"n": 1.5},
        {"spans": [[0, 1, "x"]]},
        {"n": "many"},
        {"late": "field"},
        {"late": [1, "b"]},
    ],
)
def test_a_last_record_may_differ_from_all_before_it(last):
    found = table_of([*MANY, last]).records()[-1]
    assert {key: found[key] for key in last} == last


@pytest.mark.parametrize(
    "last", [{"a": 1, "b": "y"}, {"a": 2}, {"a": 1, "b": "x", "c": 3}, [1], None]
)
def test_flat_objects_may_change_at_the_end(last):
    table = table_of([{"by": {"a": 0, "b": "x"}}] * 1000 + [{"by": last}])
    assert table.values("by")[-2:] == [{"a": 0, "b": "x"}, last]


def test_a_late_key_is_found_among_nulls_and_nested_keys():
    records = [{"n": None, "say": 'a": b', "by": {f"k{at}": None, "x": 1}} for at in range(900)]
    table = table_of([*records, {"by": {"y": 2}, "late": 1}])
    assert table.columns == ["n", "say", "by", "late"]


@pytest.mark.parametrize("before", [[], MANY])
@pytest.mark.parametrize("bad", ['{"reference": "a", "predi', "oops", '{"n": 1} {"n": 2}'])
def test_a_line_that_is_not_json_is_named(before, bad):
    lines = [*map(json.dumps, before), json.dumps(RECORDS[0]), "", bad, json.dumps(RECORDS[1])]
    with pytest.raises(InputError, match=f"line {len(before) + 3}: this is not valid JSON"):
        read("classification", write("a.jsonl", "\n".join(lines)))


def test_blank_lines_are_counted():
    text = "".join(json.dumps(record) + "\n\n" for record in MANY)
    assert table_of(text).lines[-1] == 3999


def test_nan_is_missing_and_half_an_emoji_is_no_fault():
    text = '{"score": NaN, "text": "\\ud83d"}\n{"score": 2}\n'
    assert read("ratings", write("a.jsonl", text)).prediction.to_list() == [None, 2]


def test_a_repeated_id_in_a_mapping_is_refused():
    with pytest.raises(InputError, match="'q1' stands twice"):
        read("qa", write("a.json", '{"q1": "a", "q1": "b"}'), {"q1": "a"})


@pytest.mark.parametrize("before", [[], MANY])
def test_deep_nesting_is_refused_but_brackets_in_text_are_not(before):
    head = "".join(json.dumps(record) + "\n" for record in before)
    assert len(table_of(head + json.dumps({"prediction": "[" * 5000}))) == len(before) + 1
    with pytest.raises(InputError, match="nested deeper"):
        table_of(head + '{"a":' + "[" * 100_000 + "]" * 100_000 + "}")
