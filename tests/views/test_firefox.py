"""The report in a stock Firefox, which Playwright cannot drive. It speaks WebDriver BiDi by itself."""

import json
import shutil
import subprocess
import time
from contextlib import closing

import pytest

websocket = pytest.importorskip("websocket")

TAB, RIGHT = "\ue004", "\ue014"
# Nothing but the file is to be loaded.
OFFLINE = (
    'user_pref("network.dns.disabled", true); user_pref("network.captive-portal-service.enabled", false);'
)


class Firefox:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def value(self, script):
        expression, target = f"JSON.stringify({script}) ?? 'null'", {"context": self.tab}
        outcome = self.send("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return json.loads(outcome["result"]["value"])

    def each(self, selector, field):
        return self.value(f"[...document.querySelectorAll('{selector}')].map(node => node.{field})")

    def type(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send(
            "input.performActions",
            context=self.tab,
            actions=[{"type": "key", "id": "keys", "actions": actions}],
        )


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("This test needs Firefox on the PATH.")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(OFFLINE)
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening on" in line)
            with closing(
                websocket.create_connection(f"{address}/session", 60, suppress_origin=True)
            ) as socket:
                yield Firefox(socket)
        finally:
            process.kill()


def test_the_report_draws_and_answers_keys(firefox, result, tmp_path):
    result.report(path := tmp_path / "report.html")
    firefox.send("browsingContext.setViewport", context=firefox.tab, viewport={"width": 1200, "height": 800})
    firefox.send("browsingContext.navigate", context=firefox.tab, url=path.as_uri(), wait="complete")
    deadline = time.monotonic() + 30
    while len(firefox.each(".dots", "tagName")) != 4:
        assert time.monotonic() < deadline, firefox.errors
        time.sleep(0.1)
    cards, dots, bar = firefox.each(".cards, .scatter-chart svg, .bar", "getBoundingClientRect()")
    assert dots["left"] > cards["right"] and bar["bottom"] == pytest.approx(800, abs=1)
    firefox.value("document.querySelectorAll('textarea')[3].focus()")
    firefox.type("Elm")
    assert "--names 0,1,2,Elm " in firefox.each("code", "textContent")[0]
    firefox.type([TAB, RIGHT, TAB, RIGHT])
    assert firefox.each(".card .size", "textContent") == [f"{size} rows" for size in result.at(5).sizes]
    assert not firefox.errors
