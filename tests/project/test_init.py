import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

import textgauge as tg
from support.projects import mostly_right, table
from textgauge.cli.commands.demo import EXAMPLE


def drafted(cli, *options, **files):
    done = cli(
        "init", *options, files={name.replace("_", "."): text for name, text in files.items()}
    )
    assert done.status == 0, done.err
    [evaluation] = tomllib.loads(Path("textgauge.toml").read_text("utf-8"))["evaluation"].values()
    return evaluation


def test_the_example_is_understood_and_its_targets_can_be_filled_in(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "team", ignore=shutil.ignore_patterns("*.toml"))
    path = tg.init(folder)
    content = path.read_text("utf-8")
    project = tomllib.loads(content)
    clauses, search, summaries, topics = project["evaluation"].values()
    assert [e["task"] for e in (clauses, search, summaries, topics)] == [
        "ner",
        "ranking",
        "generation",
        "classification",
    ]
    assert (clauses["baseline"], clauses["candidate"]) == ("clauses/old.jsonl", "clauses/new.jsonl")
    assert (clauses["by"], clauses["unit"]) == (
        ["contract_type", "region", "length"],
        "contract_id",
    )
    assert (search["metrics"][0], search["meta"]) == ("ndcg@10", "search/queries.csv")
    assert (summaries["metrics"][0], project["language"]) == ("rougeL(tokenize=jieba)", "zh")
    assert "textgauge study" in content

    filled = re.sub(r"(?m)^# (\[\[target|evaluation =|metric =|at_least =)", r"\1", content)
    path.write_text(filled.replace("at_least =", "at_least = 0"), "utf-8")
    assert [check.light for check in tg.gate(path).targets] == ["green"] * 8


def test_unbalanced_classes_call_for_macro_f1_and_the_rare_recall(cli):
    rare = 'say ""no"" \\ #1'
    skewed = drafted(cli, results_csv=table(("fine,fine", 95), (f'"{rare}",fine', 5)))
    assert skewed["metrics"][:2] == ["macro_f1", 'recall(label=say "no" \\ #1)']
    assert cli("report", "-o", "report.json").status == 0


def test_balanced_classes_call_for_accuracy(cli):
    assert drafted(cli, test_csv=mostly_right(5))["metrics"][0] == "accuracy"


SENTENCES = "".join(
    f"The parcel number {n} was left at the front door this morning.\n" for n in range(30)
)
ANSWERS = "".join(json.dumps({"id": f"q{n}", "answer": f"in {1900 + n}"}) + "\n" for n in range(30))


@pytest.mark.parametrize(
    ("task", "reference", "prediction"),
    [
        ("generation", SENTENCES, SENTENCES.replace("front ", "")),
        ("classification", "1\n0\n2\n" * 10, "1\n1\n2\n" * 10),
        ("ner", "Paris B-LOC\nis O\n\n" * 20, "Paris O\nis O\n\n" * 20),
        ("tagging", "Paris NOUN\nis VERB\n\n" * 20, "Paris NOUN\nis NOUN\n\n" * 20),
        ("ranking", "q1 0 d1 1\nq1 0 d2 0\n", "q1 Q0 d2 1 2.0 r\nq1 Q0 d1 2 1.0 r\n"),
        ("qa", ANSWERS, ANSWERS.replace("in ", "")),
    ],
)
def test_the_task_is_told_from_the_content(cli, task, reference, prediction):
    found = drafted(cli, gold_txt=reference, v2_txt=prediction, v10_txt=prediction, train_txt="x")
    assert (
        found.items()
        >= {
            "task": task,
            "reference": "gold.txt",
            "baseline": "v2.txt",
            "candidate": "v10.txt",
        }.items()
    )


@pytest.mark.parametrize(
    "example", ["clauses/gold.jsonl", "search/qrels.txt", "summaries/gold.jsonl", "topics/gold.csv"]
)
def test_a_reference_alone_will_do_on_day_one(cli, tmp_path, example):
    shutil.copy(EXAMPLE / example, tmp_path)
    task = tomllib.loads((EXAMPLE / "textgauge.toml").read_text("utf-8"))["evaluation"][
        Path(example).parent.name
    ]["task"]
    found = drafted(cli)
    assert (found["task"], found["candidate"]) == (task, "PREDICTIONS")
    assert "# today" not in Path("textgauge.toml").read_text("utf-8")


def test_news_is_not_new(cli):
    found = drafted(
        cli,
        **{"新闻标注_txt": "a\nb\n" * 9, "news-v2_txt": "a\na\n" * 9, "news-v1_txt": "b\nb\n" * 9},
    )
    assert [found[role] for role in ("reference", "baseline", "candidate")] == [
        "新闻标注.txt",
        "news-v1.txt",
        "news-v2.txt",
    ]


def test_named_files_are_written_relative_to_the_project(cli, tmp_path):
    (tmp_path / "eval").mkdir()
    files = {"a.txt": "x\ny\n", "b.txt": "x\nx\n"}
    assert (
        cli(
            "init", "eval", "--task", "qa", "-r", "a.txt", "--candidate", "b.txt", files=files
        ).status
        == 0
    )
    assert (
        tg.build_report("eval").to_dict()["evaluations"]["qa"]["scores"]["exact_match"]["value"]
        == 0.5
    )


def test_nothing_is_overwritten(cli):
    done = cli("init", files={"textgauge.toml": "mine", "results.csv": mostly_right(5)})
    assert (done.status, Path("textgauge.toml").read_text()) == (2, "mine")


def test_files_that_do_not_match_are_refused_with_the_way_on(cli):
    done = cli("init", files={"gold.txt": "a\nb\n", "pred.txt": "a\n"})
    assert (done.status, Path("textgauge.toml").exists()) == (2, False)
    assert "--candidate" in done.err


def test_questions_with_no_answers_yet_are_not_queries(cli):
    questions = [
        {"id": f"q{i}", "question": f"Who is {i}?", "answers": [{"text": f"name {i}"}]}
        for i in range(30)
    ]
    articles = [{"id": q["id"], "paragraphs": [{"context": "…", "qas": [q]}]} for q in questions]
    assert drafted(cli, dev_json=json.dumps({"version": "1", "data": articles}))["task"] == "qa"


def test_log_probabilities_are_told_by_their_values(cli):
    assert drafted(cli, output_txt="-1.5 -0.25 -3\n-2 -0.5\n" * 10)["task"] == "perplexity"


def test_evaluations_get_names_of_their_own(tmp_path):
    for folder in (tmp_path, tmp_path / "classification"):
        folder.mkdir(exist_ok=True)
        (folder / "new.csv").write_text(mostly_right(5))
    assert len(tomllib.loads(tg.init(tmp_path).read_text("utf-8"))["evaluation"]) == 2
