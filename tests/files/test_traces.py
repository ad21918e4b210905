import wave

import numpy as np
import pytest
from scipy.io import savemat

from singlepixel import InputError
from singlepixel.files import read_trace

RNG = np.random.default_rng(0)
SIGNAL, TRIGGER = RNG.integers(-9000, 9000, 5000), np.arange(5000) // 7 % 2
ROWS = [f"{i * 1e-4 - 0.1:.4e},{s / 1000},{t}" for i, (s, t) in enumerate(np.c_[SIGNAL, TRIGGER])]


def check(trace, unit=1):
    np.testing.assert_allclose(trace.signal, SIGNAL * unit)
    np.testing.assert_array_equal(trace.trigger, TRIGGER)


@pytest.mark.parametrize("count", [300, 5000])
@pytest.mark.parametrize(
    "preamble",
    [
        "Model,DPO4034\nSample Interval,1e-04\nProbe Attenuation,1,10\n,,\nTIME,CH1,CH2",
        "X,CH1,CH2,Start,Increment,\nSequence,VOLT,VOLT,-1.0e-01,1.0e-04",
        "Record Length,Analog:5000\nSource,CH1,CH2\nSecond,Volt,Volt",
        "Time,CH1,CH2\n(s),(V),(V)\n",
    ],
)
def test_an_oscilloscopes_preamble(tmp_path, preamble, count):
    (tmp_path / "a.csv").write_text("\n".join([preamble, *ROWS[:count], ""]))
    trace = read_trace(tmp_path / "a.csv", trigger="ch2")
    np.testing.assert_array_equal(trace.signal, SIGNAL[:count] / 1000)
    np.testing.assert_array_equal(trace.trigger, TRIGGER[:count])


def test_settings_beside_the_first_samples(tmp_path):
    settings = ["Record Length,5.0e+03", "Sample Interval,1.0e-04", "Source,CH1", *[","] * 4997]
    lines = [f"{beside},,{row}," for beside, row in zip(settings, ROWS, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    check(read_trace(tmp_path / "a.csv", 1, trigger=2), 1e-3)


@pytest.mark.parametrize("damage", ["0.3,oops,1", "0.3,nan,1", "0.3,1,5,1", "0.3,1"])
def test_damage_deep_in_a_long_table_is_named(tmp_path, damage):
    (tmp_path / "a.csv").write_text("\n".join([*ROWS[:4500], damage, *ROWS[4500:]]))
    with pytest.raises(InputError, match="line 4501"):
        read_trace(tmp_path / "a.csv", 1)


def test_arrays_either_way_round_and_by_name(tmp_path):
    for name, table in (("a", np.c_[SIGNAL, TRIGGER]), ("b", np.stack([SIGNAL, TRIGGER]))):
        np.save(tmp_path / name, table)
        trace = read_trace(tmp_path / f"{name}.npy", trigger=1)
        assert isinstance(trace.signal, np.memmap)
        check(trace)
    savemat(tmp_path / "a.mat", {"A": SIGNAL, "B": TRIGGER, "Tinterval": 1e-4})
    check(read_trace(tmp_path / "a.mat", "A", trigger="B"))


@pytest.mark.parametrize("width", [2, 3])
def test_wav(tmp_path, width):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, width, 48000, 0, "NONE", ""))
        samples = np.c_[TRIGGER, SIGNAL].ravel().tolist()
        file.writeframes(b"".join(v.to_bytes(width, "little", signed=True) for v in samples))
    signal = read_trace(tmp_path / "a.wav", 1).signal
    assert (signal == SIGNAL * {2: 1, 3: 256}[width]).all()


def test_tdms(tmp_path):
    nptdms = pytest.importorskip("nptdms")
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as file:
        for part in (slice(0, 99), slice(99, None)):
            channels = {"ai0": SIGNAL[part], "ai1": TRIGGER[part]}
            file.write_segment([nptdms.ChannelObject("run", *each) for each in channels.items()])
    check(read_trace(tmp_path / "a.tdms", "ai0", trigger=1))


@pytest.mark.parametrize(
    ("column", "message"), [(None, "1, 2. Choose"), (0, "only rise"), (3, "from 0 to 2")]
)
def test_a_doubtful_column_is_refused(tmp_path, column, message):
    (tmp_path / "a.csv").write_text("\n".join(ROWS[:200]))
    with pytest.raises(InputError, match=message):
        read_trace(tmp_path / "a.csv", column)


@pytest.mark.parametrize("suffix", ["wav", "tdms", "npy", "mat"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(RNG.bytes(300))
    with pytest.raises(InputError):
        read_trace(tmp_path / f"a.{suffix}")
