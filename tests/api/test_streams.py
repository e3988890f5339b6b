import os
import pickle
import signal
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from textgauge.analysis import systems
from textgauge.formats.batches import batches

OPTIONS = {"metrics": ["accuracy", "macro_f1"], "by": "region", "unit": "user"}
SHARDS = 8


@pytest.fixture(scope="module")
def data():
    random, size = np.random.default_rng(0), 8000
    # Sorted, so that the shards see different labels.
    gold = np.sort(random.integers(12, size=size))
    old, new = (np.where(random.random(size) < right, gold, 0) for right in (0.7, 0.75))
    columns = {"id": np.arange(size), "reference": gold, "old": old, "new": new}
    fields = {"region": random.choice(["n", "s"], size), "user": random.integers(3000, size=size)}
    return pl.DataFrame(columns | fields)


def system(data, name="new"):
    return data.select("id", "reference", "region", "user", prediction=name)


def sharded(frame, folder):
    folder.mkdir()
    for number, shard in enumerate(frame.iter_slices(len(frame) // SHARDS)):
        shard.write_parquet(folder / f"part-{number}.parquet")
    return folder


def numbers(result):
    """Every number in a result's JSON, but for counts of errors."""
    if isinstance(result, dict):
        return [n for key, part in result.items() if key != "errors" for n in numbers(part)]
    if isinstance(result, list):
        return [n for part in result for n in numbers(part)]
    return [result] if isinstance(result, int | float) else []


def assert_same(found, expected):
    assert numbers(found.to_dict()) == pytest.approx(numbers(expected.to_dict()))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(systems, "batches", partial(batches, size=2000))


def test_accumulators_merge_to_the_whole(data):
    ranks = [tg.Accumulator("classification", **OPTIONS) for _ in range(3)]
    for number, batch in enumerate(system(data).iter_slices(100)):
        ranks[number * 2 // 80].add(data=batch)
    merged = tg.Accumulator("classification").merge(*pickle.loads(pickle.dumps(ranks)))
    assert_same(merged.result(), tg.score("classification", data=system(data), **OPTIONS))


def test_a_batch_may_be_all_wrong():
    accumulator = tg.Accumulator("classification", metrics="accuracy")
    accumulator.add(prediction=["a", "a"], reference=["b", "b"])
    assert accumulator.result()["accuracy"].value == 0
    accumulator.add(prediction=["a", "b"], reference=["a", "b"])
    assert accumulator.result()["accuracy"].value == 0.5


def test_an_accumulator_keeps_totals_not_examples():
    accumulator, random = tg.Accumulator("ratings"), np.random.default_rng(0)
    sizes = [len(pickle.dumps(accumulator.add(prediction=random.random(50_000)))) for _ in range(3)]
    assert max(sizes) < 50_000
    with pytest.raises(tg.InputError, match="only their totals were kept"):
        accumulator.result().cases()


def test_merging_refuses_another_signature_and_keeps_what_it_had():
    english, chinese = (
        tg.Accumulator("generation", metrics="bleu").add(prediction=[text], reference=[text])
        for text in ("the court has ruled today", "法院今天作出判决")
    )
    with pytest.raises(tg.InputError, match="tokenize:jieba"):
        english.merge(chinese)
    assert english.result().n == 1


@pytest.mark.usefixtures("small_batches")
def test_a_streamed_file_scores_as_the_whole_and_still_gives_cases(data, tmp_path):
    system(data).write_ndjson(tmp_path / "new.jsonl")
    run = tg.score("classification", prediction=tmp_path / "new.jsonl", **OPTIONS)
    assert run.system.streamed
    assert_same(run, tg.score("classification", data=system(data), **OPTIONS))
    assert len(run.cases()) == len(data)


@pytest.mark.usefixtures("small_batches")
def test_streamed_systems_compare_as_whole_ones(data, tmp_path):
    frames = [system(data, "old"), system(data).reverse()]
    folders = [sharded(frame, tmp_path / name) for frame, name in zip(frames, "ab", strict=True)]
    found = tg.compare("classification", *folders, **OPTIONS, test="t")
    assert_same(found, tg.compare("classification", *frames, **OPTIONS, test="t"))

    relabelled = frames[1].with_columns(pl.col("reference").replace(3, 4))
    with pytest.raises(tg.InputError, match="not on the same examples"):
        tg.compare("classification", folders[0], sharded(relabelled, tmp_path / "c"), **OPTIONS)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(2, threads_per_worker=1, host="127.0.0.1", **loopback) as started:
        yield started


def test_a_cluster_gives_the_same_result_though_a_worker_is_killed(data, cluster, tmp_path):
    marker, caller = tmp_path / "killed", os.getpid()

    def fatal_once(id):  # noqa: A002
        if id == "4500" and os.getpid() != caller and not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return int(id) % 2

    old, new = (sharded(system(data, name), tmp_path / name) for name in ("old", "new"))
    options = OPTIONS | {"metrics": ["macro_f1", fatal_once]}
    address = cluster.scheduler_address
    found = tg.score("classification", prediction=new, **options, scheduler=address)
    assert marker.exists()
    assert_same(found, tg.score("classification", prediction=new, **options))
    assert_same(
        tg.compare("classification", old, new, **OPTIONS, test="t", scheduler=address),
        tg.compare("classification", old, new, **OPTIONS, test="t"),
    )


def accumulated(*batches, **options):
    accumulator = tg.Accumulator("classification", **options)
    for prediction, reference in batches:
        accumulator.add(prediction=prediction, reference=reference)
    return accumulator.result()


@pytest.mark.parametrize(
    ("batches", "options"),
    [
        ([(["A"], ["a"]), ([], []), (["B", "a"], ["b", "A"])], {"ignore_case": True}),
        ([([0.1], ["ham"]), ([0.2], ["spam"])], {"threshold": 0.5, "positive_label": "spam"}),
        ([([["a", "b"]], ["a"]), ([["b"], []], ["b", "a"])], {}),
        (
            [([{"label": 1, "score": 0.8}], [1]), ([{"label": 0, "score": 0.9}], [0])],
            {"metrics": "roc_auc"},
        ),
    ],
)
def test_a_batch_is_read_in_the_light_of_those_before(batches, options):
    prediction, reference = (
        [cell for batch in side for cell in batch] for side in zip(*batches, strict=True)
    )
    options = {"metrics": "macro_f1", **options}
    whole = tg.score("classification", prediction=prediction, reference=reference, **options)
    assert_same(accumulated(*batches, **options), whole)


@pytest.mark.parametrize(
    ("batches", "options", "message"),
    [
        ([([0], ["a"]), ([1], ["b"])], {}, "no label in common"),
        ([([["a"]], ["a"]), ([["a", "b"]], ["b"])], {}, "others have several"),
        ([([0.2], ["spam"])], {"threshold": 0.5, "positive_label": "spam"}, "Name both labels"),
        (
            [([{"a": 0.9, "b": 0.1}], ["a"]), ([{"b": 0.6, "c": 0.4}], ["b"])],
            {"metrics": "roc_auc"},
            "only some batches",
        ),
    ],
)
def test_batches_that_do_not_add_up_are_refused(batches, options, message):
    with pytest.raises(tg.InputError, match=message):
        accumulated(*batches, **options)


def test_an_empty_accumulator_does_not_take_on_other_metrics():
    other = tg.Accumulator("classification", metrics="accuracy").add(prediction=[1], reference=[1])
    with pytest.raises(tg.InputError, match="measure different things"):
        tg.Accumulator("classification", metrics="mcc").merge(other)


def test_streamed_ratings_with_other_blanks_are_not_paired():
    runs = [tg.Accumulator("ratings").add(prediction=p).result() for p in ([1, 5], [None, 5])]
    with pytest.raises(tg.InputError, match="not on the same examples"):
        tg.compare(*runs)
