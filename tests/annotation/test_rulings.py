import json
import random
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg
from support.annotations import fill, guideline, jsonl, records, rows_of

LABELS = {
    "a.csv": "id,text,label,region\n007,=退钱,退款,北\n2,没到,物流,南\n"
    "3,太慢,物流,南\n4,差评,投诉,北\n5,退,退款,北\n",
    "b.csv": "id,text,label\n4,差评,物流\n3,太慢,投诉\n2,没到,物流\n007,=退钱,投诉\n",
}
TRUTH = {"007": "退款", "2": "物流", "3": "投诉", "4": "退款", "5": "退款"}
TEXT = "😀张三在北京大学见了李四，李四住在上海"
SPANS = {
    "a.jsonl": jsonl(
        [
            {
                "id": 1,
                "text": TEXT,
                "label": [[1, 3, "PER"], [4, 8, "ORG"], [13, 15, "PER"], [17, 19, "LOC"]],
            }
        ]
    ),
    "b.jsonl": jsonl(
        [{"id": 1, "text": TEXT, "label": [[17, 19, "LOC"], [4, 6, "LOC"], [1, 3, "PER"]]}]
    ),
}


def truthfully(row):
    return TRUTH[row["id"]]


def merge(cli, *options, files=LABELS):
    return cli("annotation", "merge", *files, "-o", "gold.jsonl", "--json", *options)


def gold():
    return {row["id"]: row["reference"] for row in records("gold.jsonl")}


@pytest.fixture
def sheet(cli):
    assert cli("annotation", "disagreements", *LABELS, "-o", "d.csv", files=LABELS).status == 0
    return "d.csv"


@pytest.mark.parametrize("name", ["d.xlsx", "d.csv", "d.jsonl"])
def test_rulings_in_a_sorted_sheet_make_a_gold_file_that_scores(cli, name):
    done = cli("annotation", "disagreements", *LABELS, "-o", name, "--json", files=LABELS)
    assert (done.json["n"], done.json["total"]) == (3, 4)
    assert rows_of(name)["answers"][0] == "投诉 (b)\n退款 (a)"
    fill(name, "reason", lambda row: "见规范" if row["id"] == "4" else None)
    fill(name, "ruling", truthfully, then=pl.DataFrame.reverse)
    counts = merge(cli, "--rulings", name).json["counts"]
    assert {how: n["items"] for how, n in counts.items()} == {
        "one annotator": 1,
        "agreement": 1,
        "ruling": 3,
    }
    assert gold() == TRUTH
    assert records("gold.jsonl")[3]["reason"] == "见规范"
    run = tg.score("classification", prediction="a.csv", reference="gold.jsonl", by="region")
    assert run["accuracy"].value == 3 / 5


def test_open_items_are_left_out_only_if_asked_and_a_second_sheet_closes_them(cli, sheet):
    fill(sheet, "ruling", lambda row: {"007": "退款", "3": "（剔除）"}.get(row["id"]))
    assert "1 of the items in dispute lack a ruling (4)" in merge(cli, "--rulings", sheet).err
    assert not Path("gold.jsonl").exists()
    assert "run high" in merge(cli, "--rulings", sheet, "--unfinished").json["notes"][0]
    assert list(gold()) == ["007", "2", "5"]

    cli("annotation", "disagreements", *LABELS, "--rulings", sheet, "-o", "rest.xlsx")
    assert rows_of("rest.xlsx")["id"].to_list() == ["4"]
    both = ["--rulings", sheet, "--rulings", fill("rest.xlsx", "ruling", truthfully)]
    assert "exists already" in merge(cli, *both).err
    assert merge(cli, *both, "--replace").json["counts"]["dropped"] == {"items": 1}
    assert list(gold()) == ["007", "2", "4", "5"]
    assert (
        cli("annotation", "disagreements", *LABELS, *both, "-o", "x.csv", "--json").json["n"] == 0
    )


def test_a_filled_sheet_is_never_written_over(cli, sheet):
    filled = Path(fill(sheet, "ruling", truthfully)).read_bytes()
    for options in ([], ["--rulings", sheet, "--replace"]):
        assert cli("annotation", "disagreements", *LABELS, "-o", sheet, *options).status == 2
    assert Path(sheet).read_bytes() == filled


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (
            pl.col("ruling").replace("投诉", "投诉单"),
            "there is no label '投诉单'. Did you mean '投诉'?",
        ),
        (pl.col("code").reverse(), "Only some of the columns were sorted"),
        (pl.col("code").shift(), "a ruling and no code"),
        (pl.col("code") + "0", "no such disagreement"),
    ],
)
def test_a_ruling_that_cannot_be_used_is_refused(cli, sheet, spoil, says):
    fill(sheet, "ruling", truthfully, then=lambda frame: frame.with_columns(spoil))
    done = merge(cli, "--rulings", sheet, "--unfinished")
    assert "d.csv, line " in done.err
    assert says in done.err


def test_two_sheets_may_repeat_a_ruling_but_not_contradict_it(cli, sheet):
    Path("e.csv").write_bytes(Path(fill(sheet, "ruling", truthfully)).read_bytes())
    assert merge(cli, "--rulings", sheet, "--rulings", "e.csv").status == 0
    fill("e.csv", "ruling", lambda row: "退款")
    done = merge(cli, "--rulings", sheet, "--rulings", "e.csv", "--replace")
    assert "item '3' was ruled otherwise in d.csv" in done.err


def test_the_guideline_admits_a_label_that_nobody_gave(cli, sheet):
    Path("g.toml").write_text(guideline("Other"))
    fill(sheet, "ruling", lambda row: " other")
    merge(cli, "--rulings", sheet, "--guideline", "g.toml")
    assert gold()["4"] == "Other"


@pytest.mark.parametrize(("label", "typed"), [("007", "7"), ("1.10", "1.1"), ("4分", "4")])
def test_a_label_that_looks_like_a_number_keeps_its_spelling(cli, label, typed):
    files = {"a.csv": f"id,label\n1,{label}\n", "b.csv": "id,label\n1,010\n"}
    cli("annotation", "disagreements", *files, "-o", "d.csv", files=files)
    merge(cli, "--rulings", fill("d.csv", "ruling", lambda _: typed), files=files)
    assert gold() == {"1": label}


def test_files_that_share_no_item_are_refused(cli):
    files = {"a.csv": "id,label\n1,x\n", "b.csv": "id,label\n01,y\n"}
    assert "no item has two" in cli("annotation", "merge", *files, "-o", "g.csv", files=files).err


def test_items_without_ids_are_joined_and_kept_by_their_text(cli):
    files = {"a.csv": "text,label\np,x\nq,y\n", "b.csv": "text,reference\nq,y\n"}
    cli("annotation", "merge", *files, "-o", "g.csv", "--item-column", "text", files=files)
    assert rows_of("g.csv")[:, :2].to_dict(as_series=False) == {
        "text": ["p", "q"],
        "reference": ["x", "y"],
    }


def test_several_labels_stay_several(cli):
    files = {
        "a.jsonl": jsonl([{"id": 1, "label": ["x", "y"]}, {"id": 2, "label": ["x"]}]),
        "b.jsonl": jsonl([{"id": 1, "label": ["y", "x"]}, {"id": 2, "label": ["z"]}]),
    }
    cli("annotation", "disagreements", *files, "-o", "d.xlsx", files=files)
    merge(cli, "--rulings", fill("d.xlsx", "ruling", lambda row: "z＋x"), files=files)
    assert gold() == {"1": ["x", "y"], "2": ["x", "z"]}


@pytest.mark.parametrize(
    ("rulings", "spans"),
    [
        (["b", "Ａ"], [(4, 8, "ORG")]),
        (["A", "B"], [(4, 6, "LOC"), (13, 15, "PER")]),
        (['[[4, 8, "loc"]]', '{"ORG": ["李四"]}'], [(4, 8, "LOC"), (13, 15, "ORG")]),
        (["[]", "[]"], []),
    ],
)
def test_entities_are_ruled_stretch_by_stretch(cli, rulings, spans):
    cli("annotation", "disagreements", *SPANS, "-o", "d.xlsx", files=SPANS)
    first = rows_of("d.xlsx").row(0, named=True)
    assert first["text"].startswith("😀张三在【北京大学】见")
    assert first["answers"] == "A: 北京 [LOC 4-6] (b)\nB: 北京大学 [ORG 4-8] (a)"
    answers = iter(rulings)
    merge(cli, "--rulings", fill("d.xlsx", "ruling", lambda row: next(answers)), files=SPANS)
    assert [tuple(span.values()) for span in gold()["1"]] == [
        (1, 3, "PER"),
        *spans,
        (17, 19, "LOC"),
    ]


@pytest.mark.parametrize(
    ("ruling", "says"),
    [
        ("C", "one of A, B"),
        ('{"PER": ["王五"]}', "not in the text"),
        ('[[4, 80, "PER"]]', "no span"),
    ],
)
def test_entities_that_are_no_ruling(cli, ruling, says):
    cli("annotation", "disagreements", *SPANS, "-o", "d.csv", files=SPANS)
    assert (
        says in merge(cli, "--rulings", fill("d.csv", "ruling", lambda _: ruling), files=SPANS).err
    )


def test_a_letter_does_not_outlive_the_answers_that_it_chose_between(cli):
    cli("annotation", "disagreements", *SPANS, "-o", "d.csv", files=SPANS)
    Path("b.jsonl").write_text(SPANS["b.jsonl"].replace("[4, 6", "[6, 8"), encoding="utf-8")
    done = merge(cli, "--rulings", fill("d.csv", "ruling", lambda _: "A"), files=SPANS)
    assert "no such disagreement" in done.err


@pytest.mark.parametrize("suffix", ["conll", "jsonl"])
@pytest.mark.parametrize("tokens", [["in", "New", "York"], ["在", "北京", "大学"]])
def test_tags_become_spans_that_score_against_tags(cli, tokens, suffix):
    def written(*tags):
        if suffix == "jsonl":
            return jsonl([{"tokens": tokens, "ner_tags": tags}])
        return "".join(f"{token} {tag}\n" for token, tag in zip(tokens, tags, strict=True))

    files = {
        f"a.{suffix}": written("O", "B-LOC", "I-LOC"),
        f"b.{suffix}": written("O", "O", "B-LOC"),
    }
    cli("annotation", "disagreements", *files, "-o", "d.csv", files=files)
    assert f"【{tokens[1]}" in rows_of("d.csv")["text"][0]
    merge(cli, "--rulings", fill("d.csv", "ruling", lambda _: "A"), files=files)
    scores = [
        tg.score("ner", prediction=name, reference="gold.jsonl")["micro_f1"] for name in files
    ]
    assert [score.value for score in scores] == [1, 0]


@pytest.mark.parametrize("name", ["gold.jsonl", "gold.csv", "gold.xlsx"])
def test_siding_with_one_annotator_throughout_gives_that_annotators_entities(tmp_path, name):
    chance = random.Random(0)
    pool = [[start, start + size, kind] for start in range(9) for size in (1, 3) for kind in "XY"]
    work = {
        rater: [
            {"id": n, "text": "abcdefghijkl", "label": chance.sample(pool, chance.randrange(4))}
            for n in range(60)
        ]
        for rater in ("r_a", "r_b", "r_c")
    }
    for rater, rows in work.items():
        (tmp_path / f"{rater}.jsonl").write_text(jsonl(rows))
    files, sheet = sorted(tmp_path.iterdir()), tmp_path / "d.xlsx"
    tg.disagreements(*files, output=sheet)
    fill(sheet, "ruling", lambda row: next(x[0] for x in row["answers"].split("\n") if "r_b" in x))
    tg.merge_rulings(*files, rulings=sheet, output=tmp_path / name)
    run = tg.score("ner", prediction=files[1], reference=tmp_path / name)
    assert (run.n, run["micro_f1"].value) == (60, 1)


@pytest.mark.parametrize(
    ("label", "typed"), [(["x", "y"], '["y", "x"]'), ([[1, 2, "X"]], '{"X": ["b"]}')]
)
def test_an_answer_typed_as_the_sheet_says_agrees_with_the_same_from_a_tool(cli, label, typed):
    Path("a.jsonl").write_text(jsonl([{"id": 1, "text": "ab", "label": label}]))
    pl.DataFrame({"id": 1, "text": "ab", "reference": typed}).write_csv("b.csv")
    assert tg.disagreements("a.jsonl", "b.csv", output="d.csv").n == 0


def test_a_label_studio_export_with_two_annotators(cli):
    def by(user, label):
        mark = {"from_name": "label", "type": "choices", "value": {"choices": [label]}}
        return {"completed_by": user, "result": [mark]}

    tasks = [{"id": 9, "data": {"id": "t1", "text": "a"}, "annotations": [by(1, "x"), by(2, "y")]}]
    files = {"export.json": json.dumps(tasks)}
    cli("annotation", "disagreements", *files, "-o", "d.csv", files=files)
    merge(cli, "--rulings", fill("d.csv", "ruling", lambda _: "y"), files=files)
    assert gold() == {"t1": "y"}
