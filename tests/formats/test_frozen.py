import json
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg
from textgauge.formats.batches import batches
from textgauge.formats.request import Request
from textgauge.formats.sheets import write_table

EXAMPLE = Path(str(files("textgauge") / "example"))


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def studio(at, text, kind, value):
    mark = {"from_name": "label", "type": kind, "value": value}
    return {"id": at, "data": {"text": text}, "annotations": [{"result": [mark]}]}


QUESTIONS = [
    {"id": "1", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 0}]},
    {"id": "2", "question": "Why?", "answers": [], "is_impossible": True},
]
CONLL = "EU NNP B-ORG\nrejects VBZ O\n\nPeter NNP B-PER\nsaid VBD O\n"
RUN = "q1 Q0 d1 1 2 x\nq1 Q0 d2 2 1 x\nq2 Q0 d1 1 2 x\nq2 Q0 d3 2 1 x\n"
SPANS = lines({"text": "张三在北京", "label": [[0, 2, "PER"]]}, {"text": "无", "label": []})

# The task, the reference's name and content, the prediction's, and the options for scoring.
FILES = {
    "label lines": ("classification", "g.txt", "007\nNA\n007\nNA\n", "p.txt", "007\nNA\n7\nNA\n"),
    "semicolons in GBK": (
        "classification",
        "g.csv",
        "标题\n\n编号;标签;地区\n1;好;北\n\n2;坏;南\n".encode("gbk"),
        "p.csv",
        "id,pred\n2,坏\n1,坏\n",
        {"by": "地区"},
    ),
    "no header": (
        "classification",
        "g.tsv",
        "x1\ta\tb\nx2\tb\tb\n",
        "p.txt",
        "a\na\n",
        {"reference_column": 2},
    ),
    "odd columns": (
        "classification",
        "g.csv",
        "id,first,second\n1,a,b\n2,b,b\n",
        "p.txt",
        "a\na\n",
        {"reference_column": "first"},
    ),
    "a column a label": (
        "classification",
        "g.csv",
        "id,z,a\n1,1,0\n2,1,1\n",
        "p.jsonl",
        lines({"id": 1, "scores": [0.9, 0.2]}, {"id": 2, "scores": [0.1, 0.8]}),
        {"threshold": 0.5},
    ),
    "old Mac lines": ("classification", "g.txt", "a\rb\r", "p.txt", "a\na\n"),
    "a column named as ours": (
        "classification",
        "g.csv",
        "_line,label\nx,a\n\ny,b\n",
        "p.txt",
        "a\na\n",
        {"by": "_line"},
    ),
    "label studio": (
        "classification",
        "g.json",
        json.dumps([studio(at, f"t{at}", "choices", {"choices": ["ab"[at]]}) for at in range(2)]),
        "p.txt",
        "a\na\n",
    ),
    "conll": ("ner", "g.txt", CONLL, "p.txt", CONLL.replace("B-PER", "O")),
    "conll in CRLF": ("ner", "g.tsv", CONLL.replace(" ", "\t").replace("\n", "\r\n"), "p", CONLL),
    "parts of speech": (
        "tagging",
        "g.conll",
        "a DT\ncat NN\n\nit PRP\n",
        "p",
        "a DT\ncat VB\n\nit X\n",
    ),
    "token rows": (
        "ner",
        "g.csv",
        "token,tag\nEU,B-ORG\nrejects,O\n,\nPeter,B-PER\nsaid,O\n",
        "p.txt",
        CONLL,
    ),
    "doccano": ("ner", "g.jsonl", SPANS, "p.jsonl", SPANS.replace("2,", "3,")),
    "mentions": (
        "ner",
        "g.jsonl",
        lines({"text": "张三见张三", "entities": {"PER": ["张三"]}}),
        "p.jsonl",
        lines({"entities": [[3, 5, "PER"]]}),
    ),
    "squad": (
        "qa",
        "g.json",
        json.dumps({"data": [{"title": "T", "paragraphs": [{"context": "", "qas": QUESTIONS}]}]}),
        "p.json",
        '{"1": "Ann", "2": "so"}',
    ),
    "text lines": (
        "generation",
        "g.en",
        'a "b", c and so on\n d\u2028e \n',
        "p.en",
        "a b c\nd e\n",
    ),
    "qrels": ("ranking", "qrels", "q1 0 d2 1\nq2 0 d1 2\nq2 0 d3 0\n", "run", RUN),
    "beir": ("ranking", "g.tsv", "query-id\tcorpus-id\tscore\nq1\td2\t1\nq2\td1\t2\n", "run", RUN),
    "grades by query": ("ranking", "g.json", '{"q1": {"d2": 1}, "q2": {"d1": 2}}', "run", RUN),
    "texts": (
        "perplexity",
        "g.jsonl",
        lines({"id": 1, "text": "a longer text"}, {"id": 2, "text": "c"}),
        "p.jsonl",
        lines({"id": 1, "logprobs": [-1.0, -2.0]}, {"id": 2, "logprobs": [-0.5]}),
    ),
}


def assert_scores_alike(task, reference, prediction, options=None):
    released = tg.TestSet("set").release("v1", reference)
    plain, frozen = (
        tg.score(task, prediction=prediction, reference=one, **options or {}).to_dict()
        for one in (reference, "set@v1")
    )
    versions = {one["name"]: one["version"] for one in frozen["inputs"]}
    assert versions == {str(prediction): "", "set@v1": "v1"}
    assert frozen | {"inputs": [], "notes": []} == plain | {"inputs": [], "notes": []}
    return released.version


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", FILES)
def test_a_file_scores_the_same_frozen(name):
    task, reference, gold, prediction, answers, *options = FILES[name]
    Path(reference).write_bytes(gold if isinstance(gold, bytes) else gold.encode())
    Path(prediction).write_text(answers)
    version = assert_scores_alike(task, reference, prediction, *options)
    unclear = {"no header": None, "odd columns": None, "texts": "generation"}
    assert version.task == unclear.get(name, task)


@pytest.mark.parametrize(
    ("task", "reference", "prediction"),
    [
        ("classification", "topics/gold.csv", "topics/new.csv"),
        ("ner", "clauses/gold.jsonl", "clauses/new.jsonl"),
        ("generation", "summaries/gold.jsonl", "summaries/new.jsonl"),
        ("ranking", "search/qrels.txt", "search/new.run"),
    ],
)
def test_the_examples_score_the_same_frozen_and_as_plain_cases(task, reference, prediction):
    assert assert_scores_alike(task, EXAMPLE / reference, EXAMPLE / prediction).task == task
    tg.TestSet("set").release("v2", tg.TestSet("set").cases())
    first, second = (
        tg.score(task, prediction=EXAMPLE / prediction, reference=f"set@{version}").scores
        for version in ("v1", "v2")
    )
    assert first == second
    assert not tg.TestSet("set").diff().changes


def test_a_workbook_scores_the_same_frozen():
    write_table(pl.DataFrame({"id": ["007", "7"], "label": ["a", "b"]}), "g.xlsx")
    Path("p.csv").write_text("id,pred\n7,b\n007,b\n")
    assert_scores_alike("classification", "g.xlsx", "p.csv")


def test_ratings_are_frozen_as_a_prediction():
    tg.TestSet("set").release("v1", pl.DataFrame({"id": [1, 2], "rating": [4.5, 2.5]}))
    run = tg.score("ratings", prediction="set@v1")
    assert (run["mean"].value, run.result.inputs[0].version) == (3.5, "v1")


def test_latest_is_named_by_its_version_in_every_batch():
    for version in ("v1", "v2"):
        tg.TestSet("set").release(version, pl.DataFrame({"label": ["a", "b"] * 500}))
    Path("p.txt").write_text("a\n" * 1000)
    request = Request(task="classification", prediction="p.txt", references=["set@latest"])
    parts = list(batches(request, 200))
    assert sum(map(len, parts)) == 1000
    assert {(part.inputs[1].name, part.inputs[1].version) for part in parts} == {("set@v2", "v2")}


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("set@v2", "no version 'v2'"),
        ("set@v1:regression", "no regression cases"),
        ("set", "set@latest"),
        (".@v1", "no test set"),
        ("other@v1", "no such file"),
    ],
)
def test_a_wrong_address_is_explained(reference, message):
    tg.TestSet("set").release("v1", ["a", "a"])
    with pytest.raises(tg.InputError, match=message):
        tg.score("classification", prediction=["a", "a"], reference=reference)


def test_a_file_with_an_at_in_its_name_is_a_file():
    tg.TestSet("set").release("v1", ["a", "a"])
    Path("set@v1").write_text("b\nb\n")
    assert tg.score("classification", prediction=["b", "b"], reference="set@v1")["accuracy"].value
    Path("set@1.txt").write_text("a\na\n")
    assert tg.score("classification", prediction=["a", "a"], reference="set@*.txt").n == 2
