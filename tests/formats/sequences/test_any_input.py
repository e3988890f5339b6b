"""Any bytes give a score or an error that is meant to be read."""

import contextlib
import json
import math

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.laws import value_of
from support.reading import read, write
from textgauge.core.errors import InputError


def among(words):
    return st.sampled_from(words.split())


SEEDED = settings(
    max_examples=150, derandomize=True, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
TASKS = among("ner tagging")
GOLD = [{"text": "a 北🙂 a", "label": [[0, 1, "X"]]}]
WORDS = among(
    "O B-X I-X S-X X a 北 🙂 1 1-2 0.5 -100 # -DOCSTART- a/O _ id word gold pred start end"
)
KEYS = among(
    "id text tokens tags label labels entities prediction start end type entity entity_group word "
    "index X a data annotations predictions result value user start_offset end_offset"
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 8) | st.floats() | WORDS | st.just(""),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


def survives(task, *pairs):
    for sides in pairs:
        with contextlib.suppress(InputError):
            value = value_of(read(task, *sides), "micro_f1")
            assert math.isnan(value) or 0 <= value <= 1


@SEEDED
@given(
    TASKS,
    among("a.txt a.csv a.conllu"),
    st.sampled_from(" \t,"),
    st.lists(st.lists(WORDS | st.text(max_size=1), max_size=4), max_size=6),
    st.just(b"") | st.binary(max_size=8),
)
def test_any_columns(task, name, separator, rows, tail):
    write(name, "\n".join(map(separator.join, rows)).encode() + tail)
    survives(task, [name], [name, name], [name, GOLD])


@SEEDED
@given(TASKS, st.lists(st.dictionaries(KEYS, VALUES, max_size=4) | VALUES, min_size=1, max_size=2))
def test_any_json(task, records):
    name = write("a.jsonl", records)
    survives(task, [name], [name, name], [name, GOLD], [GOLD, records])


@SEEDED
@given(
    st.lists(
        st.fixed_dictionaries(
            {"start": st.integers(0, 4) | VALUES, "end": st.integers(2, 8) | VALUES},
            optional=dict.fromkeys(
                ["label", "entity", "entity_group", "word", "text", "index"], WORDS | VALUES
            ),
        ),
        max_size=3,
    )
)
def test_any_entities(entities):
    survives("ner", [[entities], GOLD], [GOLD, [entities]])


@SEEDED
@given(VALUES, st.integers(0, 80), st.text('[]{}",:`\n a', max_size=4))
def test_any_answer_is_scored(value, cut, noise):
    answer = "Here it is: " + json.dumps(value)[:cut] + noise
    survives("ner", [[answer], GOLD])
