import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import singlepixel as spx
from singlepixel.cli import display
from singlepixel.cli.options import parse_keywords
from singlepixel.progress import track


@pytest.fixture
def run(run):
    run("patterns hadamard --size 16x32 -o p.h5")
    run("simulate slits --patterns p.h5 -o y.csv")
    return run


def test_from_patterns_to_a_picture(run):
    printed = run("reconstruct y.csv -p p.h5 --method inverse -o [bold]a.npy -o a.h5 -o a.png")
    assert "[bold]a.npy" in printed
    np.testing.assert_allclose(np.load("[bold]a.npy"), spx.scenes.slits((16, 32)), atol=1e-9)
    assert spx.load("a.h5").method == "inverse"
    assert "16×32" in run("info a.h5")
    assert "1024×1" in run("info y.csv")
    assert "hadamard" in run("info p.h5").lower()


def test_first_and_method_options_reach_the_library(run):
    run("reconstruct y.csv -p p.h5 --first 99 --method tv --max-iterations 3 -o a.npy")
    readings, patterns = np.loadtxt("y.csv")[:198], spx.load("p.h5")[:99]
    expected = spx.reconstruct(readings, patterns, "tv", max_iterations=3, check=True)
    np.testing.assert_allclose(np.load("a.npy"), expected.image)


def test_shuffled_readings_are_called_out(run):
    np.save("y.npy", np.random.default_rng(0).permutation(np.loadtxt("y.csv"))[:400])
    assert "do not fit" in run("reconstruct y.npy -p p.h5 --first 200 -o a.png")


def test_own_frames_and_masks(run):
    np.save("own.npy", np.random.default_rng(0).integers(0, 2, (5, 16)))
    run("patterns import own.npy -o frames.h5")
    run("patterns import-scan own.npy --size 16x7 -o scan.h5")
    assert spx.load("frames.h5").shape == (4, 4)
    assert spx.load("scan.h5").readings_shape == (5, 7)


def test_an_order_from_a_file(run):
    np.savetxt("order.txt", [0, 5, 3], fmt="%d")
    run("patterns hadamard --size 4 --order order.txt -o own.h5")
    expected = spx.hadamard((4, 4), order=[0, 5, 3]).frames()
    np.testing.assert_array_equal(spx.load("own.h5").frames(), expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reconstruct y.csv -p p.h5 --method tv --wieght 1 -o a.png", "wieght"),
        ("reconstruct [red]gone.txt -p p.h5 -o a.png", "[red]gone.txt"),
        ("reconstruct gone.txt -p p.h5 -o p.h5", "exists already"),
        ("reconstruct p.h5 -p p.h5 -o a.png", "found patterns"),
        ("simulate kat -p p.h5 -o a.npy", "chart"),
        ("patterns speckle --size big --count 3 -o a.h5", "32x64"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run, line, message):
    assert message in run(line, status=2)


def test_demo_has_a_default_folder(run):
    run("demo")
    with Image.open("singlepixel-demo/demo.png") as figure:
        assert np.array(figure).std() > 0


def test_keywords():
    words = ["--block-size=4,8", "--nonnegative", "--eta", "-1e-3", "--no-check", "--basis", "dct"]
    expected = {"block_size": (4, 8), "nonnegative": True, "eta": -1e-3, "check": False}
    assert parse_keywords(words) == expected | {"basis": "dct"}


@pytest.mark.parametrize(("patience", "expected"), [(np.inf, ""), (0, "Working...\n")])
def test_only_long_work_shows_progress(monkeypatch, capsys, patience, expected):
    monkeypatch.setattr(display, "PATIENCE_SECONDS", patience)
    with display.showing_progress():
        list(track(range(3), "Working"))
    assert capsys.readouterr().err == expected


def test_help_needs_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "singlepixel", "reconstruct", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--first" in finished.stdout
    assert "numpy" not in finished.stderr
