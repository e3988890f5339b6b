import warnings
from datetime import UTC, datetime

import matplotlib as mpl
import pytest
from bs4 import BeautifulSoup

import textgauge as tg
from textgauge.cli.commands.demo import EXAMPLE
from textgauge.core.results import Confusion
from textgauge.project.history import Point, Stretch
from textgauge.report import plots
from textgauge.report.figures.lines import trend
from textgauge.report.figures.matrix import confusion


def texts(figure):
    return [text.text for text in BeautifulSoup(plots.svg(figure, ""), "html.parser")("text")]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_each_plot_is_a_figure_that_can_be_saved(tmp_path):
    settings = mpl.rcParams.copy()
    drawn = tg.build_report(EXAMPLE, history=False).figures()
    assert drawn.keys() >= {"clauses/strata/micro_f1", "clauses/confusion", "topics/curves"}
    drawn["search/strata/ndcg@10"].savefig(tmp_path / "strata.png")
    assert (tmp_path / "strata.png").read_bytes().startswith(b"\x89PNG")
    assert "Candidate minus baseline, with its 95% interval" in texts(
        drawn["search/strata/ndcg@10"]
    )
    assert mpl.rcParams.copy() == settings


def test_chinese_needs_no_font(monkeypatch):
    monkeypatch.setattr(plots, "_fonts", lambda: ["DejaVu Sans"])
    with warnings.catch_warnings(action="error"):
        assert "违约风险" in texts(confusion([Confusion("违约风险", None, 3)], "zh"))


def test_a_matrix_of_many_labels_keeps_every_count():
    cells = [Confusion(f"l{i}", f"l{(i + 1) % 30}", i + 1) for i in range(30)]
    written = texts(confusion(cells, "en"))
    assert sum(int(text) for text in written if text.isdecimal()) == sum(cell.n for cell in cells)
    assert {"l29", "(other)"} <= set(written)


def test_a_trend_joins_no_points_across_a_change():
    points = [Point(datetime(2027, 1, day, tzinfo=UTC), 0.5, 0.4, 0.6) for day in range(1, 6)]
    figure = trend([Stretch(None, points[:2]), Stretch("test_set", points[2:])], [], "95%", "en")
    joined = [list(line.get_xdata()) for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert joined == [[0, 1], [2, 3, 4]]
    assert "T: new test set" in texts(figure)


@pytest.mark.parametrize("label", ["a" * 500 + "z", "长" * 500 + "z"])
def test_a_long_label_keeps_both_ends(label):
    fitted = plots.fitted(label, 80)
    assert 60 < plots.width_of(fitted) <= 80
    assert (fitted[0], fitted[-1]) == (label[0], "z")


def test_labels_that_differ_only_in_the_middle_are_told_apart():
    labels = [f"customer_support_intent_{kind}_was_not_received" for kind in ("card", "loan")]
    assert len(set(plots.told_apart(labels, 96))) == 2
