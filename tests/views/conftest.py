import shutil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import whichk

plt.switch_backend("agg")


@pytest.fixture(scope="session")
def table():
    """Four groups, with an id, a column of text, gaps, an empty row and a stray."""
    random = np.random.default_rng(0)
    truth = np.repeat(range(4), [120, 90, 60, 30])
    centers = np.array([[0, 0, 0], [14, 0, 7], [0, 14, 7], [14, 14, -7]])
    table = pd.DataFrame(centers[truth] + random.normal(size=(300, 3)), columns=["age", "spend", "visits"])
    table["spend"] *= 100
    table.iloc[5:290:20, 1] = table.iloc[7] = np.nan
    table.loc[9, "age"] = 5000
    towns = np.array(["Ayr", "Bath", "Cork", "Derby"])[truth]
    return table.round(3).assign(id=[f"secret-{i}" for i in range(300)], town=towns)


@pytest.fixture(scope="session")
def file(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "my table.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def result(file):
    return whichk.choose_k(file)


@pytest.fixture(scope="session")
def odd_names():
    """Each name, and how it must appear."""
    plain = ["</script><img src=x>", r"$x^{\no$ [bold]", "<!--<script> &amp;"]
    return {name: name for name in plain} | {"a\x1b[2J\u202eb": r"a\x1b[2J\u202eb"}


@pytest.fixture(scope="session")
def odd_result(table, odd_names):
    odd = (
        table[["age", "spend", "visits"]].assign(more=table["visits"] ** 2).set_axis(list(odd_names), axis=1)
    )
    odd["<i>town</i>"] = table["town"].replace({"Ayr": "<b>Ayr</b>", "Bath": "</script>"})
    return whichk.choose_k(odd, "calinski_harabasz")


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The report's tests need chromium on the PATH.")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def tab(browser):
    page, trouble = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    return page, trouble


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails on any script error, and on any request for something else."""
    page, trouble = tab

    def go(path, width=1200, **media):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(**{"media": "screen", "color_scheme": "light"} | media)
        page.goto("about:blank")
        page.goto(path.as_uri())
        page.wait_for_selector(".dots", state="attached")
        for _ in range(3):  # the charts are drawn again once their widths are known
            page.evaluate("new Promise(requestAnimationFrame)")
        return page

    trouble.clear()
    yield go
    assert not trouble


@pytest.fixture(scope="session")
def barriers():
    """What axe-core finds on a page, or in one part of it."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()

    def find(page, part=None):
        violations = axe.run(page, part).response["violations"]
        return [(each["id"], each["impact"], each["nodes"][0]["html"]) for each in violations]

    return find


@pytest.fixture(autouse=True)
def no_figures_left():
    yield
    plt.close("all")
