import http.client
import shutil
import threading
from concurrent.futures import Future

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.live.session import Session
from singlepixel.live.sources import GrowingFile
from tests.kinds import blocks

pytest.importorskip("aiohttp")

PATTERNS = spx.hadamard((16, 32), coding="signed")
SCENE = blocks((16, 32), is_complex=True)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def served(tmp_path):
    from singlepixel.live.server import serve

    source = GrowingFile(tmp_path / "readings.txt")
    session, address = Session(source, PATTERNS, "inverse", output=tmp_path / "run.h5"), Future()
    options = {"port": 0, "ready": address.set_result}
    thread = threading.Thread(target=serve, args=[session], kwargs=options)
    thread.start()
    yield session, address.result(30)
    session.stop()
    thread.join()


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    found = [*filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))]
    if not found:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=found[0], args=QUIET)
        page = browser.new_page()
        page.set_default_timeout(90_000)
        yield page
        browser.close()


def pixels(page, name):
    script = "c => Array.from(c.getContext('2d').getImageData(0, 0, c.width, c.height).data)"
    return np.reshape(page.locator(f"#{name}").evaluate(script), (16, 32, 4))


def test_the_page_shows_the_run_and_steers_it(served, page, tmp_path):
    session, address = served
    failures, requests = [], []
    page.on("pageerror", lambda error: failures.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.get_by_text("Waiting for readings").wait_for()
    page.click("#snapshot")
    page.get_by_text("no picture to save").wait_for()

    lines = [f"{value}\n" for value in spx.simulate(SCENE, PATTERNS, noise_std=0.05, seed=0)]
    with (tmp_path / "readings.txt").open("w") as file:
        print(*lines[:200], sep="", end="", file=file, flush=True)
        page.get_by_text("16×32 · preview").wait_for()
        print("<b>lamp on</b>\n", *lines[200:], sep="", end="", file=file)
    page.get_by_text("16×32 · inverse").wait_for()
    grey, colours = pixels(page, "amplitude")[..., 0], pixels(page, "phase")
    assert np.corrcoef(grey.ravel(), np.abs(SCENE).ravel())[0, 1] > 0.99
    assert np.abs(colours[15, 0, :3] - colours[6, 15, :3]).max() > 40
    assert float(page.inner_text("#noise")) == pytest.approx(0.05, rel=0.5)
    assert float(page.inner_text("#focus")) > 0 and page.inner_text("#delay").endswith("s")
    assert -1 < float(page.inner_text("#fit")) <= 1
    assert "<b>lamp on</b>" in page.inner_text("#notes")

    page.select_option("#method", "tv")
    page.get_by_text("16×32 · tv").wait_for()
    for _ in range(2):
        with page.expect_response("**/snapshot"):
            page.click("#snapshot")
    saved = list(tmp_path.glob("snapshot-*.h5"))
    assert len(saved) == len(list(tmp_path.glob("snapshot-*.png"))) == 2
    np.testing.assert_array_equal(spx.load(saved[0]).image, session.painter.picture.result.image)

    page.select_option("#method", "dgi")
    page.get_by_text("No picture from `dgi`").wait_for()
    session.stop()
    page.get_by_text("not live").wait_for()
    assert not failures and all(url.startswith(address) for url in requests)


def test_other_origins_and_host_names_are_refused(served):
    host = served[1].split("/")[2]

    def status(method, path, **headers):
        connection = http.client.HTTPConnection(host, timeout=30)
        body = "tv" if method == "POST" else None
        connection.request(method, path, body, headers | (HANDSHAKE if "updates" in path else {}))
        code = connection.getresponse().status
        connection.close()
        return code

    calls = {"GET /": 200, "GET /updates": 101, "POST /snapshot": 400, "POST /method": 200}
    for call in calls:
        for origin in ("https://example.org", "null", "http://127.0.0.1:1"):
            assert status(*call.split(), Origin=origin) == 403
        for name in ("example.org", "localhost.example.org", "localhost:1@example.org"):
            assert status(*call.split(), Host=name, Origin=f"http://{name}") == 403
    assert served[0].painter.wanted == "inverse"
    for call, expected in calls.items():
        assert status(*call.split(), Origin=f"http://{host}") == expected
