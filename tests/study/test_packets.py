import json
import zipfile

import openpyxl
import polars as pl
import pytest

import textgauge as tg
from support import studies
from support.studies import filled, main_round, packet_of
from textgauge.study.protocol import Options


def texts_of(study, rater="rater_a"):
    return pl.read_excel(packet_of(study, rater), sheet_name="ratings")


def test_no_byte_of_a_packet_names_a_system_a_case_or_the_folder(tmp_path):
    for name, texts in studies.systems().items():
        ids = [f"case-{n}" for n in range(len(texts))]
        pl.DataFrame({"id": ids, "prediction": texts, "model": name}).write_ndjson(
            tmp_path / f"{name}.jsonl"
        )
    study = tg.Study.new(
        tmp_path / "alder-or-birch", [tmp_path / "alder.jsonl", tmp_path / "birch.jsonl"]
    )
    secret = json.loads((study.folder / "key.json").read_text())["secret"]
    with zipfile.ZipFile(packet_of(study, "rater_a")) as book:
        content = b"".join(map(book.read, book.namelist()))
    content += packet_of(study, "rater_a", "html").read_bytes()
    for word in ("alder", "birch", "case-", secret, tmp_path.name):
        assert word.encode() not in content


def test_each_rater_has_their_own_codes_and_an_order_that_favours_no_system(tmp_path):
    written = studies.systems(400)
    study = main_round(tmp_path, written, cases=400)
    a, b = texts_of(study), texts_of(study, "rater_b")
    assert sorted(a["Text to rate"]) == sorted(b["Text to rate"])
    assert (a["Text to rate"] == b["Text to rate"]).mean() < 0.02
    assert not set(a["Code"]) & set(b["Code"])
    for rows in (a, a.sort("Code")):
        is_birch = rows["Text to rate"].is_in(written["birch"])
        assert 0.42 < is_birch[:400].mean() < 0.58
        assert 0.42 < (is_birch != is_birch.shift()).mean() < 0.58


def test_the_same_input_gives_the_same_study_and_another_seed_another(tmp_path):
    first, again, other = (
        main_round(tmp_path / str(n), seed=seed) for n, seed in enumerate([0, 0, 1])
    )
    assert packet_of(first, "rater_a").read_bytes() == packet_of(again, "rater_a").read_bytes()
    assert set(texts_of(first)["Text to rate"]) != set(texts_of(other)["Text to rate"])


def test_a_workbook_has_drop_downs_and_a_guide_and_no_formula(tmp_path):
    criteria = {"tone": "Is it polite?", "safety": ""}
    known = pl.DataFrame({"output": ["fine"], "tone": [2]})
    study = main_round(tmp_path, {"a": ["=1+1"]}, criteria=criteria, scale="0-2", known=known)
    book = openpyxl.load_workbook(packet_of(study, "rater_a"))
    rules = book["ratings"].data_validations.dataValidation
    assert [(str(rule.sqref), rule.formula1) for rule in rules] == [
        ("C2:C3", '"0,1,2"'),
        ("D2:D3", '"0,1,2"'),
    ]
    assert {cell.data_type for cell in book["ratings"]["B"]} == {"s"}
    assert any("Is it polite?" in (cell.value or "") for cell in book["Guide"]["A"])


def test_texts_written_alike_are_rated_once_and_what_could_unblind_is_removed_or_noted(tmp_path):
    written = {
        "alder": ["same q333", "<think>I am alder</think>\n\none q111", "As Alder, I say q222"],
        "birch": ["same q333 ", "two q555", None],
    }
    study = main_round(tmp_path, written, known=pl.DataFrame({"output": ["k"], "fluency": [1]}))
    assert sorted(texts_of(study)["Text to rate"]) == [
        "(no text)",
        "As Alder, I say q222",
        "k",
        "one q111",
        "same q333",
        "two q555",
    ]
    notes = "\n".join(map(str, study.notes))
    assert "alder: its own name stands in 1 output" in notes
    assert "birch: 1 output is missing or empty" in notes


def test_systems_join_by_id_and_the_reference_shows_only_when_asked_or_alone(cli):
    files = {
        "gold.csv": "id,text,reference\n1,in one,ref one\n2,in two,ref two\n",
        "refs.csv": "id,reference\n1,ref one\n2,ref two\n",
        "a.csv": "id,output\n2,a two\n1,a one\n9,stray\n",
        "k.csv": "input,reference,output,Fluency\nin k,ref k,out k,4分\n",
    }

    def rows(folder, *options):
        made = cli(
            "study",
            "new",
            folder,
            "a.csv",
            "--calibration",
            0,
            "--known",
            "k.csv",
            *options,
            files=files,
        )
        assert "1 prediction is not in the reference" in made.out
        return [
            tuple(filter(None, row))
            for row in sorted(texts_of(tg.Study(folder)).drop("Code").rows())
            if "out k" not in row
        ]

    assert rows("s1", "-r", "gold.csv") == [("in one", "a one"), ("in two", "a two")]
    assert rows("s2", "-r", "gold.csv", "--show-reference")[0] == ("in one", "ref one", "a one")
    assert rows("s3", "-r", "refs.csv") == [("ref one", "a one"), ("ref two", "a two")]


def test_calibration_shares_no_case_with_the_main_round_and_shrinks_to_what_is_left(tmp_path):
    written = studies.systems(80)
    study = tg.Study.new(tmp_path / "study", written, packet="xlsx")
    case_of = {text: case for texts in written.values() for case, text in enumerate(texts)}
    texts = filled(packet_of(study, "rater_a"))["Text to rate"]
    key = json.loads((study.folder / "key.json").read_text())
    main = {case_of[item["output"]] for item in key["items"] if item["use"] == "main"}
    assert len({case_of[text] for text in texts} - main) == 30
    assert texts.is_in(written["birch"]).sum() == 15
    assert any("only 30" in str(note) for note in study.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cases": 155}, "leaves 10 outputs to calibrate on"),
        ({"calibration": 0}, "no known answers"),
        ({"raters": 1}, "2 to 20 raters"),
        ({"raters": ["a", "../b"]}, "cannot be called"),
        ({"raters": ["a", "A"]}, "stands twice"),
        ({"criteria": ["comment"]}, "cannot be called"),
        ({"scale": "5-1"}, "scale cannot be"),
        ({"language": "cn"}, "no language"),
        ({"case": 5}, "Did you mean 'cases'"),
        ({"source": ["x" * 40_000] * 160}, "--packet html"),
        ({"source": ["x"] * 160, "known": studies.known_answers()}, "known answer has no input"),
        ({"source": ["x"]}, "has 1"),
        ({"known": pl.DataFrame({"output": ["x"], "fluency": [9]})}, "off the scale"),
    ],
)
def test_a_study_that_cannot_work_is_refused_and_leaves_nothing(tmp_path, options, message):
    with pytest.raises(tg.InputError, match=message):
        tg.Study.new(tmp_path / "study", studies.systems(), **options)
    assert not (tmp_path / "study").exists()


def test_a_known_answer_shows_the_same_parts_as_the_other_items(tmp_path):
    texts, known = ["x"] * 160, studies.known_answers().with_columns(input=pl.lit("y"))
    with pytest.raises(tg.InputError, match="known answer has no reference"):
        main_round(tmp_path, known=known.drop("reference"), reference=texts)
    assert not {"Input", "Reference"} & set(texts_of(main_round(tmp_path, known=known)).columns)


def test_options_as_a_chinese_team_types_them():
    typed = Options(raters=["甲，乙、丙"], scale="１～５分", criteria=["流畅性"], language="zh")
    protocol = typed.protocol()
    assert (protocol.raters, protocol.scale) == (["甲", "乙", "丙"], range(1, 6))
    assert protocol.criteria[0].anchors == Options(language="zh").protocol().criteria[0].anchors


def test_a_folder_in_use_is_never_written_over(tmp_path):
    main_round(tmp_path)
    with pytest.raises(tg.InputError, match="exists already"):
        main_round(tmp_path)
