import gzip
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.laws import value_of
from support.rankings import random_run, ranked
from textgauge.core.errors import InputError
from textgauge.formats.ranking import order, trec

RUN = "q1 Q0 文#1 1 2.5 s\nq1 Q0 007 2 1.5 s\nq2 Q0 NA 1 -1e-3 s\n"
QRELS = "q1 0 007 1\nq1 0 7 0\nq2 0 NA 2\n"
SAVED_AS = {
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: "  " + text.replace(" ", " \t ").replace("\n", " \n\t"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "comments": lambda text: "# a 0 b 1\n\n" + text.replace("\n", "\n\n  #x\n", 1) + "\n\n",
    "unsorted": lambda text: "\n".join(text.split("\n")[index] for index in (1, 2, 0)),
    "commas": lambda text: text.replace(" ", ","),
    "wide spaces": lambda text: text.replace(" ", "\u3000"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gb18030": lambda text: text.encode("gb18030"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_files_read_the_same_however_they_were_saved(write, saved):
    examples = ranked(write("run.txt", saved(RUN)), write("qrels.tsv", saved(QRELS)))
    assert value_of(examples, "mrr") == 0.75
    assert examples.prediction[0][0] == {"document": "文#1", "rank": 1, "score": 2.5}


@pytest.mark.parametrize(
    "run",
    [
        "q Q0 a 1 9.5 s and more\nq Q0 b 2 -inf s\n",
        "q Q0 b 0 1\nq Q0 a 0 2\n",
        "q a 1 9.5\nq b 2 3.1\n",
        "q\ta\t1\nq\tb\t2\nq\tc\t3\n",
        "q b 2\nq a 1\nq c 3\n",
        "q a 0\nq b 1\n",
        "q b 0.2\nq a 0.9\n",
        "q a 2.0\nq b 1.0\n",
        "q a 30\nq b 20\n",
    ],
)
def test_layouts_of_a_run(write, run):
    assert value_of(ranked(write("run.tsv", run), {"q": ["a"]}), "mrr") == 1


def test_a_stated_rank_is_kept_across_a_gap(write):
    assert value_of(ranked(write("run", "q b 1\nq a 4\n"), {"q": ["a"]}), "mrr") == 0.25


def test_ranks_or_scores_is_never_guessed(write):
    run = write("run.tsv", "q\ta\t3\nq\tb\t2\nq\tc\t1\n")
    with pytest.raises(InputError, match="--format msmarco"):
        ranked(run, {"q": ["a"]})
    assert value_of(ranked(run, {"q": ["a"]}, format="scores"), "mrr") == 1
    assert value_of(ranked(run, {"q": ["a"]}, format="msmarco"), "mrr") == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("run", "qrels", "message"),
    [
        (RUN + "q1 Q0 007 3 0 s", QRELS, "run, line 4: document '007' of query 'q1'.* on line 2"),
        ("#\n\nq1 Q0 a 1 nan s", QRELS, "run, line 3: document 'a' of query 'q1' has .*NaN"),
        (RUN + "q1 Q0 a 3 high s", QRELS, "line 4: the score of document 'a' of query 'q1'"),
        (RUN + "q1 Q0 my doc 3 0.5 s", QRELS, "line 4: the rank of .* ids that hold spaces"),
        (RUN + "q1 Q0 a 3 0.", QRELS, "line 4: the line has 5 fields, not 6"),
        (RUN, QRELS + "q1 0 007 2", "qrels, line 4: document '007' of query 'q1'.* 1 on line 1"),
        (RUN, QRELS + "q1 0 a 1 1", "qrels, line 4: the line has 5 fields, not 4"),
        (RUN, QRELS + "q1 0 a inf", "qrels, line 4: document 'a' of query 'q1' has the grade inf"),
        (RUN, "1 0 a 1", "no id in common.*'q1', 'q2', against '1'"),
        (QRELS, RUN, "qrels: this is a run, given as the judgments"),
        (QRELS, QRELS, "run: these are judgments"),
        (RUN.replace("\n", "\r"), QRELS, "CR alone"),
        ("", QRELS, "run: it holds no"),
        (RUN, "# nothing\n", "qrels: it holds no"),
    ],
)
def test_bad_input_is_named(write, run, qrels, message):
    with pytest.raises(InputError, match=message):
        ranked(write("run", run), write("qrels", qrels))


def test_a_run_alone_asks_for_judgments(write):
    with pytest.raises(InputError, match="no judgments"):
        ranked(write("run", RUN))


def test_a_repeated_judgment_counts_once(write):
    assert value_of(ranked(write("run", RUN), write("qrels", QRELS + QRELS)), "precision@1") == 0.5


def test_scores_that_run_against_the_ranks_get_a_note(write):
    examples = ranked(write("run", "q Q0 a 1 0.1 s\nq Q0 b 2 0.7 s\n"), {"q": ["a"]})
    assert value_of(examples, "mrr") == 0.5
    assert "distances" in str(examples.notes[0])


@pytest.mark.parametrize("shuffled", [False, True])
def test_many_pieces_and_shards_give_what_one_does(write, monkeypatch, shuffled):
    run, judgments = random_run(5, depth=300)
    expected = ranked(run, judgments).frame
    lines = [f"{q} Q0 {d} 0 {s} tag\n" for q, scores in run.items() for d, s in scores.items()]
    if shuffled:
        random.Random(0).shuffle(lines)
    monkeypatch.setattr(trec, "PIECE_BYTES", 3000)
    monkeypatch.setattr(order, "SHARD_ROWS", 100)
    assert ranked(write("run", "".join(lines)), judgments).frame.equals(expected)
    with pytest.raises(InputError, match=f"line {len(lines) + 1}: .* first on line 1\\."):
        ranked(write("run", "".join([*lines, lines[0]])), judgments)


WORDS = ["q", "Q0", "0", "1", "2.5", "-1", "nan", "1e999", "文", "#", '"', "query", "doc_id", "\0"]
GAPS = [" ", " ", " ", "\t", "\n", "\r\n", "\r", ",", ";"]
NEARLY_TREC = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=20).map(
    lambda pairs: "".join(map("".join, pairs))
)


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(content=NEARLY_TREC | st.binary(max_size=40), is_run=st.booleans())
def test_any_bytes_give_a_score_or_a_clear_error(write, content, is_run):
    sides = [write("file", content), {"q": ["1"]}]
    try:
        examples = ranked(*(sides if is_run else reversed(sides)))
    except InputError as error:
        assert "file" in str(error)  # noqa: PT017
    else:
        assert 0 <= value_of(examples, "ndcg") <= 1
