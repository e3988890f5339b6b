import json
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.laws import value_of
from support.rankings import random_run, ranked
from textgauge.core.errors import InputError
from textgauge.formats.load import load_side
from textgauge.formats.ranking import read
from textgauge.formats.request import Reading

RUN = {"1": ["10", "20"], "2": ["30"]}
JUDGMENTS = {"1": {"20": 1}, "2": {"30": 1}}
Scored = namedtuple("Scored", "query_id doc_id score")


def mrr(*sides, **options):
    return value_of(ranked(*sides, **options), "mrr")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.json", '{"1": {"20": 0.2, "10": 0.9}, "2": {"30": 1}}'),
        ("run.json", '{\n"1": [10, 20],\n"2": [30]\n}'),
        ("run.json", '{"1": [[20, 0.2], [10, 0.9]], "2": [[30, 1]]}'),
        (
            "run.json",
            '{"1": [{"id": 20, "rank": 1}, {"id": 10, "rank": 0}], "2": [{"id": 30, "rank": 0}]}',
        ),
        ("run.json", '[{"qid": 2, "results": [30]}, {"qid": 1, "results": [10, 20]}]'),
        ("run.jsonl", '{"query": "2", "retrieved": [30]}\n{"query": "1", "retrieved": [10, 20]}'),
        (
            "run.jsonl",
            '{"id": 2, "prediction": {"30": 1}}\n{"id": 1, "prediction": {"10": 2, "20": 1}}',
        ),
        ("run.csv", "Query ID,Doc ID,Score\n1,20,0.2\n2,30,1\n1,10,0.9\n"),
        ("run.csv", "结果\n\n查询编号;文档编号;得分\n1;20;0,2\n\n1;10;0,9\n2;30;1\n"),
        ("run.csv", "qid,docid,rank\n1,20,2\n1,10,1\n2,30,1\n"),
        ("run.csv", "qid,docid,distance\n1,20,0.8\n1,10,0.1\n2,30,1\n"),
        ("run.csv", "qid,docid\n1,10\n2,30\n1,20\n"),
        ("run.csv", "id,retrieved\n1,\"['10', '20']\"\n2,[30]\n"),
        ("run.csv", "id,retrieved\n1,['10' '20']\n2,['30']\n"),
        ("run.csv", 'id,retrieved\n1,"10, 20"\n2,30\n'),
        ("run.txt", "qid\tdocno\trank\tscore\n1\t10\t1\t2\n1\t20\t2\t1\n2\t30\t1\t1\n"),
    ],
)
def test_files_of_runs(write, name, content):
    assert mrr(write(name, content), JUDGMENTS) == 0.75


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.tsv", "query-id\tcorpus-id\tscore\n1\t20\t1\n1\t10\t0\n2\t30\t1\n"),
        ("qrels.json", '{"1": {"20": 3, "10": 0}, "2": {"30": 1}}'),
        ("qrels.json", '{"1": [20], "2": 30}'),
        ("qrels.csv", "query_id,doc_id\n1,20\n2,30\n"),
        ("qrels.csv", "query_id,doc_id,relevant\n1,20,TRUE\n1,10,FALSE\n2,30,TRUE\n"),
        ("qrels.jsonl", '{"qid": 1, "docid": 20, "rel": 1}\n{"qid": 2, "docid": 30, "rel": 1}'),
    ],
)
def test_files_of_judgments(write, name, content):
    assert mrr(RUN, write(name, content)) == 0.75


@pytest.mark.parametrize(
    ("run", "judgments"),
    [
        ({1: [10, 20], 2: (30,)}, {1: {20}, 2: [30]}),
        ([["10", "20"], {"30": np.float32(1)}], [{"20": 2}, ["30"]]),
        (np.array([[10, 20], [30, 40]]), np.array([20, 30])),
        (pl.Series([["10", "20"], ["30"]]), pd.Series([["20"], ["30"]])),
        ([Scored(1, 20, 0.1), Scored(1, 10, 0.5), Scored(2, 30, 1)], JUDGMENTS),
        (RUN, [("1", "20", 1), ("2", "30", 1)]),
        (pd.DataFrame({"qid": [1, 1, 2], "docno": [20, 10, 30], "score": [1, 2, 1]}), JUDGMENTS),
        (RUN, {"query_id": ["1", "2"], "doc_id": ["20", "30"], "relevance": [1, 1]}),
    ],
)
def test_values_in_python(run, judgments):
    assert mrr(run, judgments) == 0.75


def test_a_rag_log_holds_both_sides_and_fields(write):
    keys = ("user_input", "retrieved_context_ids", "reference_context_ids", "region")
    rows = [
        ("押金能退吗", ["d9#0", "d1#2"], ["d1#2"], "north"),
        ("违约金上限", [], ["d4#1"], "south"),
        ("尚未标注", ["d1#2"], None, "south"),
    ]
    log = "\n".join(json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    examples = ranked(write("log.jsonl", log))
    assert value_of(examples, "mrr") == 0.25
    assert examples["text"].to_list() == ["押金能退吗", "违约金上限"]
    assert examples.fields["region"].to_list() == ["north", "south"]
    assert "reference_context_ids" not in examples.fields
    assert [str(note) for note in examples.notes] == [
        "1 query has no judgments and is ignored: line 3"
    ]


def test_one_long_frame_holds_scores_and_grades():
    frame = pl.DataFrame({"qid": [1, 1, 2], "bm25": [0.9, 0.2, 1], "label": [0, 1, 1]})
    assert mrr("bm25", "label", data=frame) == 0.75
    assert mrr(frame.rename({"bm25": "score"}).with_columns(doc=pl.Series([*"abc"]))) == 0.75


def test_fields_come_from_meta_and_from_columns_that_a_query_shares(write):
    qrels = write(
        "qrels.csv", "qid,query,docid,grade,court\n1,押金,20,1,a\n1,押金,10,0,b\n2,借贷,30,1,a"
    )
    examples = ranked(RUN, qrels, meta=write("meta.csv", "query_id,region\n2,south\n1,north\n"))
    assert examples["text"].to_list() == ["押金", "借贷"]
    assert examples.fields["region"].to_list() == ["north", "south"]
    assert "court" not in examples.fields


def test_judgments_in_the_examples_own_layout_read_back(tmp_path):
    run, judgments = random_run(2)
    examples = ranked(run, judgments)
    examples.frame["id", "reference"].write_parquet(tmp_path / "frozen.parquet")
    again = ranked(run, tmp_path / "frozen.parquet")
    assert again.frame[examples.frame.columns].equals(examples.frame)


def test_a_long_table_read_in_pieces(write, monkeypatch):
    monkeypatch.setattr(read, "TABLE_BYTES", 64)
    rows = "".join(f"{query},d{place},{query}x\n" for place in range(20) for query in "ab")
    examples = ranked(write("run.csv", "qid,docid,kind\n" + rows), {"a": ["d19"], "b": ["d0"]})
    assert value_of(examples, "mrr") == (1 / 20 + 1) / 2
    assert examples.fields["kind"].to_list() == ["ax", "bx"]


def test_a_side_alone_keeps_every_document_and_every_gap():
    run = load_side("ranking", [list(range(150)), None, []], "prediction", Reading())
    assert run["prediction"].list.len().to_list() == [150, None, 0]
    judgments = load_side("ranking", [None, {"a": 2}], "reference", Reading())
    assert judgments["reference"].to_list() == [None, [{"document": "a", "grade": 2.0}]]


def test_ids_of_two_kinds_get_a_note():
    [note] = ranked({"q": ["d1#2"]}, {"q": ["d1"]}).notes
    assert "(retrieved: 'd1#2'; judged: 'd1')" in str(note)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"1": ["a", "b", "a"]}, "document 'a' of query '1' is listed twice"),
        ({"1": {"a": float("nan")}}, "document 'a' of query '1' has the score NaN"),
        ({"1": {"a": None}}, "document 'a' of query '1' has the score NaN"),
        ({"1": ["a", None]}, "a document of query '1' has no id"),
        ({"1": {"a", "b"}}, "no order"),
        ({"1": [{"text": "a"}]}, "no document id"),
        ({"1": ["a"], 1: ["b"]}, "the id '1' already stands"),
        ([[0.9, 0.1], [0.3, 0.7]], "0.9 stands where a document id should"),
        ([["a"]], "1 rows?, but reference has 2"),
        (pl.DataFrame({"qid": [1, 1], "doc": ["a", "b"], "bm25": [1, 2]}), "--prediction-column"),
        (pl.DataFrame({"qid": [1, 1], "doc": ["a", "b"], "rank": [1, 1]}), "shares rank 1"),
        (pl.DataFrame({"qid": [1], "doc": ["a"], "score": ["x"]}), "of query '1' is 'x'"),
    ],
)
def test_bad_runs_are_named(run, message):
    with pytest.raises(InputError, match=message):
        ranked(run, JUDGMENTS)


KEYS = st.sampled_from(["1", "2", "id", "qid", "doc_id", "score", "rank", "retrieved", "relevant"])
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS | st.text("[]'a,1 ", max_size=6)
)
DOCUMENTS = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
)


@settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(document=DOCUMENTS, role=st.sampled_from(["run", "judgments", "both"]))
def test_any_json_gives_a_score_or_a_clear_error(write, document, role):
    file = write("file.json", json.dumps(document))
    sides = {"run": (file, JUDGMENTS), "judgments": (RUN, file), "both": (file,)}[role]
    try:
        examples = ranked(*sides)
    except InputError as error:
        assert "file.json" in str(error)  # noqa: PT017
    else:
        assert 0 <= value_of(examples, "ndcg") <= 1


@pytest.mark.parametrize(
    ("run", "judgments", "message"),
    [
        (["b", "a"], ["a", "b"], "one flat list"),
        ([[3, 1, 2]], [[0, 1, 0]], "not a flag for each"),
        ({"q": {f"d{rank}": rank for rank in range(1, 31)}}, {"q": ["d1"]}, "seem to be ranks"),
        ({"q": {"d1": 1}}, {"q": {f"d{at}": at / 31 for at in range(30)}}, "look like grades"),
    ],
)
def test_slips_that_would_give_a_plausible_number_are_refused(run, judgments, message):
    with pytest.raises(InputError, match=message):
        ranked(run, judgments)


def test_a_run_without_ranks_is_read_and_one_with_swapped_columns_is_not(write):
    assert mrr(write("run", "1 Q0 20 1.5\n1 Q0 10 2.5\n2 Q0 30 1\n"), JUDGMENTS) == 0.75
    with pytest.raises(InputError, match="column 4 holds fractions"):
        ranked(write("run", "1 Q0 10 2.5 1 s\n1 Q0 20 1.5 2 s\n"), JUDGMENTS)


def test_a_line_for_each_query_under_its_id(write):
    run = write("run.jsonl", '{"2": {"30": 0.5}}\n\n{"1": {"10": 0.9, "20": 0.1}}\n')
    assert mrr(run, write("qrels.json", '{"1": [20]}\n{"2": [30]}\n')) == 0.75
    with pytest.raises(InputError, match="already stands"):
        mrr(write("twice.jsonl", '{"1": [10]}\n{"1": [20]}\n'), JUDGMENTS)
    with pytest.raises(InputError, match="line 2"):
        mrr(write("bare.jsonl", '{"1": [10]}\n[20]\n'), JUDGMENTS)


def test_the_index_of_a_series_names_queries_or_documents_unless_it_numbers_rows():
    table = pd.DataFrame({"qid": [2, 1, 1], "doc": [30, 10, 20], "score": [5, 9, 2]})
    groups = table.groupby("qid", sort=False)
    assert mrr(groups["doc"].apply(list), JUDGMENTS) == 0.75
    assert mrr(pd.Series({"2": ["30"], "1": ["10", "20"]}), JUDGMENTS) == 0.75
    assert mrr(pd.Series(RUN.values(), index=[2, 1]), JUDGMENTS) == 0.75
    assert mrr({q: rows.set_index("doc")["score"] for q, rows in groups}, JUDGMENTS) == 0.75
    assert mrr({q: rows.set_index("qid")["doc"] for q, rows in groups}, JUDGMENTS) == 0.75
