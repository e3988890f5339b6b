import json
import re
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup

import textgauge as tg
from support.projects import EVALUATION, mostly_right, table, target, write
from textgauge.cli.commands.demo import EXAMPLE
from textgauge.core.diagnosis import Mark, Passage
from textgauge.report.highlights import MOST_CHARACTERS, Stretch, stretches


@pytest.fixture(scope="module")
def example():
    return tg.build_report(EXAMPLE, history=False)


def test_the_demo_writes_one_file_here_and_none_in_the_package(cli, tmp_path):
    before = sorted(EXAMPLE.rglob("*"))
    done = cli("demo", "--language", "zh")
    assert (done.status, [path.name for path in tmp_path.iterdir()]) == (
        0,
        ["textgauge-report.html"],
    )
    assert sorted(EXAMPLE.rglob("*")) == before
    page = Path("textgauge-report.html").read_text("utf-8")
    assert "合成数据" in page
    assert str(EXAMPLE) not in page
    soup = BeautifulSoup(page, "html.parser")
    for element in soup(["script", "style", "code", "dd"]):
        element.decompose()
    assert set(re.findall(r"[A-Za-z]{2,} [a-z]{2,}\b", soup.get_text("|"))) <= {"textgauge cases"}


def test_the_demo_copies_into_a_new_folder_only(cli, tmp_path):
    (tmp_path / "mine").mkdir()
    assert cli("demo", "--copy-to", "mine").status == 2
    assert list((tmp_path / "mine").iterdir()) == []


def test_the_example_report_finds_what_was_planted(example):
    goals = [action.goal for action in example.actions if action.goal]
    assert (goals[0].label, goals[0].kind) == ("违约风险", "missed")
    assert "租赁" in {goal.stratum for goal in goals}
    assert "invented_number" in {goal.kind for goal in goals}
    assert {check["light"] for check in example.to_dict()["targets"]} == {"red", "amber", "green"}


def test_every_form_has_the_scores_of_the_score_command(example, tmp_path):
    score = tg.score(
        "ranking", prediction=EXAMPLE / "search/new.run", reference=EXAMPLE / "search/qrels.txt"
    )["ndcg@10"]
    digest = sha256((EXAMPLE / "search/new.run").read_bytes()).hexdigest()[:16]
    for suffix in (".html", ".md", ".json"):
        example.save(tmp_path / f"report{suffix}")
        assert digest in (tmp_path / f"report{suffix}").read_text("utf-8")
    saved = json.loads((tmp_path / "report.json").read_text("utf-8"))
    assert saved["evaluations"]["search"]["scores"]["ndcg@10"].items() >= score.to_dict().items()
    for form in (example.html, example.markdown):
        assert all(f"{number:.3f}" in form for number in (score.value, score.low, score.high))


@pytest.mark.parametrize("option", [("-o", "report.pdf"), ("--language", "fr")])
def test_a_bad_option_is_refused_before_the_history_grows(cli, tmp_path, option):
    write(tmp_path, EVALUATION, new=mostly_right(5))
    assert cli("report", *option).status == 2
    assert not list(tmp_path.glob("*.sqlite"))


@pytest.mark.parametrize(
    ("task", "content"),
    [
        ("classification", mostly_right(0)),
        ("classification", table(("a,b", 1), ("b,", 1))),
        ("classification", table(("1,0.9", 9), ("0,0.95", 9), header="reference,score")),
        ("qa", table(("Paris,in Paris", 9), ("Rome,", 9))),
        ("generation", table(("one two,", 12))),
        ("ratings", table(("3", 9), ("5", 9), header="rating")),
    ],
)
def test_odd_results_make_a_page(tmp_path, task, content):
    project = EVALUATION.replace("classification", task) + 'baseline = "new.csv"\n'
    path = write(tmp_path, project + 'metrics = "roc_auc"' * ("score" in content), new=content)
    tg.build_report(path)
    text = BeautifulSoup(tg.build_report(path).html, "html.parser").main.get_text(" ")
    assert "No targets are set yet" in text
    assert "across runs" in text
    assert not re.search(r"\b(None|nan|inf)\b", text)


def test_the_page_stays_small_with_many_labels_strata_and_long_texts(tmp_path):
    random, size = np.random.default_rng(0), 3000
    labels = {side: random.integers(0, 500, size) for side in ("reference", "prediction")}
    frame = pl.DataFrame(
        {
            **labels,
            "text": ["很长的文本" * 400] * size,
            "shop": [f"s{i % 150}" for i in range(size)],
        }
    )
    path = write(
        tmp_path,
        EVALUATION + 'by = "shop"' + target('at_least = 0.5\neach = "shop"'),
        new=frame.write_csv(),
    )
    assert len(tg.build_report(path, history=False).html.encode()) < 250_000


def test_long_generated_texts_in_many_evaluations_stay_under_a_megabyte(tmp_path):
    random = np.random.default_rng(0)
    characters = random.choice(list("法院判令被告返还押金"), (3, 50, 500))
    gold, old, new = (["".join(text) for text in side] for side in characters)
    sides = {
        name: pl.DataFrame({"text": gold, "reference": gold, "prediction": texts}).write_csv()
        for name, texts in {"old": old, "new": new}.items()
    }
    evaluation = (
        '[evaluation.e{}]\ntask = "generation"\nbaseline = "old.csv"\ncandidate = "new.csv"\n'
    )
    path = write(
        tmp_path, "".join(evaluation.format(n) + 'metrics = "cer"\n' for n in range(4)), **sides
    )
    assert 300_000 < len(tg.build_report(path, history=False).html.encode()) < 1_000_000


def test_a_fault_shows_over_a_match_and_no_character_is_lost():
    marks = (Mark(0, 5, "correct", "ORG"), Mark(2, 4, "spurious", "LOC"))
    assert stretches(Passage("prediction", "😀在北京银行", marks)) == [
        Stretch("😀在", "correct", "ORG"),
        Stretch("北京", "spurious", "LOC"),
        Stretch("银", "correct", "ORG"),
        Stretch("行"),
    ]


def test_a_long_passage_is_cut_around_its_fault():
    marks = (Mark(0, 1, "correct"), Mark(5000, 5005, "missed"))
    found = stretches(Passage("reference", "a" * 5000 + "FAULT" + "b" * 5000, marks))
    assert Stretch("FAULT", "missed") in found
    assert len("".join(stretch.text for stretch in found)) == MOST_CHARACTERS + len("……")
