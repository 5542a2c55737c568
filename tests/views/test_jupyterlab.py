"""The widget in a real JupyterLab, with real keys.

The tests share one notebook, and the last end its kernel.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import whichk
from whichk.views.wording import LABELS

pytest.importorskip("anywidget")
pytest.importorskip("jupyterlab")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

CELLS = [
    """import numpy as np, whichk
random = np.random.default_rng(0)
X = random.normal(size=(240, 3)) + 12 * np.eye(3)[np.arange(240) % 3]
found = whichk.choose_k(X)
chooser = found.widget()
chooser""",
    "flat = whichk.choose_k(random.normal(size=(200, 2)) * [2, 1]).widget(); flat",
    "slow = whichk.choose_k(X[:40], 'silhouette', k_max=6).widget(); slow",
]
SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',
    "apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
}
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
RUN = """async code => {
    const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute(
        {code: "", user_expressions: {value: code}, silent: true});
    const {value} = (await future.done).content.user_expressions;
    return value.data?.["text/plain"] ?? `${value.ename}: ${value.evalue}`;
}"""


class Lab:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def command(self, name, **arguments):
        self.page.evaluate("([name, a]) => void jupyterapp.commands.execute(name, a)", [name, arguments])

    def python(self, expression):
        return self.page.evaluate(RUN, expression)

    def until(self, expression, expected):
        """A widget's messages and these requests reach the kernel by different ways."""
        for _ in range(200):
            if (found := self.python(expression)) == expected:
                break
            self.page.wait_for_timeout(50)
        assert found == expected

    def run(self, code):
        """As a cell would run it."""
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        self.page.evaluate(f"async code => void await {kernel}.requestExecute({{code}}).done", code)

    def saved_copy(self, expected):
        """Waits until the first widget's still copy in the file holds this text, and gives it."""
        text = ""
        for _ in range(300):
            with suppress(json.JSONDecodeError):  # it is being written
                outputs = json.loads((self.folder / "test.ipynb").read_text())["cells"][0]["outputs"]
                text = "".join(line for each in outputs for line in each["data"].get("text/html", []))
            if expected in text:
                return text
            self.page.wait_for_timeout(100)
        raise AssertionError(f"{expected!r} was not saved: {text}")

    def cell(self, number):
        return self.page.locator(".jp-NotebookPanel").first.locator(".jp-Cell").nth(number)

    def widget(self, number):
        return self.cell(number).locator("article")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """On this machine's loopback, with settings of its own, and asking the internet for nothing."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    for name, text in SETTINGS.items():
        (path := home / f"settings/@jupyterlab/{name}.jupyterlab-settings").parent.mkdir(parents=True)
        path.write_text(text)
    (folder := home / "notebooks").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    places |= {f"JUPYTERLAB_{name.upper()}_DIR": str(home / name) for name in ("settings", "workspaces")}
    places |= {"IPYTHONDIR": str(home / "ipython"), "PYTHONPATH": str(Path(whichk.__file__).parents[1])}
    options = [
        *("--no-browser", "--allow-root", "--expose-app-in-browser", "--ip=127.0.0.1", f"--port={port}"),
        *("--ServerApp.port_retries=0", f"--IdentityProvider.token={token}", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LanguageServerManager.autodetect=False",
    ]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=os.environ | places,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in (said := (home / "log").read_text()):
            assert process.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.1)
        yield folder, f"http://127.0.0.1:{port}/{{}}?token={token}"
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):  # it can hang if a kernel is still starting
            process.wait(10)
        process.kill()


@contextmanager
def opened(browser, server, app, name, cells):
    """A new notebook whose cells have run."""
    import nbformat

    folder, url = server
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / name)
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(60_000)
        lab = Lab(context.new_page(), folder)
        lab.page.goto(url.format(f"{app}/{name}"))
        lab.page.wait_for_function(IDLE)
        lab.command("notebook:run-all-cells")
        lab.widget(len(cells) - 1).locator(".card").first.wait_for()
        yield lab


@pytest.fixture(scope="module")
def lab(browser, server):
    with opened(browser, server, "lab/tree", "test.ipynb", CELLS) as lab:
        yield lab


def test_keys_reach_the_controls_and_not_the_notebook(lab):
    widget, keys, cells = lab.widget(0), lab.page.keyboard, lab.page.locator(".jp-Cell")
    before = cells.count()
    # The focus must enter at the list, and then move on within the shadow root, where JupyterLab is blind.
    widget.get_by_label("Rule").click()
    keys.type("kneedle", delay=30)
    keys.press("Enter")
    widget.get_by_label("Max k").click(click_count=3, position={"x": 12, "y": 12})
    keys.type("50", delay=30)
    lab.until("chooser.rule, chooser.max_k", "('kneedle', 50)")
    keys.type("00", delay=30)
    keys.press("Enter")
    expect(widget.get_by_label("Max k")).to_have_value("50")
    keys.press("ArrowDown")
    lab.until("chooser.max_k", "49")
    keys.press("Control+a")
    keys.type("1")
    keys.press("Enter")
    lab.until("chooser.max_k", "2")
    keys.press("Control+a")
    keys.type("12", delay=30)
    keys.press("Shift+Tab")
    keys.type("bic", delay=30)
    lab.until("chooser.rule, chooser.max_k, chooser.k", "('bic', 12, 3)")
    widget.get_by_label("Name of cluster 1").click()
    keys.type("add 00 dd", delay=10)
    lab.until("chooser.names", "['0', 'add 00 dd', '2']")
    assert cells.count() == before and lab.page.locator(".jp-Dialog").count() == 0
    assert "jp-mod-active" in lab.cell(0).get_attribute("class")


def test_the_labels_are_the_segments_on_show(lab):
    shown = [int(text.split()[0]) for text in lab.widget(1).locator(".card .size").all_inner_texts()]
    assert len(shown) > 1 and lab.python("flat.k, np.bincount(flat.labels).tolist()") == f"(1, {shown})"


def test_python_and_the_controls_keep_in_step(lab):
    widget, slow = lab.widget(0), lab.widget(2)
    lab.python("setattr(chooser, 'k', 5)")
    expect(widget.locator(".card")).to_have_count(5)
    expect(widget.locator(".card .firmness")).to_have_count(5)  # measured on demand
    lab.python("setattr(chooser, 'k', 33)")
    expect(widget.locator(".card")).to_have_count(33)  # and described on demand
    expect(widget.locator(".scatter-chart")).to_be_visible()
    expect(widget.locator(".dots")).to_have_count(33)
    lab.python("setattr(chooser, 'k', None)")
    expect(widget.get_by_label("Elbow (Auto)")).to_be_checked()
    assert lab.python("chooser.mode, chooser.k") == "('auto', 3)" and widget.locator(".card").count() == 3
    assert lab.python("setattr(slow, 'max_k', 40)").startswith(
        "ValueError: silhouette was run with max_k = 6"
    )
    lab.python("setattr(slow, 'rule', 'bic'), setattr(slow, 'max_k', 30)")
    expect(slow.get_by_label("Max k")).to_have_value("30")
    slow.get_by_label("Rule").select_option("silhouette")
    expect(slow.get_by_label("Max k")).to_have_value("6")
    lab.until("slow.rule, slow.max_k", "('silhouette', 6)")


def test_the_line_for_the_labels_has_the_names_and_follows_the_variables(lab):
    widget = lab.widget(0)
    widget.get_by_label("Name of cluster 1").fill("Birch")
    widget.get_by_role("button", name="Get these labels").click()
    same = (
        "{}.equals(shown.clustering.labelled()), set(shown.clustering.labelled().cluster_name) >= {{'Birch'}}"
    )
    for code, start in [
        ("shown = chooser", "found.at(3).named("),
        ("first = [found]; found = whichk.choose_k(X[:90])", "chooser.clustering"),
        ("found = first[0]", "found.at(3).named("),
    ]:
        lab.run(code)
        expect(widget.locator("code")).to_contain_text(start)
        assert lab.python(same.format(widget.locator("code").inner_text())) == "(True, True)"
    widget.get_by_role("button", name="The groups").click()


def test_clusters_are_merged_divided_and_put_back(lab):
    widget = lab.widget(0)
    sizes = "np.bincount(chooser.labels).tolist()"

    def press(number, name):
        widget.get_by_role("group", name=f"Edit cluster {number}").get_by_role("button", name=name).press(
            "Enter"
        )

    press(1, "Merge…")
    press(2, "Merge with 1")
    expect(widget.locator(".card .size")).to_have_text(["160 rows", "80 rows"])
    expect(widget.get_by_role("button", name="Undo")).to_be_focused()
    assert lab.python(f"{sizes}, chooser.clustering.names") == "([160, 80], ['Birch', '1'])"
    press(0, "Divide")
    expect(widget.locator(".card .size")).to_have_text(["80 rows"] * 3)
    line = widget.locator("code").text_content()
    assert line.startswith("found.at(3).merged(1, 2).divided(0, k=2).named(")
    assert lab.python(f"{line}.equals(chooser.clustering.labelled())") == "True"
    expect(lab.cell(0).locator(".whichk-still")).to_contain_text("Birch 2")
    widget.get_by_role("button", name="Undo").click()
    expect(widget.locator(".card")).to_have_count(2)
    expect(widget).not_to_contain_class("working")
    widget.get_by_role("button", name="Undo").click()
    expect(widget.get_by_label("Name of cluster 1")).to_have_value("Birch")
    assert lab.python(sizes) == "[80, 80, 80]" and widget.locator(".undo").count() == 0


@pytest.mark.parametrize("width", [830, 1024])
def test_the_names_have_room_beside_the_file_browser(lab, width):
    widget = lab.widget(0)
    lab.command("filebrowser:activate")
    lab.page.set_viewport_size({"width": width, "height": 900})
    expect(lab.page.locator(".jp-FileBrowser")).to_be_visible()
    lab.page.wait_for_function(
        "room => document.querySelector('.whichk-host').clientWidth < room", arg=width - 250
    )
    widget.get_by_label("Name of cluster 1").fill("Weekend shoppers")
    fields = widget.locator("textarea").evaluate_all("all => all.map(f => [f.clientWidth, f.scrollHeight])")
    assert all(across > 120 and down < 40 for across, down in fields)
    assert widget.evaluate("page => page.scrollWidth <= page.clientWidth")
    lab.page.set_viewport_size({"width": 1400, "height": 900})
    lab.command("docmanager:open", path="test.ipynb")


def test_what_is_saved_after_a_reload_is_what_is_on_show(lab):
    widget = lab.widget(0)

    def choose_name_and_save(k, name):
        widget.get_by_label("Manual").check()
        widget.get_by_label("Exact number").fill(str(k))
        expect(widget.locator(".card .firmness")).to_have_count(k)
        widget.get_by_label("Name of cluster 2").fill(name)
        expect(lab.cell(0).locator(".whichk-still")).to_contain_text(name)
        widget.get_by_label("Name of cluster 2").press("Control+s")
        return lab.saved_copy(name)

    assert choose_name_and_save(5, "Rowan").count("<tr>") == 5
    lab.page.reload()
    expect(widget.get_by_label("Name of cluster 2")).to_have_value("Rowan", timeout=60_000)
    saved = choose_name_and_save(4, "Hazel")
    assert saved.count("<tr>") == 4 and "Rowan" not in saved
    expect(lab.cell(0).get_by_text(LABELS["saved"])).to_be_hidden()


def test_it_is_short_and_follows_the_theme_without_barriers(lab, barriers):
    widget, part = lab.widget(0), ".jp-Cell:first-child .whichk-host"
    lab.python("setattr(chooser, 'k', 40)")
    widget.locator(".card").nth(39).scroll_into_view_if_needed()
    box, controls = widget.bounding_box(), widget.locator(".controls").bounding_box()
    assert box["height"] <= 640 and 0 <= controls["y"] - box["y"] < 30
    expect(lab.cell(0).get_by_text(LABELS["saved"])).to_be_hidden()
    lab.python("setattr(chooser, 'k', 4)")
    expect(widget.locator(".card .firmness")).to_have_count(4)
    expect(widget).to_have_css("background-color", "rgb(255, 255, 255)")
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    expect(widget).to_have_css("background-color", "rgb(20, 24, 29)")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
    assert barriers(lab.page, part) == []


@pytest.mark.parametrize("trusted", [True, False])
def test_a_saved_notebook_shows_the_groups(lab, trusted):
    import nbformat
    from nbformat.sign import NotebookNotary

    lab.python("setattr(chooser, 'k', 4)")
    expect(lab.cell(0).locator(".whichk-still tr")).to_have_count(4)
    saved = nbformat.from_dict(lab.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON()"))
    saved.cells, name = saved.cells[:1], f"saved-{trusted}.ipynb"
    saved.cells[0].metadata.pop("trusted")
    saved.metadata["title"] = name  # a signature serves every notebook of the same content
    if trusted:
        NotebookNotary(data_dir=str(lab.folder.parent / "DATA")).sign(saved)
    (lab.folder / name).write_text(json.dumps(saved))
    lab.command("docmanager:open", path=name)
    cell = lab.page.get_by_role("tabpanel", name=name).locator(".jp-Cell")
    expect(cell.get_by_text(LABELS["saved"])).to_be_visible()
    if trusted:
        cell.get_by_text("model not found").wait_for(state="attached")
    assert lab.page.evaluate("jupyterapp.shell.currentWidget.content.widgets[0].model.trusted") == trusted
    text = cell.locator(".jp-OutputArea").inner_text()
    assert "4 clusters" in text and cell.locator("tr").count() == 4
    assert not any(word in text for word in ("not found", "0x", "{", "Chooser"))
    lab.command("docmanager:open", path="test.ipynb")
    expect(lab.widget(0)).to_be_visible()


def test_a_restart_shows_that_it_is_disconnected(lab):
    widget = lab.widget(0)
    expect(widget.get_by_role("alert")).to_have_count(0)
    lab.command("notebook:restart-kernel")
    lab.page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(widget.get_by_role("alert")).to_have_text(LABELS["disconnected"])
    lab.page.wait_for_function(IDLE)
    assert lab.python("chooser").startswith("NameError")
    before = widget.locator(".detail").inner_text()
    widget.get_by_text("Elbow (Auto)").click(force=True)
    widget.get_by_text("Manual").click(force=True)
    assert widget.locator(".detail").inner_text() == before


def test_a_shutdown_shows_before_anything_is_touched(lab):
    lab.page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 0")
    lab.command("notebook:run-cell")
    expect(lab.widget(0).get_by_role("alert")).to_have_count(0)
    expect(lab.widget(0).locator(".card .firmness")).to_have_count(3, timeout=60_000)
    lab.page.wait_for_timeout(1000)  # so that no message of the widget's own is left to fail
    lab.command("kernelmenu:shutdown")
    expect(lab.widget(0).get_by_role("alert")).to_have_text(LABELS["disconnected"])


def test_it_works_in_notebook_7(browser, server):
    pytest.importorskip("notebook")
    with opened(browser, server, "notebooks", "seven.ipynb", CELLS[:1]) as notebook:
        widget = notebook.widget(0)
        widget.get_by_label("Manual").check()
        widget.get_by_role("button", name="One more").click()
        expect(widget.locator(".card .firmness")).to_have_count(4)
        widget.get_by_label("Name of cluster 1").press_sequentially("add dd")
        notebook.until("chooser.clustering.names", "['0', 'add dd', '2', '3']")
        assert notebook.page.evaluate("jupyterapp.name") == "Jupyter Notebook"
        assert notebook.page.locator(".jp-Cell").count() == 1
        expect(notebook.cell(0).get_by_text(LABELS["saved"])).to_be_hidden()
