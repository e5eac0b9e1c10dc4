"""Makes the README's picture from made-up prices. It needs playwright, and chromium on PATH."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import covstab

DAYS, ASSETS, SECTORS = 5000, 30, 5


def made_up_prices() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    market = rng.standard_t(8, (DAYS, 1)) * rng.uniform(0.5, 1.4, ASSETS)
    sectors = 0.6 * rng.standard_t(8, (DAYS, SECTORS))[:, np.arange(ASSETS) % SECTORS]
    own = rng.standard_t(8, (DAYS, ASSETS)) * rng.uniform(0.8, 2, ASSETS)
    prices = 100 * np.cumprod(1.0003 + 0.008 * (market + sectors + own), axis=0)
    dates = pd.bdate_range("2005-01-03", periods=DAYS, name="date")
    return pd.DataFrame(prices, dates, [f"S{place:02}" for place in range(ASSETS)])


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    made_up_prices().to_csv(file := Path(folder) / "prices.csv")
    report = covstab.assess(file, values="prices").render("report.html")
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1088, "height": 800})
    page.set_content(report.decode())
    answer = page.locator("#answer").bounding_box()
    first_screen = {"x": 0, "y": 0, "width": 1088, "height": answer["y"] + answer["height"] + 16}
    page.screenshot(path=Path(__file__).with_name("report.png"), clip=first_screen, full_page=True)
