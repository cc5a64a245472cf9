import base64
import os
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import mvela
from mvela import report as plots
from tests.report.known import sampled
from tests.selectors import budget_selector

NAME = "<img src=x onerror=alert(1)>$\\a$ {{7*7}}\x1b[2J"
CHOICE = "</td><script>alert(1)</script>学习" + "long" * 30


@pytest.fixture(scope="module")
def report():
    rng = np.random.default_rng(0)
    branch, x = rng.random(120) < 0.5, rng.random(120)
    table = {NAME: np.where(branch, CHOICE, "$$"), "x": np.where(branch, x, np.nan)}
    table |= {"z": rng.random(120), "<b>y": np.where(x > 0.95, np.nan, branch * (1 + x))}
    sample = mvela.read_trials(table, objective="<b>y", maximize=True)
    return mvela.explain(sample, selector=budget_selector())


def test_markup_stays_text(report):
    page = report.to_html()
    assert not re.search("<script|<img src=x|<b>y|\x1b", page)
    assert "\x1b" not in repr(report)
    assert "<img src=x" in repr(report)
    images = [base64.b64decode(found) for found in re.findall('base64,([^"]+)', page)]
    texts = " ".join("".join(ElementTree.fromstring(image).itertext()) for image in images)
    assert "<img src=x onerror=alert(1)>$\\a$" in texts


def test_a_notebook_gets_the_page_in_a_frame_and_the_trials_as_a_table(report):
    frame = report._repr_html_()
    assert (frame.count("<"), frame.count("&lt;h1&gt;")) == (2, 1)
    assert "&lt;img src=x" in report.sample._repr_html_()


def test_the_page_in_a_browser(report, tmp_path):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not (program or os.environ.get("MVELA_NEEDS_BROWSER")):
        pytest.skip("needs Chromium or Chrome")
    from playwright.sync_api import sync_playwright

    report.save(tmp_path / "report.html")
    address, events = (tmp_path / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=program, args=flags).new_page()
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url == address or events.append(request.url))
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            sizes = page.evaluate("[...document.images].map(i => i.naturalWidth && i.width)")
            assert len(sizes) == 7
            assert min(sizes) > 280
        assert page.locator(".finding h3").count() == len(report.findings)
        assert CHOICE in page.inner_text("main")
    assert not events


def axes():
    return Figure().subplots()


def test_progress_ends_at_the_best_value(report):
    line = plots.plot_progress(report.sample, ax=axes()).lines[0].get_ydata()
    assert line[-1] == np.nanmax(report.sample.values)


def test_effects_show_the_median_of_each_choice():
    sample = sampled("one good branch", 90, 0)
    medians = sample.to_frame().groupby("kernel")["value"].median()
    ax = plots.plot_effect(sample, "kernel", ax=axes())
    labels = [label.get_text() for label in ax.get_xticklabels()]
    assert ax.lines[0].get_ydata() == pytest.approx(medians[labels].to_numpy())


def test_importance_map_and_hierarchy_name_the_right_parameters():
    sample = sampled("one good branch", 90, 0)
    # The good settings all have the same kernel, so among them it is C that matters.
    assert plots.plot_importance(sample, ax=axes()).get_yticklabels()[0].get_text() == "C"
    ax = plots.plot_map(sample, ax=axes())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("kernel", "C")
    poly = sum("degree" in config for config in sample.configs)
    labels = [
        label.get_text() for label in plots.plot_hierarchy(sample, ax=axes()).get_yticklabels()
    ]
    assert f"   kernel = 'poly' ({poly})\n   → degree" in labels
