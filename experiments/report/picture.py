"""Take the README's picture: the top of the report on 300 random trials of the demo problem."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import mvela
from mvela.cli.output import write_trials

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
WIDTH = 1280

if __name__ == "__main__":
    history = mvela.optimize(mvela.benchmarks.demo(), 300, solver="random", seed=0).history
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        table, report = Path(folder, "digits.csv"), Path(folder, "report.html")
        write_trials(history, table)
        mvela.explain(mvela.read_trials(table)).save(report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        plot = page.locator("figure").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": plot["y"] + plot["height"] + 10}
        page.screenshot(path=PICTURE, clip=clip, full_page=True)
