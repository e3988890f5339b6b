import polars as pl
import pytest

from support.browser import browser, page  # noqa: F401
from support.studies import CRITERIA, main_round, packet_of, truth_of

# ruff: noqa: F811


@pytest.fixture
def study(tmp_path):
    return main_round(tmp_path, cases=3, packet="html")


def begin(page, study, rater="rater_a"):
    page.goto(packet_of(study, rater, "html").as_uri())
    page.keyboard.press("Enter")


def rate(page, count):
    for _ in range(count):
        page.keyboard.type("".join(map(str, truth_of([page.inner_text("#output")])[0])))


def save(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def pressed(page):
    return page.locator("[aria-pressed=true]").all_inner_texts()


def test_keys_rate_a_packet_through_a_reload_and_the_saved_file_is_collected(page, study, tmp_path):
    begin(page, study)
    rate(page, 4)
    page.keyboard.type("c12 odd")
    page.keyboard.press("Escape")
    page.reload()
    assert page.inner_text("#position") == "Item 5 of 7"
    assert page.inner_text("#rated") == "4 of 7 rated"
    assert page.input_value("#comment") == "12 odd"
    study.collect(save(page, tmp_path))
    assert "3 left" in page.inner_text("#message")
    assert study.status().owed["rater_a"] == 3

    rate(page, 3)
    assert "All rated" in page.inner_text("#message")
    [receipt] = study.collect(save(page, tmp_path))
    assert (receipt.added, receipt.unchanged) == (9, 12)
    ratings = study.ratings(unfinished=True).filter(rater="rater_a")
    assert (ratings[CRITERIA].to_numpy() == truth_of(ratings["output"])).all()


def test_scores_can_be_clicked_corrected_and_cleared(page, study):
    begin(page, study)
    page.keyboard.type("912")
    page.locator(".criterion").nth(2).get_by_role("button", name="3").dblclick()
    assert (page.inner_text("#position"), pressed(page)) == ("Item 2 of 7", [])
    for key in ("ArrowLeft", "ArrowDown", "5"):
        page.keyboard.press(key)
    assert (page.inner_text("#position"), pressed(page)) == ("Item 1 of 7", ["1", "5", "3"])
    page.keyboard.press("Delete")
    assert pressed(page) == ["1", "5"]


def test_raters_who_share_a_browser_do_not_share_progress(page, study):
    begin(page, study)
    rate(page, 2)
    begin(page, study, "rater_b")
    assert page.inner_text("#rated") == "0 of 7 rated"


def test_two_tabs_do_not_undo_each_other(page, study):
    begin(page, study)
    other = page.context.new_page()
    other.goto(page.url)
    rate(other, 2)
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    rate(page, 1)
    page.reload()
    assert page.inner_text("#rated") == "3 of 7 rated"


def test_a_saved_file_carries_progress_to_its_own_page_only(page, study, tmp_path):
    begin(page, study)
    rate(page, 2)
    saved = save(page, tmp_path)
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#file", saved)
    page.get_by_text("2 of 7 rated").wait_for()
    begin(page, study, "rater_b")
    page.set_input_files("#file", saved)
    page.get_by_text("not saved from this page").wait_for()


def test_a_browser_without_storage_says_so_and_still_saves(page, study, tmp_path):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    begin(page, study)
    rate(page, 1)
    assert page.is_visible("#warning")
    assert study.collect(save(page, tmp_path))[0].added == 3


def test_texts_stay_text_on_a_chinese_page(page, tmp_path):
    text = "</script><img src=x onerror=alert(1)> {{ 1 }}\n<!-- 第二行"
    known = pl.DataFrame({"output": [text], "<b>语气</b>": [1]})
    options = {"language": "zh", "criteria": ["<b>语气</b>"], "guide": text, "scale": "1-10"}
    study = main_round(tmp_path, {"a": [text]}, packet="html", known=known, **options)
    begin(page, study)
    assert page.inner_text("#output") == text
    assert page.inner_text(".criterion h3").strip() == "<b>语气</b>"
    page.keyboard.type("x1")
    assert page.inner_text("#rated") == "已完成 2 / 2"
    assert study.collect(save(page, tmp_path))[0].added == 2
