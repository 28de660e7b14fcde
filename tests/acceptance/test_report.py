"""The report, in headless Chromium."""

import os
import shutil
from xml.sax.saxutils import escape

import pytest
from playwright.sync_api import expect, sync_playwright

from pnrelabel import Client
from pnrelabel.db.connection import open_engine
from tests.builders import ZED, citation, concept, descriptor, medline_file, mesh_file

# Without these, Chromium itself calls home.
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
HOSTILE = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp; {{ 7*7 }}"
TITLE, NAME, HOST, ABSTRACT = (f"{word} {HOSTILE}" for word in ("Title", "Sjögren", "Host", "Sjögren type"))
# Relabels need a model, and 28,000 labels take a while to run. So these are added to a small run that has ended.
INFLATE = """
    INSERT INTO annotations SELECT p.id, pmid, part, 0.75, 'relabel', 'model'
    FROM pools p, articles WHERE concept_ui = 'M9000401' AND mesh_year = 2021;
    UPDATE run_pools SET relabels = 99999 WHERE concept_ui = 'M9000401' AND run_id = %(run)s;
    WITH added AS (
        INSERT INTO pools (method, concept_ui, hosts, mesh_year, sizes, target)
        SELECT '', 'M' || 8000000 + n, ARRAY['D' || 800000 + n / 10], 2021, '{}', json_build_object(
            'label', json_build_object(
            'name', 'Invented Concept ' || n,
            'host_name', 'Heading ' || n / 10))
        FROM generate_series(1, 27998) n RETURNING id, concept_ui, substr(concept_ui, 3)::int AS n)
    INSERT INTO run_pools (pool_id, run_id, since, through, host_articles, weak, relabels, purpose, concept_ui)
    SELECT id, %(run)s, 0, 1, 0, 30000 - n, n, 'publish', concept_ui FROM added;
    ANALYZE run_pools"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        as_root = os.geteuid() == 0  # when Chromium cannot start in its sandbox
        opened = playwright.chromium.launch(executable_path=chromium, args=FLAGS.split(), chromium_sandbox=not as_root)
        yield opened
        opened.close()


@pytest.fixture(scope="module")
def large_report(new_database, tmp_path_factory):
    """Of 28,000 labels, after a change of MeSH, with markup in every text."""
    folder, url = tmp_path_factory.mktemp("report"), new_database()
    host = descriptor(4, HOST, "C98", narrower=(concept("M9000401", NAME),))
    article = citation(7, escape(TITLE), host.ui, abstract=escape(ABSTRACT))
    with Client(home=folder / "home", database_url=url, processes=1) as client:
        medline = medline_file(folder / "<b>.xml", article)
        client.run(mesh_file(folder / "desc2020.xml", ZED), medline, folder, weak_only=True)
        run = client.run(mesh_file(folder / "desc2021.xml", ZED, host), medline, folder, weak_only=True).id
        with (engine := open_engine(url)).begin() as db:
            for statement in INFLATE.split(";"):
                db.exec_driver_sql(statement, {"run": run})
        engine.dispose()
        client.report(folder / "report.html", notice=HOSTILE)
    return folder / "report.html"


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if it logs anything, throws, opens a dialog or makes a request."""
    events, pages = [], []

    def open_page(path, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []


def names(page):
    return page.locator("#labels td.name").all_text_contents()


def status(page):
    return page.locator("#labels [role=status]").text_content()


def test_28000_labels_are_searched_sorted_and_shown_a_page_at_a_time(visit, large_report):
    assert large_report.stat().st_size < 3_000_000
    page = visit(large_report)
    labels = page.locator("#labels")
    assert (status(page), len(names(page)), names(page)[1]) == ("1 to 20 of 28,000", 20, "Invented Concept 27998")
    labels.get_by_text("Next").click()
    assert (status(page), names(page)[0]) == ("21 to 40 of 28,000", "Invented Concept 27979")
    for heading, top in [
        ("weak labels", ["Invented Concept 1", "Invented Concept 2"]),
        ("concept", ["Invented Concept 1", "Invented Concept 2"]),
        ("concept", ["Zed Fever", NAME]),
    ]:
        labels.locator("th").get_by_text(heading, exact=True).click()
        assert names(page)[:2] == top
    expect(labels.locator("th[aria-sort]")).to_have_attribute("aria-sort", "descending")
    for typed, found in [
        ("FEVER, zed", ["Zed Fever"]),
        ("sjogren", [NAME]),
        ("m8012345", ["Invented Concept 12345"]),
        ("D802799", [f"Invented Concept {n}" for n in range(27998, 27989, -1)]),
        (".* (", []),
    ]:
        labels.get_by_role("searchbox").fill(typed)
        assert names(page) == found
    assert status(page) == "Nothing matches"


def test_markup_in_titles_names_and_files_stays_text(visit, large_report):
    page = visit(large_report)
    page.locator("#labels td button").first.click()
    for place in (".opened", "#recovered"):
        link = page.locator(f"{place} a")
        assert (link.text_content(), link.get_attribute("href")) == (TITLE, "https://pubmed.ncbi.nlm.nih.gov/7/")
    for place, text in [
        (".opened", HOST),
        (".opened", "probability 0.75"),
        ("#changes > .wide >> nth=0", NAME),
        ("#mesh-table", f"subordinate concept of {HOST}"),
        ("p.notice", HOSTILE),
        ("#run", "<b>.xml"),
    ]:
        assert text in page.locator(place).text_content()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_the_table_works_by_keyboard_on_a_phone_in_the_dark(visit, large_report):
    page = visit(large_report, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.locator("#labels input").focus()
    page.keyboard.type("12345")
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Space"):  # sort, pass two headings, and open the row
        page.keyboard.press(key)
    expect(page.locator(".opened")).to_contain_text("pnrelabel show concept M8012345")
    page.keyboard.press("Enter")
    expect(page.locator(".opened")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_run_with_a_model_shows_its_measures_and_plots(visit, finished_run):
    _, out, result = finished_run
    page = visit(out / "report.html")
    quality = page.locator("#quality")
    expect(quality).to_contain_text(f"{result['evaluation']['methods'][-1]['micro_f1']:.3f}")
    expect(quality.get_by_role("img", name="precision against recall").locator("circle")).to_have_count(
        2 * result["evaluation"]["labels"]
    )
    expect(page.locator("#run")).to_contain_text(result["model"])
    expect(page.locator("#changes")).to_contain_text("nothing to compare with")
