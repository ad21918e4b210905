import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx

SCAN = spx.Patterns.from_scan_masks(np.ones((4, 5)), columns=6)
FRAMES = spx.hadamard((4, 4), count=12)
Z = np.random.default_rng(0).normal(size=(24, 2)) @ [1, 1j]
MASK, COLUMN = np.divmod(np.arange(24), 6)
PARTS = {
    "X (V),Y (V)": (Z.real, Z.imag),
    "Y,X": (Z.imag, Z.real),
    "Ch1 X [mV],Ch1 Y [µV]": (Z.real, 1e3 * Z.imag),
    "Re,Im": (Z.real, Z.imag),
    "In-phase,Quadrature": (Z.real, Z.imag),
    "R (V),Theta (deg)": (abs(Z), np.angle(Z, deg=True)),
    "R,θ/°": (abs(Z), np.angle(Z, deg=True)),
    "R,Theta": (abs(Z), np.angle(Z, deg=True)),
    "Amplitude,phase_rad": (abs(Z), np.angle(Z)),
    "Magnitude (dB),Phase (rad)": (20 * np.log10(abs(Z)), np.angle(Z)),
    "X,Y,R,Theta": (Z.real, Z.imag, abs(Z), np.angle(Z)),
    "X,Y,Sine amplitude,Phase": (Z.real, Z.imag, np.ones(24), np.zeros(24)),
    "Signal": (Z,),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lock_in") / "a.csv"

    def read(heading, series, patterns, rows=slice(None), separator=",", code="utf-8", **options):
        lines = np.array([separator.join(map(str, row)) for row in zip(*series, strict=True)])
        path.write_text("\n".join([heading, *lines[rows]]), encoding=code)
        return spx.files.read_readings(path, patterns, **options)

    return read


@pytest.mark.parametrize("heading", PARTS)
def test_usual_headings(read, heading):
    np.testing.assert_allclose(read(heading, PARTS[heading], FRAMES), Z)
    timed = read(f"Time (s),{heading}", (np.arange(24) / 10, *PARTS[heading]), FRAMES)
    np.testing.assert_allclose(timed, Z)


@given(st.sampled_from(list(PARTS)), st.permutations(range(24)), st.sampled_from(["Position", "x"]))
def test_long_form_in_any_order(read, heading, rows, name):
    columns = (MASK + 1, COLUMN / 2 - 1, *PARTS[heading])
    found = read(f"Mask,{name} (mm),{heading}", columns, SCAN, rows)
    np.testing.assert_allclose(found, Z.reshape(4, 6))


def test_long_form_with_measured_or_missing_labels(read):
    parts, scan = (Z.real, Z.imag), Z.reshape(4, 6)
    measured = COLUMN + np.random.default_rng(0).normal(0, 0.02, 24)
    np.testing.assert_allclose(read("mask,position,X,Y", (MASK, measured, *parts), SCAN), scan)
    np.testing.assert_allclose(read("mask,X,Y", (MASK, *parts), SCAN), scan)
    np.testing.assert_allclose(read("x,Re,Im", (COLUMN, *parts), SCAN), scan)
    np.testing.assert_allclose(read("X,Y", parts, SCAN, layout="frames-last"), scan)
    with pytest.raises(spx.InputError, match="--layout frames-last"):
        read("X,Y", parts, SCAN)
    with pytest.raises(spx.InputError, match="found 0 for mask 1 at position 2"):
        read("mask,column,X,Y", (MASK, COLUMN, *parts), SCAN, np.arange(24) != 8)


def test_wide_form(read):
    scan = Z.reshape(4, 6)
    heading = ",".join(f"{part}{n} (V)" for part in "XY" for n in range(6))
    columns = (range(4), *scan.real.T, *scan.imag.T)
    np.testing.assert_allclose(read(f"Mask,{heading}", columns, SCAN, [2, 0, 1, 3]), scan)
    heading = ",".join(f"R mask {n},Phase mask {n} (rad)" for n in range(4))
    columns = [part for row in scan for part in (abs(row), np.angle(row))]
    np.testing.assert_allclose(read(f"Position,{heading}", (range(6), *columns), SCAN), scan)


def test_headings_as_programs_write_them(read):
    np.testing.assert_allclose(read("# X Y", PARTS["Re,Im"], FRAMES, separator=" "), Z)
    np.testing.assert_allclose(read("X (V) Y (V)", PARTS["Re,Im"], FRAMES, separator=" "), Z)
    np.testing.assert_allclose(read("R,Theta\nV,rad", PARTS["Amplitude,phase_rad"], FRAMES), Z)
    mixed = "Ch1 X [mV],Ch1 Y [µV]"
    np.testing.assert_allclose(read(mixed, PARTS[mixed], FRAMES, code="cp1252"), Z)
    chosen = read("X,Y,other", (Z.real, Z.imag, abs(Z)), FRAMES, columns=["X", "Y"])
    np.testing.assert_allclose(chosen, Z)


def test_an_angle_that_could_be_either_is_refused(read):
    with pytest.raises(spx.InputError, match=r"degrees or radians.*'Phase \(deg\)'"):
        read("Amplitude,Phase", (abs(Z), np.angle(Z)), FRAMES)


def test_a_plain_table_of_x_and_y_stays_real(read):
    np.testing.assert_array_equal(read("x,y", (range(24), Z.real), FRAMES), Z.real)
