"""Draws overview.png and report.png from the UCI wine data (Forina et al.), which scikit-learn ships.

python docs/overview.py
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_wine

import whichk

wine = load_wine()
with TemporaryDirectory() as folder, sync_playwright() as playwright:
    table = Path(folder) / "wine.csv"
    np.savetxt(table, wine.data, "%g", ",", header=",".join(wine.feature_names), comments="")
    result, report = whichk.choose_k(table), Path(folder) / "report.html"
    result.plot(path=Path(__file__).with_suffix(".png"))
    result.report(report)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(report.as_uri())
    page.wait_for_selector(".dots", state="attached")
    page.screenshot(path=Path(__file__).with_name("report.png"))
