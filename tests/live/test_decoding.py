import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.files import TextFormat
from singlepixel.live.channels import Channels
from singlepixel.live.decoding import BinaryDecoder, Format, TextDecoder
from singlepixel.live.wiring import Wiring

PATTERNS = spx.hadamard(8, 30)
VALUES = np.random.default_rng(0).normal(50, 20, 120).round(4)
PLAIN = "".join(f"{value}\n" for value in VALUES)


def read(data, size=97, *, form=None, patterns=PATTERNS, last=True, **wiring):
    notes = []
    channels = Channels(Wiring(**wiring), patterns, notes.append)
    count = int(np.prod(patterns.readings_shape))
    decode = TextDecoder(TextFormat(), count, wiring.get("marker"), notes.append)
    decode = BinaryDecoder(form) if form else decode
    blocks = [decode(data[at : at + size]) for at in range(0, len(data), size)]
    readings, starts = [], []
    for rows in [*blocks, decode(b"", last=True) if last else decode.flush()]:
        values, own = channels(rows)
        starts += (own + len(readings)).tolist()
        readings += values.tolist()
    return np.array(readings), starts, notes


def rows(form, values=VALUES):
    return "".join(form.format(*np.atleast_1d(row), n=n, t=n / 8) for n, row in enumerate(values))


FILES = {
    "plain": PLAIN.encode(),
    "no last end": PLAIN.strip().encode(),
    "decimal commas": ("Spannung (µV)\r\n" + rows("{}\r\n").replace(".", ",")).encode("cp1252"),
    "semicolons": ("Run 7\n\nZeit;Wert\n" + rows("{t};{}\n").replace(".", ",")).encode("utf-8-sig"),
    "powershell": ("frame\tvolts\r\n" + rows("{n}\t{}\r\n")).encode("utf-16"),
    "labels": rows("reading {n}: {}\r").encode(),
    "time of day": ("time,value\n" + rows("12:00:{t:06.3f},{}\n\n")).encode(),
    "comments": ("# rig 2\n" + PLAIN.replace("\n", "\n# note\n", 40)).encode(),
    "pairs": ("neg,pos\n" + rows("{1},{0}\n", VALUES.reshape(-1, 2))).encode(),
    "an image a line": rows("{} " * 60 + "\n", VALUES.reshape(2, 60)).encode(),
}


@pytest.mark.parametrize("size", [13, 10_000])
@pytest.mark.parametrize("name", FILES)
def test_text_as_labs_write_it(name, size):
    readings, _, notes = read(FILES[name], size)
    np.testing.assert_array_equal(readings, VALUES)
    assert not notes


@given(st.integers(1, len(PLAIN)))
def test_a_half_written_line_is_never_a_reading(length):
    readings, *_ = read(PLAIN[:length].encode(), 300, last=False)
    np.testing.assert_array_equal(readings, VALUES[: PLAIN[:length].count("\n")])


def test_decimal_commas_that_come_after_whole_numbers():
    readings, *_ = read(b"0\n" * 40 + b"12,5\n1,250\n", 16)
    assert readings[-2:].tolist() == [12.5, 1.25]
    with pytest.raises(spx.InputError, match="--decimal"):
        read(b"0\n" * 40 + b"1,250\n", 16)


@pytest.mark.parametrize("damage", ["nan", "ERR", "12.3.4", "1.5 2.5", "inf"])
def test_a_damaged_line_keeps_its_place(damage):
    lines = PLAIN.splitlines()
    lines[70] = damage
    readings, _, notes = read("\r\n".join(lines).encode(), 5)
    np.testing.assert_array_equal(readings, np.where(np.arange(120) == 70, np.nan, VALUES))
    assert "Line 71" in notes[0]


@pytest.mark.parametrize(("line", "marker"), [("START", "START"), ("-999.0", "-999")])
def test_markers(line, marker):
    lines = PLAIN.splitlines()
    data = "\n".join([*lines[:7], line, *lines[7:67], line, *lines[67:]]).encode()
    readings, starts, _ = read(data, 11, marker=marker)
    np.testing.assert_array_equal(readings, VALUES)
    assert starts == [7, 67]


def test_a_sync_column():
    data = "value,first\n" + rows("{},{:.0f}\n", np.c_[VALUES, np.arange(120) % 60 == 23])
    readings, starts, _ = read(data.encode(), 9, sync="first")
    np.testing.assert_array_equal(readings, VALUES)
    assert starts == [23, 83]


def test_row_numbers_show_a_lost_row_and_are_no_readings():
    lines = [f"{n % 60},{value}\n" for n, value in enumerate(VALUES)]
    assert not read("".join(lines).encode())[2]
    assert "from 9 to 11" in read("".join(lines[:70] + lines[71:]).encode())[2][0]
    with pytest.raises(spx.InputError, match="row numbers"):
        read(("frame\n" + rows("{n}\n")).encode())
    with pytest.raises(spx.InputError, match="only times"):
        read(("time,signal\n" + rows("{t},\n")).encode())


def test_complex_readings():
    values = VALUES[:60] + 1j * VALUES[60:]
    lock_in = "X (V),Y (V)\n" + rows("{},{}\n", VALUES.reshape(2, 60).T)
    for text in (rows("{}\n", values), lock_in):
        np.testing.assert_array_equal(read(text.encode())[0], values)


def test_a_scans_rising_amplitude_is_no_clock():
    scan = {"patterns": spx.scan_masks((8, 20), 6), "layout": "frames-last"}
    sizes, angles = np.linspace(1, 2, 120), VALUES
    table = rows("{}\t{}\n", np.c_[sizes, angles])
    readings, *_ = read(f"R (mV)\tTheta (deg)\n{table}".encode(), **scan)
    np.testing.assert_allclose(np.angle(readings), np.angle(np.exp(1j * np.radians(angles))))
    with pytest.raises(spx.InputError, match="--column"):
        read(table.encode(), **scan)


@pytest.mark.parametrize("remark", ["Image 12 done", "[INFO] 60 frames in 0.5 s", "next"])
def test_a_message_between_readings_shifts_nothing(remark):
    lines = PLAIN.splitlines()
    readings, _, notes = read("\n".join([*lines[:60], remark, *lines[60:]]).encode())
    np.testing.assert_array_equal(readings, VALUES)
    assert "passed over" in notes[0]


@given(st.sampled_from(["int16", ">f4", "complex64"]), st.integers(1, 50))
def test_binary(dtype, size):
    table = VALUES.reshape(-1, 3).astype(dtype)
    form = Format(dtype=dtype, channels=3, text=TextFormat(skip_rows=2))
    readings, *_ = read(table.tobytes() + b"\1", size, form=form, columns=[1])
    np.testing.assert_array_equal(readings, table[2:, 1])


def test_what_is_unclear_is_refused():
    with pytest.raises(spx.InputError, match="--column"):
        read(rows("{} {}\n", VALUES.reshape(-1, 2)).encode())
    with pytest.raises(spx.InputError, match="--layout"):
        read(PLAIN.encode(), patterns=spx.scan_masks((8, 12), 5))
    with pytest.raises(spx.InputError, match="--dtype"):
        read(np.arange(500, dtype="f4").tobytes())
    with pytest.raises(spx.InputError, match="int16"):
        Format(dtype="object")
