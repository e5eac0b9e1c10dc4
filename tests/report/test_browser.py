import shutil

import pytest

from tests.report.studies import HOSTILE, hostile, returns

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_a_report_loads_offline_and_runs_nothing(tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    file = tmp_path / "report.html"
    file.write_bytes(hostile().render("report.html"))
    requests, complaints = [], []
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1100, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        # Whatever the page's own policy blocks is reported on the console.
        for event in ("console", "dialog", "pageerror"):
            page.on(event, lambda what: complaints.append(what))
        page.goto(file.as_uri(), wait_until="networkidle")

        assert requests == [file.as_uri()]
        assert complaints == []
        assert page.locator("script").count() == 0
        assert page.locator("h1").inner_text().startswith(HOSTILE[0])
        for selector in ("td", "svg text"):
            assert HOSTILE[0] in page.locator(selector).all_text_contents()
        assert all(
            figure.bounding_box()["height"] > 100 for figure in page.locator(".whole svg:visible").all()
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100

        file.write_bytes(returns().render("report.html"))
        page.goto(file.as_uri())
        first_screen = page.locator("#answer").bounding_box()
        assert first_screen["y"] + first_screen["height"] < 850
        page.set_viewport_size({"width": 360, "height": 700})
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        browser.close()
