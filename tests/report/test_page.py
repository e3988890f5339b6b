"""The report in Chromium."""

import csv
import io

import pytest

import textgauge as tg
from support.browser import browser, page  # noqa: F401
from support.projects import EVALUATION, target, write
from textgauge.cli.commands.demo import EXAMPLE

# ruff: noqa: F811 (the imported fixtures are the tests' arguments)

MARKUP = "</script></svg>'\"><img src=x onerror=alert(1)>{{7*7}}$x_$"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The address of the example's report, by language."""
    paths = {language: tmp_path_factory.mktemp("demo") / "report.html" for language in ("en", "zh")}
    for language, path in paths.items():
        tg.build_report(EXAMPLE, output=path, language=language, history=False)
    return {language: path.as_uri() for language, path in paths.items()}


def shown(page):
    return page.locator(".case:visible")


def test_filters_narrow_the_cases_and_combine(page, demo):
    page.goto(demo["en"])
    box = page.locator("#e1-cases")
    assert shown(page).count() == 6
    box.get_by_role("button").click()
    everything = shown(page).all_inner_texts()
    assert len(everything) == box.locator(".case").count() > 6

    box.get_by_label("Kind of error").select_option(label="missed")
    box.get_by_label("contract_type").select_option(label="租赁")
    box.get_by_label("only regressions").check()
    heads = [(text, text.partition("reference")[0]) for text in everything]
    expected = [
        text for text, head in heads if all(w in head for w in ("missed", "租赁", "regressed"))
    ]
    assert shown(page).all_inner_texts() == expected[:6] != []
    assert box.locator("output").inner_text() == f"{len(expected)} / {len(everything)}"

    box.get_by_label("Search").fill(shown(page).first.locator("b").inner_text().upper())
    assert shown(page).all_inner_texts() == expected[:1]


def test_an_action_leads_to_its_cases_in_another_tab(page, demo):
    page.goto(demo["en"])
    page.locator(".task", has_text="Case summaries").get_by_role("link").first.click()
    assert page.locator(".evaluation:visible").get_attribute("id") == "e2"
    kind = page.locator("#e2-cases option:checked").first.inner_text()
    assert kind == "invented number"
    assert shown(page).count() == shown(page).filter(has_text=kind).count() > 0


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_dashboard_fits_one_screen_and_nothing_overflows_a_phone(page, demo, language):
    page.goto(demo[language])
    dashboard = page.locator("#dashboard").bounding_box()
    assert dashboard["y"] + dashboard["height"] <= 720
    page.set_viewport_size({"width": 360, "height": 740})
    for tab in page.locator(".tabs a").all():
        tab.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for table in page.locator(".scroll:visible").all():
            assert table.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_print_shows_every_evaluation_and_no_controls(page, demo):
    page.goto(demo["zh"])
    page.emulate_media(media="print")
    assert page.locator(".evaluation:visible").count() == 4
    assert page.locator("nav:visible, form:visible, button:visible").count() == 0


def test_markup_in_users_text_stays_text(page, tmp_path):
    def table(wrong):
        rows = io.StringIO()
        csv.writer(rows).writerows(
            [["id", "text", "reference", "prediction", MARKUP]]
            + [
                [f"{MARKUP}{i}", MARKUP, MARKUP, "b" if i < wrong else MARKUP, MARKUP]
                for i in range(20)
            ]
            + [[i, "plain", "b", "b", "plain"] for i in range(20)]
        )
        return rows.getvalue()

    quoted = f"'''{MARKUP}'''"
    project = f"title = {quoted}\nowner = {quoted}{EVALUATION}baseline = 'old.csv'\nby = [{quoted}]"
    project += (
        target(f"at_least = 0.99\neach = {quoted}\ntitle = {quoted}")
        + f"[[action]]\ntitle = {quoted}"
    )
    path = write(tmp_path, project, old=table(0), new=table(15))
    tg.build_report(path, output=tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())

    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    for place in ("h1", ".row a", ".case dd", ".case mark", "#actions", ".stacked"):
        assert MARKUP in page.locator(place).first.inner_text()
    assert "</script>" in "".join(page.locator(".plot text").all_text_contents())
    page.get_by_role("link", name="See cases").first.click()
    assert shown(page).count() == 6
