import json
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg
from support.traffic import TODAY, labelled, log_of, queries


def test_queries_that_a_spreadsheet_would_run_come_back_as_they_were(kept):
    texts = ["@客服 怎么退款", "=1+1等于几", "-我要投诉"]
    kept.release("v1", labelled(queries(2)))
    kept.refresh(log_of(texts), "batch.csv", date=TODAY)
    pl.read_csv("batch.csv").with_columns(reference=pl.lit("a")).write_csv("batch.csv")
    kept.release("v2", "batch.csv", add=True)
    assert set(kept.cases()["text"][2:]) == set(texts)


@pytest.mark.parametrize(
    ("sheet", "column"),
    [
        ("text,人工标注\nx,a\ny,\n", None),
        ("文本,标签\nx,a\ny,\n", None),
        ("text,reference,mine\nx,,a\ny,,\n", "mine"),
    ],
)
def test_blank_rows_are_left_out_under_any_heading(kept, sheet, column):
    kept.release("v1", labelled(queries(2)))
    Path("sheet.csv").write_text(sheet)
    released = kept.release("v2", "sheet.csv", add=True, reference_column=column)
    assert [(change.text, change.after) for change in released.changes.changes] == [("x", ["a"])]


def test_a_sheet_that_lost_its_ids_relabels_by_text(kept):
    kept.release("v1", [{"id": 7, "text": "x", "label": "a"}])
    kept.release("v2", [{"text": "x", "label": "b"}], add=True)
    assert kept.cases().rows() == [("7", "x", "b")]


def test_an_entity_that_is_not_in_its_text_is_refused(kept):
    kept.release("v1", [{"text": "xy", "label": [[0, 1, "A"]]}])
    Path("sheet.csv").write_text('text,reference\n无,[]\n去北京,"{""A"": [""背景""]}"\n')
    with pytest.raises(tg.InputError, match="line 3: '背景' is not in the text"):
        kept.release("v2", "sheet.csv", add=True)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
@pytest.mark.parametrize("first", [["- one point"], ["- one point", "another"]])
def test_an_untouched_review_changes_no_reference(kept, suffix, first):
    cases = [{"text": "x", "reference": first}, {"text": "y", "reference": ["[done] well"]}]
    kept.release("v1", cases, task="generation")
    for date in ("2027-01-01", "2027-06-01"):
        kept.record(["no", "no"], model="m", metrics="exact_match", date=date)
    assert len(kept.age(review=f"review.{suffix}", date="2027-06-01").unsolved) == 2
    assert not kept.release("v2", f"review.{suffix}", add=True).changes.changes


def test_what_a_model_needs_stays_with_the_cases(kept):
    history = [{"role": "user", "content": "你好"}]
    kept.release("v1", [{"question": "x", "history": history, "label": "a"}])
    kept.release("v2", [{"text": "y", "label": "a"}], add=True)
    cases = kept.cases()
    assert cases["question"].to_list() == ["x", "y"]
    assert json.loads(cases["history"][0]) == history


def test_a_question_keeps_its_passage(kept):
    def paragraph(context, *ids):
        questions = [{"id": at, "question": "Who?", "answers": [{"text": "A"}]} for at in ids]
        return {"context": context, "qas": questions}

    article = {"paragraphs": [paragraph("one", 1, 2), paragraph("two"), paragraph("three", 3)]}
    Path("g.json").write_text(json.dumps({"data": [article]}))
    kept.release("v1", "g.json")
    kept.release("v2", [{"id": 4, "text": "Why?", "answer": "B", "context": "four"}], add=True)
    assert kept.cases()["context"].to_list() == ["one", "one", "three", "four"]


def test_entity_tags_are_reviewed_in_a_sheet(kept):
    kept.release("v1", [{"tokens": ["去", "京"], "tags": ["O", "B-LOC"]}])
    for date in ("2027-01-01", "2027-06-01"):
        kept.record([["O", "O"]], model="m", date=date)
    with pytest.raises(tg.InputError, match="in a sheet"):
        kept.age(review="review.jsonl", date="2027-06-01")
    kept.age(review="review.xlsx", date="2027-06-01")
    assert not kept.release("v2", "review.xlsx", add=True).changes.changes
