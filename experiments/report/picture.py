"""Take the README's picture: the top of the report that `mvela demo` reads its advice from."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import mvela
from mvela.cli.demo import FIRST_TRIALS
from mvela.cli.output import write_trials

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
WIDTH = 1280

if __name__ == "__main__":
    problem = mvela.benchmarks.demo(narrow=True)
    history = mvela.optimize(problem, FIRST_TRIALS, seed=0).history
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        sync_playwright() as playwright,
    ):
        table, report = Path("digits.csv"), Path(folder, "report.html")
        write_trials(history, table)
        table.write_bytes(table.read_bytes().replace(b",value,", b",accuracy,", 1))
        sample = mvela.read_trials(table, space=problem.space, objective="accuracy", maximize=True)
        mvela.explain(sample, 30).save(report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        plot = page.locator("figure").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": plot["y"] + plot["height"] + 10}
        page.screenshot(path=PICTURE, clip=clip, full_page=True)
