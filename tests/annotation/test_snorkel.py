import re
import shutil
from importlib.resources import files
from pathlib import Path

import pytest

from support.annotations import records

PAGE = Path(__file__).parents[2] / "docs" / "annotation.md"


def test_the_recipe_agrees_with_snorkels_own_scores(tmp_path, monkeypatch):
    labeling = pytest.importorskip("snorkel.labeling", reason="snorkel is not installed")
    shutil.copytree(files("textgauge") / "example" / "topics", tmp_path / "topics")
    monkeypatch.chdir(tmp_path)
    [recipe] = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    exec(recipe, made := {})

    truth, votes = made["gold"].label.map(made["LABELS"].index).to_numpy(), made["on_gold"]
    ours = [score.value for score in made["rule_scores"].values()]
    assert ours == pytest.approx(labeling.LFAnalysis(votes).lf_empirical_accuracies(truth))
    assert min(ours) < 1
    assert made["modelled"]["accuracy"].value == (made["model"].predict(votes) == truth).mean()

    weak = records("weak.jsonl")
    unlabelled = (made["model"].predict(made["on_pool"]) == -1).sum()
    assert [bool(row["label"]) for row in weak] == [False] * unlabelled + [True] * (
        250 - unlabelled
    )
    assert 0 < unlabelled < 250
    confidences = [row["confidence"] for row in weak[unlabelled:]]
    assert confidences == sorted(confidences)
