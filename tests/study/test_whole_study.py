import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import textgauge as tg
from support import studies
from support.studies import CRITERIA, careless, drifting, hand_in, main_round
from textgauge.formats.load import load_side
from textgauge.formats.request import Reading
from textgauge.study import outcome


def test_a_whole_study_catches_the_careless_rater_and_the_drifting_one(cli, tmp_path):
    files = {f"{name}.txt": "\n".join(texts) for name, texts in studies.systems().items()}
    files["inputs.txt"] = "\n".join(f"input {n}" for n in range(160))
    new = cli(
        "study",
        "new",
        "s",
        "alder.txt",
        "birch.txt",
        "--source",
        "inputs.txt",
        "--raters",
        4,
        files=files,
    )
    assert new.status == 0
    study = tg.Study(tmp_path / "s")
    assert study.status().owed == dict.fromkeys(["rater_a", "rater_b", "rater_c", "rater_d"], 50)

    first = hand_in(study, rater_d=careless)
    assert [(c.rater, *c.against) for c in first.checks if c.failed] == [
        ("rater_a", "rater_d"),
        ("rater_b", "rater_d"),
        ("rater_c", "rater_d"),
    ]
    assert "calibration-1-rater_a+rater_d.xlsx" in cli("study", "next", "s").out
    assert len(list((tmp_path / "s/discuss").iterdir())) == 3

    second = hand_in(study, rater_d=careless)
    assert second.raters("admitted") == ["rater_a", "rater_b", "rater_c"]
    assert "rater_d is under the bar" in cli("study", "status", "s").out
    assert cli("study", "next", "s", "--json").json["items"] == 105
    assert "stays blind" in cli("study", "result", "s").err
    assert not outcome("s").finished
    assert not outcome("s").scores

    last = hand_in(study, rater_c=drifting)
    assert last.standing == {"rater_a": "done", "rater_b": "done", "rater_c": "flagged"}
    assert last.finished
    result = cli("study", "result", "s", "--json").json
    assert result["raters"] == ["rater_a", "rater_b"]
    assert result["n"] == 50
    [comparison] = result["comparisons"]
    assert (comparison["baseline"], comparison["candidate"]) == ("alder", "birch")
    for difference in comparison["differences"].values():
        assert difference["verdict"] == "better"
        assert 0 < difference["detectable"] < 0.6
    assert any(note.startswith("rater_d: not admitted") for note in result["notes"])
    assert any(note.startswith("rater_c: ") and "left out" in note for note in result["notes"])
    assert outcome("s").to_dict() == result
    assert "birch - alder" in cli("study", "result", "s", "-o", "all.csv").out
    assert pl.read_csv("all.csv").height == 50 * 2 * 3


@pytest.fixture
def finished(tmp_path):
    written = studies.systems(60, alder=0, birch=0.5, cedar=0)
    study = main_round(tmp_path, written, reference=studies.systems(60, best=1)["best"])
    hand_in(study)
    return study, written


def test_means_and_differences_take_the_case_as_the_unit(finished):
    study, _ = finished
    by_case = study.ratings().group_by("system", "id").agg(pl.col(CRITERIA).mean()).sort("id")
    result = study.result()
    assert list(result.differences) == [("alder", "birch"), ("alder", "cedar"), ("birch", "cedar")]
    for criterion in CRITERIA:
        old, new = (by_case.filter(system=s)[criterion].to_numpy() for s in ("alder", "birch"))
        assert result.scores["birch"][criterion].value == pytest.approx(new.mean())
        difference = result.differences["alder", "birch"][criterion]
        paired = stats.ttest_rel(new, old).confidence_interval()
        assert (difference.low, difference.high) == pytest.approx(paired)
        reach = stats.norm.isf(0.05 / 9 / 2) + stats.norm.ppf(0.8)
        assert difference.detectable == pytest.approx(reach * stats.sem(new - old))
        assert result.differences["alder", "cedar"][criterion].verdict == "inconclusive"


def test_planted_items_stay_out_of_the_result(finished):
    study, _ = finished
    assert study.status().items > study.ratings()["output"].n_unique()
    assert study.ratings()["id"].n_unique() == 50


def test_the_unblinded_ratings_never_replace_the_stored_ones(finished):
    study, _ = finished
    for place in ("ratings.jsonl", "packets/main/all.xlsx"):
        with pytest.raises(tg.InputError, match="the study's own"):
            study.ratings(study.folder / place)


def test_one_system_on_a_few_cases_gets_means_and_the_reason_for_no_interval(tmp_path):
    study = main_round(tmp_path, studies.systems(4, alone=0))
    hand_in(study, rater_a=studies.exact, rater_b=studies.exact)
    result = study.result()
    assert (result.differences, result.scores["alone"]["fluency"].low) == ({}, None)
    assert "at least 10 independent units" in repr(result)


def test_the_outcome_knows_which_outputs_were_rated(finished):
    study, written = finished

    def system_of(texts):
        return outcome(study.folder).system_of(
            load_side("generation", texts, "prediction", Reading())
        )

    assert system_of(written["birch"]) == "birch"
    assert system_of([f"{text}!" for text in written["birch"]]) is None


def test_metrics_and_a_judge_are_correlated_with_the_raters(finished, cli):
    study, written = finished
    people = study.ratings().group_by("id", "system", "output").agg(pl.col(CRITERIA).mean())
    noise = np.random.default_rng(0).normal(size=people.height)
    judge = people.select("id", "system", fluency=pl.col("fluency") + noise, length=pl.lit(noise))
    judge.sample(fraction=1, shuffle=True, seed=1).write_csv("judge.csv")
    [row] = cli("study", "correlate", study.folder, "--judge", "judge.csv", "--json").json[
        "correlations"
    ]
    assert (row["measure"], row["criterion"], row["n"]) == ("judge", "fluency", 150)
    for name, oracle in [
        ("pearson", stats.pearsonr),
        ("spearman", stats.spearmanr),
        ("kendall", stats.kendalltau),
    ]:
        score = row["scores"][name]
        assert score["value"] == pytest.approx(
            oracle(judge["fluency"], people["fluency"].round(9))[0]
        )
        assert 0 < score["low"] < score["value"] < score["high"] < 1

    truth = {name: studies.truth_of(texts)[:, 1].tolist() for name, texts in written.items()}
    by_row = study.correlate("chrf", judge=truth)
    assert by_row["judge: score", "relevance"]["pearson"].value > 0.95
    assert by_row["judge: score", "fluency"]["pearson"].value < 0.5
    assert by_row["chrf", "fluency"].n == 150
    assert "rougeL" in cli("study", "correlate", study.folder).out


def test_a_judges_gaps_are_counted_and_a_systems_letter_case_is_no_gap(finished):
    study, _ = finished
    ratings = study.ratings().filter(rater="rater_a")
    judge = ratings.select("id", pl.col("system").str.to_uppercase(), "fluency").head(140)
    assert "judge has no score for 10 of the rated" in repr(study.correlate(judge=judge))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,score\n1,3\n", "which system"),
        ("id,system,score\n1,aldre,3\n", "Did you mean 'alder'"),
        ("id,system,score\nx,alder,3\n", "none of the rated outputs"),
        ("id,system,score\n1,alder,3\n1,alder,4\n", "line 3: this output is scored twice"),
        ("id,system,verdict\n1,alder,3\n", "--judge-column"),
    ],
)
def test_a_judges_table_that_does_not_fit_is_refused(finished, cli, table, message):
    done = cli("study", "correlate", finished[0].folder, "--judge", "j.csv", files={"j.csv": table})
    assert done.status == 2
    assert message in done.err


def test_an_unfinished_study_is_unblinded_only_on_request(tmp_path):
    study = main_round(tmp_path)
    studies.filled(studies.packet_of(study, "rater_a")).head(60).write_csv(tmp_path / "a.csv")
    study.collect(tmp_path / "a.csv")
    with pytest.raises(tg.InputError, match="stays blind"):
        study.ratings()
    assert "still owed" in str(outcome(study.folder).notes[0])
    early = study.result(unfinished=True)
    assert not early.finished
    assert 1 < early.scores["alder"]["fluency"].value < 5
    assert "not finished" in repr(early)


def test_a_newer_or_damaged_folder_is_refused(tmp_path):
    study = main_round(tmp_path)
    (study.folder / "ratings.jsonl").write_text("{")
    with pytest.raises(tg.InputError, match=r"ratings\.jsonl: the file is damaged"):
        study.status()
    manifest = study.folder / "study.json"
    manifest.write_text(json.dumps({"format": 2}))
    with pytest.raises(tg.InputError, match="its format is 2"):
        study.status()
    with pytest.raises(tg.InputError, match="not a study"):
        tg.Study(tmp_path / "nowhere").collect()
