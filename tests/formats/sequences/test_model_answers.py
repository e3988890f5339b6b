import json

import pytest

from support.reading import read, said, write
from support.sequences import f1, spans_in
from textgauge.core.errors import InputError

GOLD = [{"id": "c1", "text": "Adam met Ada, and Ada left", "label": [[9, 12, "PER"]]}]


def answered(answer):
    return read("ner", write("out.jsonl", [{"id": "c1", "output": answer}]), GOLD)


@pytest.mark.parametrize(
    "answer",
    [
        '[{"text": "Ada", "type": "PER"}]',
        '[{"Entity": "Ada", "Type": "PER"}]',
        '```json\n{"PER": ["Ada"], "LOC": [], "ORG": null}\n```',
        '<think>[{"text": "Adam"}]</think>{"PER": "Ada"}',
        'Sure [1]: {"entities": [{"entity": "Ada", "label": "PER"}]}\nSee {above}.',
        '{"named_entities": [{"text": "Ada", "type": "PER"}]}',
        "[('Ada', 'PER')]",
        '{"Ada": "PER"}',
        '[{"text": "Ada", "type": "PER", "start": 7, "end": 10}]',
    ],
)
def test_a_mention_lands_on_its_first_whole_word(answer):
    assert spans_in(answered(answer).prediction) == [[(9, 12, "PER")]]


@pytest.mark.parametrize(
    "answer",
    ['{"PER": ["Ada", "Ada"]}', '{"PER": "Ada", "PER": "Ada"}', '{"PER": "Ada"}\n{"PER": "Ada"}'],
)
def test_a_repeated_mention_takes_successive_occurrences(answer):
    assert spans_in(answered(answer).prediction) == [[(9, 12, "PER"), (18, 21, "PER")]]


@pytest.mark.parametrize(
    "answer",
    [
        '[{"text": "Ada", "type": "PER"}, {"te',
        '{"PER": "Ada"}\n{"PER": "A',
        "抱歉，我无法完成。",
        "I cannot",
        "[" * 5000,
    ],
)
def test_an_unreadable_answer_is_wrong_and_reported(answer):
    examples = answered(answer)
    assert spans_in(examples.prediction) == [[]]
    assert "1 answer cannot be read and counts as wrong (first: out.jsonl, line 1" in said(examples)


def test_an_invented_mention_is_a_false_positive():
    assert "not in the text" in said(answered('{"PER": ["Ada", "Eve"]}'))
    assert f1("out.jsonl", GOLD) == pytest.approx(2 / 3)


def test_a_failed_call_of_a_batch_is_wrong():
    body = {"choices": [{"message": {"content": '{"PER": ["Ada"]}'}}]}
    calls = [
        {"custom_id": "c2", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "c1", "response": {"status_code": 200, "body": body}, "error": None},
    ]
    assert f1(write("a.jsonl", calls), [*GOLD, {**GOLD[0], "id": "c2"}]) == pytest.approx(2 / 3)


def test_mentions_on_both_sides_need_no_text():
    row = {"predict": '{"PER": ["Ada", "Eve"]}', "label": '{"PER": ["Ada Lee", "Ada"]}'}
    assert f1(write("generated_predictions.jsonl", [row])) == 0.5


def test_mentions_against_offsets_need_the_text():
    with pytest.raises(InputError, match="no text to find them in"):
        f1(['{"PER": ["Ada"]}'], [[(0, 3, "PER")]])


def test_a_broken_line_of_the_file_is_an_error():
    with pytest.raises(InputError, match="line 2: this is not valid JSON"):
        f1(write("out.jsonl", '{"id": "c1", "output": "[]"}\n{"id": "c2", "out\n'), GOLD)


@pytest.mark.parametrize("labels", [("Result", "Method"), ("START", "END"), ("name", "address")])
def test_labels_may_be_named_like_the_parts_of_an_entity(labels):
    gold = [{"text": "a b", "label": [[0, 1, labels[0]], [2, 3, labels[1]]]}]
    assert f1([json.dumps(dict(zip(labels, "ab", strict=True)))], gold) == 1


def test_too_many_mentions_in_one_text_are_refused():
    with pytest.raises(InputError, match="more than 10,000 different mentions"):
        answered(json.dumps({"PER": list(map(str, range(10_001)))}))
