from itertools import combinations

import numpy as np
import polars as pl
import pytest

from support.laws import check_laws, value_of
from support.ratings import rated
from textgauge.core.errors import InputError
from textgauge.core.examples import SPANS, Examples


def marked(items):
    """Each item as a list of its raters' sets of spans."""
    rows = [
        [
            {"rater": f"r{n}", "label": [{"start": s, "end": e, "label": t} for s, e, t in spans]}
            for n, spans in enumerate(item)
        ]
        for item in items
    ]
    kind = pl.List(pl.Struct({"rater": pl.String, "label": SPANS}))
    return Examples("agree", pl.DataFrame({"prediction": pl.Series(rows, dtype=kind)}))


def test_it_pools_every_pair_of_raters():
    random = np.random.default_rng(0)
    pool = [(0, 2, "PER"), (0, 3, "PER"), (4, 6, "LOC"), (4, 6, "ORG")]
    items = [
        [{span for span in pool if random.random() < 0.5} for _ in range(random.integers(1, 5))]
        for _ in range(40)
    ]
    pairs = [pair for item in items for pair in combinations(item, 2)]
    expected = sum(2 * len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    assert value_of(marked(items), "span_f1") == pytest.approx(expected)
    check_laws(marked(items), "span_f1")


@pytest.mark.parametrize(("match", "expected"), [("exact", 0), ("overlap", 1), ("token", 0.8)])
def test_a_boundary_that_is_one_off(match, expected):
    examples = marked([[[(0, 2, "PER")], [(0, 3, "PER")]]])
    assert value_of(examples, f"span_f1(match={match})") == expected


def test_no_spans_is_undefined():
    assert np.isnan(value_of(marked([[[], []]]), "span_f1"))


def test_labels_and_spans_each_refuse_the_others_metrics():
    with pytest.raises(InputError, match="Use span_f1"):
        value_of(marked([[[], []]]), "alpha")
    with pytest.raises(InputError, match="these ratings are labels"):
        value_of(rated("ab", "ab"), "span_f1")
