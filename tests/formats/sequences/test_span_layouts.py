import json

import pytest

from support.reading import read, said, write
from support.sequences import f1, spans_in
from textgauge.core.errors import InputError

TEXT = "甲方逾期未还款"
GOLD = [{"id": 1, "text": TEXT, "label": [[2, 7, "风险"]]}]
PLACE = {"start": 2, "end": 7}
OFFSETS = {"start_offset": 2, "end_offset": 7, "label": "风险"}


def predicted(prediction, gold=GOLD, **options):
    return spans_in(read("ner", prediction, gold, **options).prediction)


def marked(start, end, text, label="风险"):
    return {
        "type": "labels",
        "value": {"start": start, "end": end, "text": text, "labels": [label]},
    }


def task(text, *results, **more):
    return {"id": 1, "data": {"text": text}, "annotations": [{"result": list(results)}], **more}


def piece(tag, index, word, start, end):
    return {"entity": tag, "index": index, "word": word, "start": start, "end": end}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("doccano.jsonl", GOLD),
        ("doccano.jsonl", [{"text": TEXT, "labels": [[2, 7, "风险"]]}]),
        ("doccano.jsonl", [{"text": TEXT, "entities": [OFFSETS], "relations": []}]),
        ("doccano.jsonl", [{"text": TEXT, "annotations": [{**OFFSETS, "user": 1}]}]),
        ("indented.jsonl", json.dumps({"text": TEXT, "entities": [OFFSETS]}, indent=2)),
        (
            "studio.json",
            [task(TEXT, marked(2, 7, "逾期未还款"), {"from_id": "a", "labels": ["r"]})],
        ),
        ("studio.json", [task(TEXT, predictions=[{"result": [marked(2, 7, "逾期未还款")]}])]),
        ("cluener.jsonl", [{"text": TEXT, "label": {"风险": {"逾期未还款": [[2, 6]]}}}]),
        ("pipeline.json", [[{**PLACE, "entity_group": "风险", "word": "逾 期 未 还 款"}]]),
        ("slow.json", [[{"start": None, "entity_group": "风险", "word": "逾 期 未 还 款"}]]),
        ("spacy.jsonl", [{"text": TEXT, "ents": [{**PLACE, "label": "风险"}], "tokens": [PLACE]}]),
        ("training.json", [[TEXT, {"entities": [[2, 7, "风险"]]}]]),
        ("uie.jsonl", [{"风险": [{**PLACE, "text": "逾期未还款", "probability": 0.9}]}]),
        ("inclusive.json", [[{"start_idx": 2, "end_idx": 6, "type": "风险", "entity": TEXT[2:]}]]),
        ("scored.json", [[[2, 7, "风险", 0.9]]]),
        ("rows.csv", "ID,Start,End,Label\n1,2,7,风险\n"),
        ("rows.csv", "id,doc_id,start,end,label\nT9,1,2,7,风险\n"),
        ("cells.csv", "id,entities\n1,\"[(2, 7, '风险')]\"\n"),
    ],
)
def test_layouts(name, content):
    assert predicted(write(name, content)) == [[(2, 7, "风险")]]


def test_rows_of_entities_must_name_their_text():
    with pytest.raises(InputError, match="which text each entity belongs to"):
        predicted(write("rows.csv", "case,start,end,label\n1,2,7,风险\n"))


def test_label_studio_holds_both_sides_and_skips_what_nobody_marked():
    model = [{"result": [marked(2, 7, "逾期未还款"), marked(0, 2, "甲方")]}]
    unseen = {"id": 2, "data": {"text": "乙方"}, "annotations": [], "predictions": []}
    export = write("a.json", [task(TEXT, marked(2, 7, "逾期未还款"), predictions=model), unseen])
    assert f1(export) == pytest.approx(2 / 3)
    assert "1 item of the export has no annotation" in said(read("ner", export))


def test_the_first_document_may_have_no_entity():
    assert f1([[], [(0, 2, "LOC")]], [[], [(0, 2, "LOC")]]) == 1


def test_an_export_keeps_nested_and_unspaced_entities():
    for text, spans in {
        "他从北京飞到上海": [(2, 4, "LOC"), (6, 8, "LOC")],
        "Oslo City Library opened": [(0, 17, "ORG"), (0, 4, "LOC")],
    }.items():
        export = [task(text, *(marked(a, b, text[a:b], label) for a, b, label in spans))]
        assert spans_in(read("ner", [[]], write("a.json", export)).reference) == [spans]


def test_utf16_offsets_are_converted():
    export = write("a.json", [task("🙂🙂 Oslo is cold", marked(5, 9, "Oslo", "LOC"))])
    assert f1([[(3, 7, "LOC")]], export) == 1
    assert "UTF-16" in said(read("ner", [[]], export))


def test_one_example_in_utf16_speaks_for_the_others():
    gold = [{"text": text, "label": [[3, 7, "X"]]} for text in ("🙂 Oslo", "🙂 Oslo is cold")]
    assert f1([[(2, 6, "X")]] * 2, gold) == 1


@pytest.mark.parametrize("text", ["e\u0301\nOslo", "é\r\nOslo"])
def test_offsets_follow_their_own_copy_of_the_text(text):
    gold = [{"text": "é\nOslo", "label": [[2, 6, "X"]]}]
    assert f1([{"text": text, "label": [[3, 7, "X"]]}], gold) == 1


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ([2, 9, "风险"], "ends past the text"),
        ([2, 2, "风险"], "is empty"),
        ([-1, 2, "风险"], "not an offset"),
        ([2, 7, ""], "has no label"),
        ({**PLACE, "label": "风险", "text": "甲方"}, "holds '逾期未还款', but is stored as '甲方'"),
        ([2, 7, "LABEL_1"], "no label in common"),
    ],
)
def test_bad_spans_are_named(span, message):
    with pytest.raises(InputError, match=message):
        predicted(write("new.jsonl", [{"id": 1, "label": [span]}]))


@pytest.mark.parametrize(
    "tokens",
    [
        [piece("B-X", 2, "New", 3, 6), piece("I-X", 3, "York", 7, 11)],
        [piece("B-X", 2, "New", 3, 6), piece("I-X", 3, "Yo", 7, 9), piece("B-Y", 4, "##rk", 9, 11)],
        [piece("B-X", 2, "▁Ne", 2, 5), piece("B-X", 3, "w", 5, 6), piece("I-X", 4, "▁York", 6, 11)],
        [piece("LABEL_0", 1, "in", 0, 2), piece("LABEL_1", 2, "New York", 3, 11)],
        [
            {"entity_group": "O", "word": "in", "start": 0, "end": 2},
            {"entity_group": "X", "word": " New York", "start": 2, "end": 11},
        ],
    ],
)
def test_a_pipelines_tokens_are_grouped(tokens):
    gold = [{"text": "in New York", "label": []}]
    assert predicted([tokens], gold, labels=["O", "B-X"]) == [[(3, 11, "X")]]


def test_a_pipelines_entity_ends_at_a_gap_or_a_new_start():
    tokens = [piece("B-X", 1, "甲", 0, 1), piece("B-X", 2, "方", 1, 2), piece("I-X", 4, "期", 3, 4)]
    assert predicted([tokens]) == [[(0, 1, "X"), (1, 2, "X"), (3, 4, "X")]]


def test_tags_meet_spans_through_the_text():
    assert f1([["O", "O", "B-风险", *["I-风险"] * 4]], GOLD) == 1
    words = [{"tokens": ["in", "Oslo", "."], "tags": ["O", "B-X", "O"]}]
    assert f1(words, [{"text": "in  Oslo.", "label": [[4, 8, "X"]]}]) == 1
    with pytest.raises(InputError, match="with no text"):
        f1(words, [{"tokens": ["in", "Oslo", "."], "label": [[1, 2, "X"]]}])
    with pytest.raises(InputError, match="do not spell the text"):
        f1(words, GOLD)


def test_many_texts_without_entities_may_come_first():
    rows = [{"text": TEXT, "label": []}] * 1000 + [{"text": TEXT, "label": [[2, 7, "风险"]]}]
    assert f1(write("a.jsonl", rows), rows) == 1


def test_doccanos_two_layouts_may_share_a_file():
    records = [*GOLD, {"id": 2, "text": TEXT, "entities": [OFFSETS], "relations": []}]
    gold = write("gold.jsonl", "\n".join(map(json.dumps, records)))
    assert f1({1: [], 2: [(2, 7, "风险")]}, gold) == pytest.approx(2 / 3)
