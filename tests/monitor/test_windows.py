import gzip
import json
import random
from pathlib import Path

import pytest

import textgauge as tg
from support.events import START, WINDOW, as_file, as_lines, event, request, rounded, traffic
from textgauge.api.monitor import replay, settings_for
from textgauge.monitor.engine import Monitor
from textgauge.monitor.scoring import MOST_SLICES, OTHER
from textgauge.monitor.store import Store

WORDS = ["the", "cat", "sat", "on", "a", "mat", "and", "slept", "well"]
TAGS = ["O", "B-PER", "I-PER", "B-LOC"]


def _scores(chance):
    share = chance.randrange(1, 20) / 20
    return {"a": share, "b": 1 - share}


def _spans(chance):
    return [
        [start, start + 2, chance.choice(["PER", "LOC"])] for start in chance.sample([0, 3, 6], 2)
    ]


CASES = {
    "labels": ("classification", ["accuracy", "macro_f1", "mcc"], lambda c: c.choice("abc"), None),
    "multi-label": (
        "classification",
        ["micro_f1"],
        lambda c: c.sample("abc", c.randint(1, 2)),
        None,
    ),
    "scores": ("classification", ["roc_auc", "log_loss"], _scores, lambda c: c.choice("ab")),
    "tagging": ("tagging", ["accuracy"], lambda c: c.choices("NVA", k=5), None),
    "tags": ("ner", ["micro_f1"], lambda c: c.choices(TAGS, k=5), None),
    "spans": ("ner", ["micro_f1", "macro_f1"], _spans, None),
    "qa": ("qa", ["token_f1"], lambda c: " ".join(c.choices(WORDS, k=3)), None),
    "generation": (
        "generation",
        ["bleu", "rougeL", "wer"],
        lambda c: " ".join(c.choices(WORDS[:4], k=9)),
        None,
    ),
    "ranking": (
        "ranking",
        ["ndcg@10", "mrr"],
        lambda c: c.sample(WORDS, 6),
        lambda c: {word: c.randint(1, 3) for word in c.sample(WORDS, 3)},
    ),
    "perplexity": ("perplexity", ["perplexity"], lambda c: [-c.random() for _ in range(4)], None),
    "ratings": ("ratings", ["mean"], lambda c: c.randint(1, 5), None),
}


def in_batches(task, events, size, path=None, **options):
    """With a `path`, the monitor is started afresh for each batch."""
    settings, lines, windows = settings_for(task, **options), as_lines(events), {}
    monitor = Monitor(settings, Store(path))
    for start in range(0, len(lines), size):
        windows |= {w.start: w for w in monitor.feed(lines[start : start + size]).windows}
        monitor = Monitor(settings, Store(path)) if path else monitor
    windows |= {w.start: w for w in monitor.finish().windows}
    return monitor.history(windows[start] for start in sorted(windows))


@pytest.mark.parametrize(("task", "metrics", "answer", "label"), CASES.values(), ids=CASES)
def test_windows_equal_offline_scoring_through_restarts(task, metrics, answer, label, tmp_path):
    chance, is_labelled = random.Random(1), task not in {"perplexity", "ratings"}
    rows = [
        (n // 40, chance.choice("xy"), answer(chance), answer(chance), (label or answer)(chance))
        for n in range(80)
    ]
    events = [
        event
        for n, (window, side, *values) in enumerate(rows)
        for event in request(f"r{n}", window * WINDOW + n, *values, side=side)[: 2 + is_labelled]
    ]
    chance.shuffle(events)
    history = in_batches(task, events, 70, tmp_path / "state", metrics=metrics, by="side")
    assert (len(history.windows), history.notes) == (2, ())
    for number, window in enumerate(history.windows):
        _, sides, baseline, candidate, reference = zip(*rows[40 * number :][:40], strict=True)
        given = {"reference": list(reference)} if is_labelled else {}
        for role, answers in (("baseline", baseline), ("candidate", candidate)):
            given |= {"metrics": metrics, "meta": {"side": list(sides)}, "by": "side"}
            offline = tg.score(task, prediction=list(answers), **given).to_dict()
            live = window.to_dict()
            for ours, theirs in [
                (live, offline),
                (live["slices"]["side"]["x"], offline["slices"]["side"]["x"]),
            ]:
                assert ours["n"] == theirs["n"]
                for metric in metrics:
                    difference = ours["differences"][metric]
                    assert difference[role] == pytest.approx(theirs["scores"][metric]["value"])
                    assert difference["low"] < difference["value"] < difference["high"]


def test_the_result_does_not_hang_on_batches_or_restarts(tmp_path):
    events = list(traffic([0] * 3 + [0.3] * 5 + [None] * 4 + [0] * 2))
    options = {"metrics": ["accuracy", "macro_f1"], "by": "region"}
    whole = rounded(replay("classification", events, **options).to_dict())
    assert {alert["rule"] for alert in whole["alerts"]} == {"drop", "silence"}
    pieces = in_batches("classification", events, 97, tmp_path / "state", **options)
    assert rounded(pieces.to_dict()) == whole


def test_any_order_and_duplicates_give_the_same_windows():
    events = list(traffic([0] * 6))
    mixed = events + events[::3]
    random.Random(0).shuffle(mixed)
    clean, found = (replay("classification", e).to_dict() for e in (events, mixed))
    assert rounded(found["windows"]) == rounded(clean["windows"])
    assert (found["alerts"], found["counts"]["duplicates"]) == ([], 300)


def test_a_request_belongs_to_the_window_of_its_earliest_output():
    events = [
        event("r", 4000, "reference", "a"),
        event("r", WINDOW + 1, "candidate", ""),
        event("r", WINDOW - 1, "baseline", "a"),
    ]
    [window] = replay("classification", events).to_dict()["windows"]
    assert (window["start"], window["n"], window["requests"]) == ("2027-01-04T10:00:00Z", 1, 1)
    assert window["signals"]["empty_candidate"] == 1


def test_labels_that_come_hours_later_revise_their_window():
    events = list(traffic([0] * 40, pairs=10))
    now = [0]
    monitor = Monitor(settings_for("classification"), Store(None), wall_clock=lambda: now[0])
    first = monitor.feed(as_lines(e for e in events if e["role"] != "reference")).windows[0].overall
    assert (first.n, first.requests, first.differences) == (0, 10, {})
    assert first.signals["label_coverage"] == 0
    monitor.feed(as_lines(e for e in events if e["role"] == "reference"))
    now[0] += 2 * WINDOW
    revised = monitor.feed(as_lines(traffic([0] * 2, first=40))).windows[0]
    assert rounded(revised.to_dict()) == rounded(
        replay("classification", events).windows[0].to_dict()
    )


def test_signals_need_no_labels():
    outputs = [(["a", "b"], ["a", "b"]), (["a", "b"], {"c": 2, "a": 1}), (["a"], [])]
    events = [e for n, pair in enumerate(outputs) for e in request(n, 0, *pair)[:2]]
    [window] = replay("ranking", [*events, event("lone", 0, "baseline", ["a"])]).windows
    assert window.overall.signals == pytest.approx(
        {
            "label_coverage": 0,
            "disagreement": 2 / 3,
            "rank_overlap": 1.5 / 3,
            "missing_baseline": 0,
            "missing_candidate": 1 / 4,
            "empty_baseline": 0,
            "empty_candidate": 1 / 3,
        }
    )


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_bad_cases_are_the_ten_worst_regressions(metric):
    events = request("fine", 0) + request("better", 0, baseline="b")
    for n in range(12):
        link = "javascript:alert(1)" if n else "https://logs.example/0"
        events += request(f"r{n:02}", 0, candidate="b", input="问" * 400, link=link)
    cases = replay("classification", events, metrics=metric).windows[0].overall.cases
    assert [case.id for case in cases] == [f"r{n:02}" for n in range(10)]
    assert cases[0][2:] == ("问" * 300 + "…", "a", "a", "b", "https://logs.example/0")
    assert cases[1].link == ""


def test_bad_cases_are_ordered_by_loss():
    events = request("slight", 0, ["a"], ["x", "a"], ["a"]) + request("total", 0, ["a"], [], ["a"])
    cases = replay("ranking", events, metrics="mrr").windows[0].overall.cases
    assert [case[:2] for case in cases] == [(-1, "total"), (-0.5, "slight")]


def test_slices_are_bounded():
    events = [e for n in range(MOST_SLICES + 7) for e in request(n, 0, user=n)]
    [window] = replay("classification", events, by="user").windows
    assert (len(window.parts), window.parts["user", OTHER].n) == (MOST_SLICES + 2, 7)


def test_malformed_lines_are_counted_and_kept(cli):
    good = event("x", 0, "baseline", "a")
    bad = [
        b"{not json",
        b"[1]",
        b'{"id": "\xff"}',
        b"[" * 100_000,
        good | {"value": "x" * 2**20},
        good | {"role": ["judge"]},
        good | {"id": " "},
        good | {"time": "soon"},
        good | {"time": "04/01/2027 10:00"},
        good | {"time": 1e300},
        {"id": "x"},
    ]
    files = {"e.jsonl": as_file([*bad, b"", *traffic([0])])}
    done = cli(
        "monitor",
        "replay",
        "classification",
        "e.jsonl",
        "--json",
        "--set-aside",
        "aside.jsonl",
        files=files,
    )
    assert [window["n"] for window in done.json["windows"]] == [50]
    assert done.json["notes"][0].startswith("11 events are malformed")
    assert json.loads(Path("aside.jsonl").read_text().split("\n")[0])["content"] == "{not json"


@pytest.mark.parametrize("place", [0, 200, -1])
@pytest.mark.parametrize("seconds", [-1e9, 1e9])
def test_a_wild_timestamp_closes_nothing(place, seconds):
    events = list(traffic([0] * 4))
    events.insert(place, event("wild", seconds, "candidate", "a"))
    history = in_batches("classification", events, 50)
    assert [window.overall.n for window in history.windows] == [50] * 4
    assert [entry.kind for entry in history.set_aside] == ["late" if seconds < 0 else "ahead"]
    assert not history.notices


@pytest.mark.parametrize("place", [0, 1, 150, 151])
def test_a_request_with_one_wild_output_takes_the_time_of_the_other(place, tmp_path):
    events = list(traffic([0] * 2))
    expected = rounded(replay("classification", events).to_dict())
    events[place]["time"] = "2099-01-01T00:00:00Z"
    found = in_batches("classification", events, 76, tmp_path / "state")
    assert rounded(found.to_dict()) == expected


@pytest.mark.parametrize("seconds", [-1.7e9, 5e9])
def test_of_two_requests_decades_apart_the_likelier_is_kept(seconds):
    [window] = replay("classification", request("wild", seconds) + request("sane", 0)).windows
    assert window.start == START


def test_blank_labels_at_the_start_are_not_fatal():
    events = [e for n in range(90) for e in request(n, n, reference="a" if n >= 80 else None)]
    history = in_batches("classification", events, 150)
    assert (history.pairs, history.counts["unreadable"]) == (10, 80)


def test_labels_that_trickle_in_are_all_counted_through_restarts(tmp_path):
    events, chance = list(traffic([0] * 30, pairs=10)), random.Random(0)
    waits = [n + (e["role"] == "reference") * chance.randrange(330) for n, e in enumerate(events)]
    trickled = [events[n] for n in sorted(range(len(events)), key=waits.__getitem__)]
    found = in_batches("classification", trickled, 100, tmp_path / "state", lateness="1h")
    assert rounded(found.to_dict()) == rounded(replay("classification", events).to_dict())


def test_a_stream_may_resume_after_a_week():
    history = replay("classification", traffic([0, 0, *[None] * 2016, 0, 0], pairs=60))
    assert [window.overall.n for window in history.windows] == [60] * 4
    assert [notice.rule for notice in history.notices] == ["silence", "resumed"]


def test_state_is_bounded_and_what_comes_too_late_is_counted(tmp_path):
    late = [event("w0r0", 0, "reference", "b"), event("new", 0, "baseline", "a")]
    store = Store(tmp_path / "state")
    monitor = Monitor(settings_for("classification", lateness="10m"), store)
    for first in range(0, 40, 4):
        monitor.feed(as_lines(traffic([0] * 4, pairs=20, first=first)))
    assert sum(key.startswith(("window", "pending")) for key in store.state()) <= 5
    assert len(list(store.requests(f"w{window}r0" for window in range(40)))) <= 5
    monitor.feed(as_lines(late))
    monitor.finish()
    assert [entry.kind for entry in store.set_aside()] == ["late", "unmatched"]


@pytest.mark.parametrize("size", [3, 1000])
def test_an_unreadable_answer_is_wrong_and_an_unreadable_label_is_left_out(size):
    events = request("label", 0, ["a"], ["a"], {"a": "high"})
    events += request("answer", 0, ["a"], ["a", "a"], ["a"])
    events += [e for n in range(99) for e in request(n, 0, ["a"], ["a"], ["a"])]
    history = in_batches("ranking", events, size)
    [window] = history.windows
    assert window.overall.n == 100
    assert window.overall.differences["ndcg@10"].value == pytest.approx(-0.01)
    assert sorted(entry.reason.split(":")[0] for entry in history.set_aside) == [
        "candidate 'answer'",
        "reference 'label'",
    ]


JUNK = [
    None,
    "",
    "A",
    0,
    0.5,
    True,
    10**30,
    float("nan"),
    [],
    {},
    [[]],
    [None],
    ["a", "b"],
    [1, "a"],
]
JUNK += [{"a": None}, {"a": {"b": 1}}, [{"a": 1}], [[5, 1, "X"]], json.loads("[" * 198 + "]" * 198)]


@pytest.mark.parametrize(("task", "metrics", "answer", "label"), CASES.values(), ids=CASES)
def test_no_value_is_fatal_or_costs_another_pair(task, metrics, answer, label, tmp_path):
    chance, roles = random.Random(2), 2 if task in {"perplexity", "ratings"} else 3
    events = []
    for number, junk in enumerate(JUNK):
        for name, seconds in (("good", 0), ("more", 0), ("junk", WINDOW)):
            values = [answer(chance), answer(chance), (label or answer)(chance)]
            if name == "junk":
                values[chance.randrange(1, roles)] = junk
            events += request(f"{name}{number}", seconds, *values)[:roles]
    history = in_batches(task, events, 23, tmp_path / "state", metrics=metrics)
    clean = replay(task, [e for e in events if "junk" not in e["id"]], metrics=metrics)
    assert rounded(history.windows[0].to_dict()) == rounded(clean.windows[0].to_dict())
    assert history.windows[1].overall.n + len(history.set_aside) >= len(JUNK)
    json.dumps(history.to_dict(), allow_nan=False)


def test_a_tokenizer_that_the_first_references_got_wrong_is_pointed_out():
    monitor = Monitor(settings_for("generation"), Store(None))
    monitor.feed(as_lines(e for n in range(9) for e in request(n, 0, "ok", "ok", "ok")))
    chinese = (e for n in range(9, 99) for e in request(n, 0, "好的", "好的", "今天天气很好"))
    [note] = monitor.feed(as_lines(chinese)).notes
    assert "settled bleu on tokenize=13a, unlike most since" in str(note)


def test_a_file_as_people_save_it(cli):
    events = list(traffic([0], pairs=12))
    clean = as_file(events)
    text = "".join(json.dumps(e, ensure_ascii=False) + "\r\n" for e in events)
    shouted = [{k.title(): v for k, v in e.items()} | {"Role": e["role"].upper()} for e in events]
    local = [e | {"time": e["time"].replace("T10", " 18").removesuffix("Z")} for e in events]

    def windows(content, *options):
        files = {"e": content}
        found = cli("monitor", "replay", "classification", "e", "--json", *options, files=files)
        return found.json["windows"]

    expected = windows(clean)
    for content in (text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(clean)):
        assert windows(content) == expected
    assert windows(as_file(shouted)) == expected
    assert windows(text.encode("gbk"), "--encoding", "gbk") == expected
    assert windows(as_file(local), "--timezone", "+08:00") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classification", "-m", "f1"], "could mean several things"),
        (["classification", "-m", "f1(label=z)"], "no example has the label 'z'"),
        (["classification", "--window", "5"], "not a duration"),
        (["classification", "--rule", "treshold"], "Did you mean 'threshold'"),
        (["classification", "--drop", "-1"], "Give 0 or more"),
        (["classification", "--by", "regoin"], "no event has the field 'regoin'"),
        (["ratings"], "none of 32 sampled pairs can be scored"),
    ],
)
def test_bad_usage_is_refused(cli, arguments, message):
    files = {"e": as_file(traffic([0] * 3))}
    done = cli("monitor", "replay", arguments[0], "e", *arguments[1:], files=files)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_file_of_no_events_is_refused(cli):
    done = cli("monitor", "replay", "qa", "e.csv", files={"e.csv": "id,time\n1,2\n"})
    assert done.status == 2
    assert "e.csv: it holds no outputs of a model (2 events are malformed" in done.err
