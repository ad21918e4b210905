import os
import signal
import subprocess
import sys
import threading
import time

import h5py
import numpy as np
import pytest

import singlepixel as spx
from singlepixel.cli import main
from singlepixel.live import video
from singlepixel.live.decoding import Format
from singlepixel.live.session import Session
from singlepixel.live.sources import GrowingFile, Pipe, SimulatedBench
from singlepixel.live.wiring import Wiring

pytest.importorskip("aiohttp")

PATTERNS = spx.hadamard(16, 128)
SCENE = spx.scenes.letters(16)
READINGS = spx.simulate([SCENE] * 4, PATTERNS, noise_std=0.05, seed=0)


def text(readings):
    return "".join(f"{value}\n" for value in np.ravel(readings))


def until(condition):
    deadline = time.monotonic() + 90  # the first picture may wait for the compiler
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def started(tmp_path):
    sessions = []

    def start(source, method="inverse", **options):
        sessions.append(Session(source, PATTERNS, method, output=tmp_path / "run.h5", **options))
        sessions[-1].start()
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()


def recorded(folder):
    return spx.files.read_readings(folder / "run.h5", PATTERNS)


def test_a_file_that_appears_grows_is_rewritten_and_is_replaced(tmp_path, started):
    path = tmp_path / "readings.txt"
    session = started(GrowingFile(path))
    path.write_text(text(READINGS[0, :100]) + "12")
    until(lambda: session.painter.picture)
    assert session.readings == 100 and session.painter.picture.view["preview"]
    path.write_text(text(READINGS[0, :50]))
    time.sleep(0.05)
    path.write_text(text(READINGS[0, :100]) + "12" + "\n" + text(READINGS[0, 101:]))
    until(lambda: session.images == 1)
    path.write_text(text(READINGS[1:3]))
    until(lambda: session.images == 3)
    session.close()
    expected = READINGS[:3].copy()
    expected[0, 100] = 12
    np.testing.assert_array_equal(recorded(tmp_path), expected)


def test_a_stop_takes_in_what_the_file_holds_already(tmp_path, started):
    np.tile(READINGS, (300, 1)).tofile(tmp_path / "daq.bin")
    session = started(GrowingFile(tmp_path / "daq.bin", Format(dtype="float64")))
    session.close()
    assert len(recorded(tmp_path)) == 1200


def test_a_slow_method_costs_pictures_and_no_readings(tmp_path, started, monkeypatch):
    free, solve = threading.Event(), video.Video.next
    monkeypatch.setattr(video.Video, "next", lambda *own: free.wait() and solve(*own))
    session = started(SimulatedBench(SCENE, PATTERNS, rate=20_000))
    until(lambda: session.images > 20)
    session.stop()
    until(lambda: not session.is_reading)
    free.set()
    until(lambda: session.painter.drawn)
    session.close()
    assert session.painter.drawn <= 2 and len(recorded(tmp_path)) == session.images
    assert session.summary()["recorded"] == session.summary()["readings in"]


def test_the_bench_keeps_real_time_and_its_raw_samples_give_the_scene(tmp_path, started):
    wiring = Wiring(trigger="trigger", sync="sync")
    began = time.monotonic()
    session = started(SimulatedBench(SCENE, PATTERNS, 2000, trace=True), wiring=wiring)
    until(lambda: session.images >= 3)
    session.stop()
    until(lambda: not session.is_reading)
    assert session.readings <= 2000 * (time.monotonic() - began)
    np.testing.assert_allclose(recorded(tmp_path)[0], spx.simulate(SCENE, PATTERNS), atol=1.5)


@pytest.mark.parametrize("shift", [0, 1, 2, 77])
def test_readings_out_of_step_are_told(started, shift):
    reader, writer = os.pipe()
    session = started(Pipe(descriptor=reader))
    with os.fdopen(writer, "w") as pipe:
        pipe.write(text(READINGS.ravel()[shift:]))
    until(lambda: not session.is_reading)
    session.close()
    os.close(reader)
    notes = " ".join(session.status()["notes"])
    assert "seem out of step" in notes if shift else not notes


@pytest.fixture
def command(tmp_path):
    PATTERNS.save(tmp_path / "p.h5")
    running = []

    def launch(*arguments):
        # A shell ignores Ctrl-C in its background jobs, and their children inherit that.
        code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        code += "from singlepixel.cli import main; main()"
        line = [sys.executable, "-c", code, "live", "--patterns", "p.h5", "--port=0", *arguments]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        running.append(subprocess.Popen(line, cwd=tmp_path, text=True, **pipes))
        assert "http://127.0.0.1:" in running[-1].stdout.readline()
        return running[-1]

    yield launch
    for process in running:
        with process:
            process.kill()


def has_images(folder, count):
    (journal,) = folder.glob("*.partial.npy")
    return np.load(journal).shape == (count, 256)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_leaves_a_recording_that_reconstruct_reads(tmp_path, command, monkeypatch):
    (tmp_path / "readings.txt").write_text("volts\n" + text(READINGS.ravel()[:800]) + "4")
    process = command("--follow", "readings.txt")
    until(lambda: has_images(tmp_path, 3))
    process.send_signal(signal.SIGINT)
    summary = " ".join(process.stdout.read().split())
    assert process.wait() == 0 and "readings in 800 recorded 800" in summary
    (path,) = tmp_path.glob("live-*")
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["unfinished"], READINGS[3, :32])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["reconstruct", path.name, "-p", "p.h5", "--method=inverse", "-o", "video.npy"])
    np.testing.assert_allclose(
        np.load("video.npy"), spx.reconstruct(READINGS[:3], PATTERNS, "inverse").image
    )


def test_a_kill_leaves_the_whole_images(tmp_path, command):
    process = command("--stdin", "-o", "run.h5")
    process.stdin.write(text(READINGS.ravel()[:600]))
    process.stdin.flush()
    until(lambda: has_images(tmp_path, 2))
    process.kill()
    process.wait()
    readings = spx.files.read_readings(tmp_path / "run.partial.npy", PATTERNS)
    np.testing.assert_array_equal(readings, READINGS[:2])


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("", "--follow FILE"),
        ("--bench --rate 0", "rate"),
        ("--bench --method tv --wieght 1", "wieght"),
        ("--bench -o run.txt", ".h5"),
        ("--bench --port 99999", "port"),
        ("--follow p.h5", "reconstruct"),
        ("--follow two.txt", "--column"),
        ("--follow two.txt --trace --window 0.3 0.9", "--trigger"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(tmp_path, monkeypatch, capsys, arguments, remedy):
    monkeypatch.chdir(tmp_path)
    PATTERNS.save("p.h5")
    np.savetxt("two.txt", READINGS[:2].T)
    with pytest.raises(SystemExit, match="2"):
        main(["live", "-p", "p.h5", "--port", "0", *arguments.split()])
    assert remedy in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.h5", "two.txt"]
