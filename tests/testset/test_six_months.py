"""One team's monthly routine, through the command line, from July to January."""

import datetime as dt
import json
import random
from pathlib import Path

import polars as pl

from support.traffic import log_of, queries, run_killed

SLANG = "破防"
"""Arrives in the third month. It marks a complaint, which the models learn a month later."""
SIZE = 100


def truth(text):
    return "complaint" if SLANG in text or ord(text[0]) % 2 else "question"


def model(text, month):
    """It is always wrong on a few texts."""
    guess = truth(text if month >= 4 else text.replace(SLANG, ""))
    return "other" if ord(text[1]) % 20 == 0 else guess


def traffic(month):
    draw = random.Random(month)
    share = 0.3 if month >= 3 else 0
    texts = [
        f"{text[:-3]}，{SLANG}" if draw.random() < share else text for text in queries(1000, month)
    ]
    return texts, draw.choices(["north", "south"], [3, 1], k=len(texts))


def label_in_doccano(path):
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    Path(path).write_text(
        "".join(json.dumps(r | {"label": [truth(r["text"])]}) + "\n" for r in rows)
    )


def test_six_months(cli):
    def testset(command, *arguments):
        finished = cli("testset", command, "set", *arguments, "--json")
        assert finished.status == 0, finished.err
        return finished.json

    def predict(month):
        Path("cases.jsonl").unlink(missing_ok=True)
        assert cli("testset", "cases", "set", "cases.jsonl").status == 0
        cases = pl.read_ndjson("cases.jsonl")
        answers = pl.Series([model(text, month) for text in cases["text"]])
        cases.select("id", prediction=answers).write_csv(f"m{month}.csv")
        return f"m{month}.csv"

    def first_score():
        return cli("score", "classification", "m0.csv", "-r", "set@v0", "--json").json

    days = [dt.date(2026, 7, 1) + dt.timedelta(30 * month) for month in range(7)]
    texts, regions = (column[:200] for column in traffic(0))
    gold = {"id": range(200), "text": texts, "label": map(truth, texts), "region": regions}
    pl.DataFrame(gold).write_csv("gold.csv")
    testset("release", "v0", "gold.csv", "--date", days[0])
    testset("record", predict(0), "--date", days[0])
    at_first, stale, solved = first_score(), [], []

    for month in range(1, 7):
        today, batch = ("--date", days[month]), f"batch{month}.jsonl"
        texts, regions = traffic(month)
        repeats = [f"{text}啊" for text in traffic(0)[0][:200]]
        log_of(texts + repeats, days[month], region=regions + regions[:200]).write_csv("log.csv")
        rot = testset("rot", "log.csv", *today)
        stale.append(SLANG in [word["word"] for word in rot["drift"]["new_words"]] and rot["stale"])

        testset("refresh", "log.csv", batch, "--size", SIZE, "--by", "region", *today)
        label_in_doccano(batch)
        release = ("release", f"v{month}", batch, "--add", *today)
        if month == 4:
            before = testset("list")
            run_killed(1, "testset", release[0], "set", *release[1:])
            assert testset("list") == before
            assert len(testset("verify")["unlisted"]) == 1
        assert testset(*release)["changes"]["counts"]["added"] == SIZE

        testset("record", predict(month), *today)
        solved.append(len(testset("age", "--release", f"v{month}.1", *today)["solved"]))

    assert stale == [False, False, True, False, False, False]
    assert [count > 0 for count in solved] == [False, False, True, True, True, True]
    assert testset("verify")["unlisted"] == []
    assert first_score() == at_first

    last = testset("list")["versions"][-1]
    sizes = {part: stored["cases"] for part, stored in last["parts"].items()}
    assert sizes == {"core": 200 + 6 * SIZE - sum(solved), "regression": sum(solved)}
    assert not any(change["text"].endswith("啊") for change in testset("diff", "v0")["changes"])
    unsolved = testset("age", "--date", days[-1])["unsolved"]
    assert unsolved
    assert set(unsolved) <= set(pl.read_ndjson("cases.jsonl")["id"])

    # The slang first lowers the score through the test set, and then the model mends it.
    arrival = testset("split", "v2", "m2.csv", "v3", "m3.csv", "-m", "accuracy")["metrics"]
    mending = testset("split", "v3", "m3.csv", "v4", "m4.csv", "-m", "accuracy")["metrics"]
    assert arrival["accuracy"]["model"]["value"] == 0
    assert arrival["accuracy"]["test_set"]["high"] < 0
    assert mending["accuracy"]["model"]["verdict"] == "better"
    assert [r["version"] for r in testset("list", "--model", "m4")["records"]] == ["v4"]
