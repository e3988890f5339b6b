"""Systems whose texts show their quality, and simulated raters who see only their packets."""

import re
import zlib

import numpy as np
import polars as pl

import textgauge as tg

CRITERIA = ["fluency", "relevance", "factuality"]


def systems(cases=160, seed=0, **lifts):
    """Each text ends in its three true scores. A system's lift raises them."""
    random = np.random.default_rng(seed)
    ease = random.normal(3, 1.2, (cases, 3))
    written = {}
    for name, lift in (lifts or {"alder": 0, "birch": 0.7}).items():
        truth = (ease + lift + random.normal(0, 0.5, ease.shape)).round().clip(1, 5).astype(int)
        tags = random.integers(10**6, size=cases)
        written[name] = [
            f"text {tag} q{a}{b}{c}" for tag, (a, b, c) in zip(tags, truth, strict=True)
        ]
    return written


def truth_of(texts):
    return np.array([list(map(int, re.search(r"q(\d+)$", text)[1])) for text in texts])


def exact(truth, random):
    return truth


def careful(truth, random):
    return truth + random.choice([-1, 0, 1], truth.shape, p=[0.06, 0.88, 0.06])


def careless(truth, random):
    return random.integers(1, 6, truth.shape)


def drifting(truth, random):
    """Grows kinder, by two points from the first item to the last."""
    return careful(truth, random) + np.linspace(0, 2, len(truth))[:, None].round().astype(int)


def tiring(truth, random):
    """Guesses through the last third."""
    late = np.arange(len(truth))[:, None] > 2 * len(truth) / 3
    return np.where(late, careless(truth, random), careful(truth, random))


def packet_of(study, rater, kind="xlsx"):
    status = study.status()
    return status.packets / f"{status.round}-{rater}.{kind}"


def filled(path, habit=exact, seed=0):
    """An English workbook's rows, with the scores that a rater of this habit would give."""
    frame = pl.read_excel(path, sheet_name="ratings", drop_empty_cols=False)
    random = np.random.default_rng([seed, zlib.crc32(path.name.encode())])
    scores = habit(truth_of(frame["Text to rate"]), random).clip(1, 5)
    return frame.with_columns(pl.DataFrame(scores, [c.title() for c in CRITERIA], orient="row"))


def hand_in(study, seed=0, **habits):
    """Every rater of the open round returns a full packet; `careful`, unless named."""
    inbox, status = study.folder.parent / "inbox", study.status()
    inbox.mkdir(exist_ok=True)
    for rater in status.owed:
        path = status.packets / f"{status.round}-{rater}.xlsx"
        filled(path, habits.get(rater, careful), seed).write_csv(inbox / f"{rater}.csv")
    study.collect(*(inbox / f"{rater}.csv" for rater in status.owed))
    return study.status()


def known_answers(count=8):
    texts = systems(count, seed=99, expert=0)["expert"]
    return pl.DataFrame(truth_of(texts), CRITERIA, orient="row").with_columns(
        output=pl.Series(texts), reference=pl.lit("what an expert wrote")
    )


def main_round(folder, written=None, **options):
    """A study that skips calibration."""
    options = {"calibration": 0, "known": known_answers(), "packet": "xlsx"} | options
    return tg.Study.new(folder / "study", written or systems(), **options)
