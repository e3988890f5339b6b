import numpy as np
import polars as pl

import textgauge as tg


def runs(seed, weak):
    random = np.random.default_rng(seed)
    fields = pl.DataFrame({name: random.choice(list("abcd"), 8000) for name in ("x", "y", "z")})
    drop = 0.4 * fields.select(weak).to_series().to_numpy()
    scores = (random.random(8000) < chance for chance in (0.8, 0.8 - drop))
    return [tg.score("ratings", prediction=values * 1.0, meta=fields) for values in scores]


def confirmed(findings):
    return [(f.field, f.value) for f in findings if f.difference.verdict == "worse"]


def test_a_weak_slice_is_found():
    _, run = runs(0, pl.col("y") == "c")
    assert confirmed(run.discover())[0] == ("y", "c")


def test_a_regression_in_two_crossed_fields_is_found():
    comparison = tg.compare(*runs(0, (pl.col("x") == "a") & (pl.col("z") == "d")), discover=True)
    field, value = confirmed(comparison.comparisons[0].discovered)[0]
    assert dict(zip(field.split("*"), value.split(" × "), strict=True)) == {"x": "a", "z": "d"}


def test_noise_is_seldom_confirmed():
    nothing = pl.col("x") == "none"
    assert sum(bool(confirmed(runs(seed, nothing)[1].discover())) for seed in range(20)) <= 2


def test_a_drop_everywhere_is_no_slices_fault():
    random = np.random.default_rng(1)
    old, fields = random.normal(size=4000), {"all": ["x"] * 3990 + ["y"] * 10}
    new = old - 1 + random.normal(size=4000)
    assert (
        tg.compare("ratings", old, new, meta=fields, discover=True).comparisons[0].discovered == ()
    )
