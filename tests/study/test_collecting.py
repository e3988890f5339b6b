import openpyxl
import polars as pl
import pytest

import textgauge as tg
from support import studies
from support.studies import filled, main_round, packet_of
from textgauge.formats.sheets import write_table


@pytest.fixture
def study(tmp_path):
    return main_round(tmp_path, cases=10)


@pytest.fixture
def rows(study):
    return filled(packet_of(study, "rater_a"))


def send(study, frame, name="back.xlsx", **options):
    write_table(frame, study.folder.parent / name)
    [receipt] = study.collect(study.folder.parent / name, **options)
    return receipt.added, receipt.replaced, receipt.unchanged


def stored(study):
    return (study.folder / "ratings.jsonl").read_bytes()


def test_collecting_twice_changes_nothing(study, rows):
    rows = rows.with_columns(Comment=pl.lit("odd"))
    assert send(study, rows) == (63, 0, 0)
    before = stored(study)
    assert send(study, rows, "renamed.csv") == (0, 0, 63)
    assert stored(study) == before
    assert study.status().owed == {"rater_a": 0, "rater_b": 21, "rater_c": 21}


def test_a_resorted_and_partly_filled_packet_is_read_by_its_codes(study, rows):
    send(study, rows.sort("Text to rate").select(reversed(rows.columns)).with_columns(Fluency=None))
    assert study.status().owed["rater_a"] == 21
    send(study, rows.tail(15).with_columns(Relevance=None))
    assert study.status().owed["rater_a"] == 6
    send(study, rows.head(6))
    ratings = study.ratings(unfinished=True).filter(rater="rater_a")
    assert (ratings[studies.CRITERIA].to_numpy() == studies.truth_of(ratings["output"])).all()


def test_a_changed_score_is_refused_unless_it_is_to_replace_and_both_stay_on_record(study, rows):
    send(study, rows.head(5))
    before = stored(study)
    changed = rows.with_columns(rows["Fluency"].clone().scatter(2, rows["Fluency"][2] % 5 + 1))
    with pytest.raises(tg.InputError, match=r"line 4: rater_a gave \w+ fluency \d.*--replace"):
        send(study, changed)
    assert stored(study) == before
    assert send(study, changed, replace=True) == (48, 1, 14)
    assert stored(study).startswith(before)
    assert send(study, changed) == (0, 0, 63)


def test_a_chinese_workbook_as_people_fill_it(tmp_path):
    study = main_round(tmp_path, cases=10, language="zh", raters=["甲", "乙"])
    book = openpyxl.load_workbook(packet_of(study, "甲"))
    sheet = book["评分"]
    assert [cell.value for cell in sheet[1]] == [
        "盲码",
        "待评文本",
        "流畅性",
        "相关性",
        "事实性",
        "备注",
    ]
    for row in range(2, sheet.max_row + 1):
        sheet.cell(row, 1).value = f" {sheet.cell(row, 1).value.lower()}"
        for column, typed in enumerate(["4分", "５", 3.0, "有点啰嗦"], 3):
            sheet.cell(row, column).value = typed
    sheet.insert_rows(5)
    sheet.insert_rows(1)
    sheet["A1"] = "第一轮"
    book.save(tmp_path / "回收.xlsx")
    study.collect(tmp_path / "回收.xlsx")
    study.admit("甲")
    ratings = study.ratings(unfinished=True).filter(rater="甲")
    assert ratings[[*studies.CRITERIA, "comment"]].unique().rows() == [(4, 5, 3, "有点啰嗦")]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.with_columns(Fluency=pl.lit(6)), "line 2: '6' under Fluency is not a score"),
        (lambda f: f.with_columns(Fluency=pl.lit(3.5)), "whole number from 1 to 5"),
        (lambda f: f.with_columns(Fluency=pl.lit("good")), "'good' under Fluency"),
        (lambda f: f.drop("Relevance"), "no column Relevance"),
        (lambda f: f.with_columns(f["Code"].clone().scatter(3, None)), "line 5: .* no code"),
        (lambda f: f.with_columns(f["Code"].clone().scatter(3, "X")), "not in rater_a's packet"),
        (lambda f: f.with_columns(pl.col("Code").sort()), "some of the columns were sorted"),
        (lambda f: pl.concat([f, f.with_columns(pl.col("Fluency") % 5 + 1)]), "stands twice"),
        (lambda f: f.clear(), "not a packet"),
    ],
)
def test_a_spoilt_packet_is_refused_whole(study, rows, spoil, message):
    with pytest.raises(tg.InputError, match=message):
        send(study, spoil(rows))
    assert not stored(study)


def test_another_studys_packet_is_refused_with_all_that_came_with_it(study, rows, tmp_path):
    other = main_round(tmp_path / "other", cases=10, seed=1)
    (tmp_path / "inbox").mkdir()
    rows.write_csv(tmp_path / "inbox/a.csv")
    filled(packet_of(other, "rater_a")).write_csv(tmp_path / "inbox/b.csv")
    with pytest.raises(tg.InputError, match=r"b\.csv: this is not a packet of this study"):
        study.collect(tmp_path / "inbox")
    assert not stored(study)


def test_the_page_itself_is_no_answer(tmp_path):
    study = main_round(tmp_path, cases=10, packet="html")
    with pytest.raises(tg.InputError, match="Save button"):
        study.collect(packet_of(study, "rater_a", "html"))


def test_a_closed_round_takes_its_old_packets_and_no_new_scores(tmp_path):
    study = tg.Study.new(tmp_path / "study", studies.systems(), calibration=10, packet="xlsx")
    studies.hand_in(study)
    study.next()
    assert not any(receipt.added for receipt in study.collect(tmp_path / "inbox"))
    revised = pl.read_csv(tmp_path / "inbox/rater_a.csv").with_columns(pl.col("Fluency") % 5 + 1)
    with pytest.raises(tg.InputError, match="calibration-1 is closed"):
        send(study, revised, replace=True)


def test_two_commands_cannot_change_a_study_at_once(study, rows):
    (study.folder / ".lock").touch()
    with pytest.raises(tg.InputError, match="another command"):
        send(study, rows)
    assert (study.folder / ".lock").exists()
