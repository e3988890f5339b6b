import os
import re
import signal
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import openpyxl
import pytest

from textgauge.cli import COMMANDS

CLAUSES = files("textgauge") / "example" / "clauses"
OLD, NEW, GOLD = (CLAUSES / f"{name}.jsonl" for name in ("old", "new", "gold"))
PROGRAM = [sys.executable, "-m", "textgauge"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    assert command in cli("--help").out
    assert f"textgauge {command}" in cli(command, "--help").out


def test_help_loads_nothing_heavy():
    check = (
        "import sys, textgauge.cli; textgauge.cli.run(['--help']);"
        "assert not {'numpy', 'polars', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True, capture_output=True)


def test_score_prints_a_table_with_its_notes(cli):
    given = {"gold.csv": "id,label\n1,合同\n2,侵权\n", "new.csv": "id,prediction\n1,合同\n"}
    done = cli("score", "classification", "new.csv", "-r", "gold.csv", files=given)
    assert (done.status, done.err) == (0, "")
    assert "accuracy  " in done.out
    assert "joined by id" in done.out
    assert "note: 1 prediction is missing" in done.out


def test_score_adds_its_diagnosis_and_discoveries(cli):
    shape = cli("score", "ner", NEW, "-r", GOLD, "--diagnose", "--discover", "--json").json
    assert next(iter(shape["errors"]["kinds"])) == "missed"
    assert shape["discovered"][0]["value"] == "租赁"
    shown = cli("score", "ner", NEW, "-r", GOLD, "--diagnose", "--discover").out
    assert "won back" in shown
    assert "contract_type = 租赁" in shown


def test_compare_leads_to_the_stratum_and_cases_to_its_examples(cli):
    given = ["-r", GOLD, "-m", "micro_f1"]
    [contest] = cli("compare", "ner", OLD, NEW, *given, "--by", "contract_type", "--json").json[
        "comparisons"
    ]
    assert (contest["baseline"], contest["candidate"]) == ("old", "new")
    assert (
        contest["slices"]["contract_type"]["租赁"]["differences"]["micro_f1"]["verdict"] == "worse"
    )

    wanted = ["--baseline", OLD, "--where", "contract_type=租赁", "--kind", "missed"]
    cases = cli("cases", "ner", NEW, *given, *wanted, "--json").json["cases"]
    assert cases
    assert all(c["micro_f1"] < c["baseline_micro_f1"] and "missed" in c["errors"] for c in cases)
    assert "|违约风险]" in cli("cases", "ner", NEW, *given, *wanted).out


def test_a_stratum_may_be_a_bin(cli):
    given = {"r.csv": "score,age\n1,10\n2,30\n"}
    done = cli("cases", "ratings", "r.csv", "--where", "age(bins=18|60)=<18", "--json", files=given)
    assert [case["age"] for case in done.json["cases"]] == ["10"]


def test_a_field_in_one_systems_file_serves_both(cli):
    given = {"gold.txt": "a\nb\n", "old.txt": "a\na\n", "new.csv": "prediction,os\na,ios\nb,web\n"}
    done = cli(
        "compare",
        "classification",
        "old.txt",
        "new.csv",
        "-r",
        "gold.txt",
        "--by",
        "os",
        "--json",
        files=given,
    )
    assert list(done.json["comparisons"][0]["slices"]["os"]) == ["ios", "web"]


def test_exported_and_printed_text_stays_text(cli):
    given = {"new.txt": "=1+1 \x1b[2J[red]\n", "gold.txt": "two\n"}
    arguments = ["cases", "generation", "new.txt", "-r", "gold.txt"]
    shown = cli(*arguments, files=given).out
    assert "\x1b" not in shown
    assert "red" in shown
    cli(*arguments, "-o", "cases.xlsx")
    cells = [cell for cell in openpyxl.load_workbook("cases.xlsx").active[2] if cell.value]
    assert [cell.data_type for cell in cells if str(cell.value).startswith("=1+1")] == ["s"]


def test_a_metric_comes_from_the_users_file(cli):
    given = {"mine.py": "def double(prediction):\n    return 2 * prediction\n", "r.txt": "1\n2\n"}
    done = cli("score", "ratings", "r.txt", "-m", "mine.py:double", "--json", files=given)
    assert done.json["scores"]["mine.py:double"]["value"] == 3


def test_every_metric_says_when_it_misleads(cli):
    manual = cli("metrics", "--json").json
    assert all(entry["misleads"] for task in manual.values() for entry in task.values())
    assert "tokenize" in cli("metrics", "bleu").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "nre", NEW], "Did you mean 'ner'"),
        (["score", "ner", "absent.jsonl"], "absent.jsonl"),
        (["score", "ner", NEW, "-r", GOLD, "-m", "micro_f2"], "Did you mean 'micro_f1'"),
        (["cases", "ner", NEW, "-r", GOLD, "--kind", "mised"], "Did you mean 'missed'"),
        (["cases", "ner", NEW, "-r", GOLD, "--where", "region"], "region=north"),
        (["metrics", "blue"], "Did you mean 'bleu'"),
        (["compare", "ner", NEW], "CANDIDATE"),
    ],
)
def test_bad_usage_exits_2_with_a_remedy(cli, arguments, message):
    done = cli(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_terminal_that_is_not_utf8_gets_escapes(form):
    done = subprocess.run(
        [*PROGRAM, "score", "ner", NEW, "-r", GOLD, *form],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0
    assert rb"\u671f\u9650" in done.stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(form):
    arguments = [*PROGRAM, "cases", "ner", NEW, "-r", GOLD, "--limit", "1000", *form]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "scores.txt")
    process = subprocess.Popen([*PROGRAM, "score", "ratings", pipe], stderr=subprocess.PIPE)
    # Opening returns once the command is reading.
    with process, pipe.open("w"):
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == b""
    assert process.returncode == 130


def test_a_narrow_terminal_folds_no_number(cli, monkeypatch):
    for name, value in {"COLUMNS": "80", "FORCE_COLOR": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    files = {
        "gold.csv": "label,region\n" + "a,the north coast\nb,south\n" * 30,
        "bert-base-chinese.txt": "a\nb\nb\n" * 20,
        "qwen2.5-7b-instruct.txt": "a\na\nb\n" * 20,
    }
    gold, *systems = files
    shown = cli(
        "compare", "classification", *systems, "-r", gold, "--by", "region", files=files
    ).out
    lines = re.sub(r"\x1b\[[0-9;]*m", "", shown).splitlines()
    assert "qwen2.5-7b-instruct (new) against bert-base-chinese (old)" in lines
    assert all(line.count("[") == line.count("]") for line in lines)
    assert any(re.fullmatch("metric +detects +needs", line) for line in lines)
    assert all(len(line) <= 80 for line in lines if "[" in line)


def test_a_sheet_of_entities_shows_them_in_their_text(cli):
    files = {
        "gold.jsonl": '{"text": "to Oslo", "label": [[3, 7, "LOC"]]}',
        "new.jsonl": '{"text": "to Oslo", "label": [[0, 7, "LOC"]]}',
    }
    assert not cli(
        "cases", "ner", "new.jsonl", "-r", "gold.jsonl", "-o", "a.csv", files=files
    ).status
    assert "to [Oslo|LOC],[to Oslo|LOC]" in Path("a.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "option"), [("score", "--per-example"), ("cases", "-o")])
def test_an_input_is_never_written_over(cli, name, option):
    done = cli(name, "ratings", "r.csv", option, "./r.csv", files={"r.csv": "score\n1\n"})
    assert (done.status, Path("r.csv").read_text()) == (2, "score\n1\n")


def test_a_field_that_is_not_a_number_is_null_in_json(cli):
    files = {"r.jsonl": '{"score": 1, "z": NaN}\n{"score": 2, "z": 1.5}\n'}
    cases = cli("cases", "ratings", "r.jsonl", "--json", files=files).json["cases"]
    assert [case["z"] for case in cases] == [None, 1.5]


def test_all_candidates_get_the_same_headings(cli):
    files = dict.fromkeys(["a.txt", "b.txt", "a-long-name.txt"], "1\n2\n")
    shown = cli("compare", "ratings", *files, files=files).out
    assert "b (new) against a (old)" in shown
    assert "a-long-name (new) against a (old)" in shown
