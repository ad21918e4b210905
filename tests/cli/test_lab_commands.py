import numpy as np
import pytest

import singlepixel as spx
from singlepixel.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([*line.split(), *map(str, more)])
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_from_the_simulated_bench_to_a_picture(run, tmp_path):
    run("patterns hadamard --size 16 -o p.h5")
    run("bench letters -p p.h5 --trace --lost-triggers 0.02 --noise-std 0.01 --seed 1 -o t.csv")
    printed = run("segment t.csv -p p.h5 --trigger 1 -o y.h5 --plot t.png")
    assert "lost pulses restored" in printed and (tmp_path / "t.png").exists()
    assert np.median(spx.files.read_noise("y.h5", spx.load("p.h5"))) < 0.02
    run("reconstruct y.h5 -p p.h5 --method inverse -o a.npy")
    np.testing.assert_allclose(np.load("a.npy"), spx.scenes.named("letters", (16, 16)), atol=0.05)
    assert "--overwrite" in run("segment t.csv -p p.h5 --trigger 1 -o y.h5", status=2)


def test_export(run, tmp_path):
    run("patterns hadamard --size 4 -o p.h5")
    assert "270×270" in run("export p.h5 --dmd DLP6500 -o frames")
    assert len(list(tmp_path.glob("frames/batch_0/*.bmp"))) == 32


def test_the_measured_trace_in_three_commands(run, data):
    run("patterns hadamard --size 32 --order walsh -o p.h5")
    (path,) = (data / "light_sensor_trace").glob("*.csv")
    assert "warning" not in run("segment -p p.h5 --column 0 -o y.npy", path)
    run("reconstruct y.npy -p p.h5 --method inverse -o a.png")
