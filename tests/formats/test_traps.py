"""Small inputs on which other tools give a plausible wrong number, through the command line."""

import pytest

TWO_LINES = "the red boat left early\nwe had soup for lunch\n"


def values(finished):
    return [score["value"] for score in finished.json["scores"].values()]


def classify(cli, rows, *metrics):
    asked = [word for metric in metrics for word in ("-m", metric)]
    table = "reference,prediction\n" + rows.replace(" ", "\n")
    return cli("score", "classification", "a.csv", *asked, "--json", files={"a.csv": table})


@pytest.mark.parametrize("rows", ["NA,None EU,EU None,NA EU,EU", "007,7 12,12"])
def test_labels_are_not_changed_on_reading(cli, rows):
    assert values(classify(cli, rows, "accuracy")) == [0.5]


def test_a_stray_label_is_named_and_leaves_the_macro_average_s_labels_alone(cli):
    finished = classify(cli, "a,a a,a b,b\t b,x", "macro_f1", "macro_f1(labels=union)")
    assert values(finished) == pytest.approx([5 / 6, 5 / 9])
    assert any(note.endswith("wrong: x") for note in finished.json["notes"])


@pytest.mark.parametrize(("common", "rare"), ["01", "12"])
def test_each_average_has_its_own_name(cli, common, rare):
    rows = f"{common},{common} " * 3 + f"{rare},{common}"
    finished = classify(cli, rows, "micro_f1", "macro_f1", f"f1(label={rare})", "macro_precision")
    assert values(finished) == pytest.approx([0.75, 3 / 7, 0, 0.375])
    assert classify(cli, rows, "f1").status == (0 if rare == "1" else 2)


def test_twenty_of_twenty_does_not_prove_perfection(cli):
    score = classify(cli, "a,a b,b " * 10, "accuracy").json["scores"]["accuracy"]
    assert (score["low"], score["high"]) == pytest.approx((0.839, 1), abs=1e-3)


def test_surplus_lines_do_not_vanish(cli):
    files = {"out.txt": TWO_LINES + "one more\n", "gold.txt": TWO_LINES}
    finished = cli("score", "generation", "out.txt", "-r", "gold.txt", files=files)
    assert finished.status == 2
    assert "out.txt has 3 rows, but gold.txt has 2" in finished.err


@pytest.mark.parametrize("inside", [" ", "\r", "\x85", "\u2028"])
def test_a_byte_order_mark_and_separators_inside_a_line_cost_nothing(cli, inside):
    files = {
        "out.txt": "\ufeff" + TWO_LINES.replace("boat ", f"boat{inside}"),
        "gold.txt": TWO_LINES,
    }
    finished = cli(
        "score", "generation", "out.txt", "-r", "gold.txt", "-m", "bleu", "--json", files=files
    )
    assert (finished.json["n"], *values(finished)) == (2, 100)
