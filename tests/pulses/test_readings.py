"""Pulses are written here from a formula, so each reading is known: amplitude·exp(iω·delay)."""

import sys
import tracemalloc

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import singlepixel as spx
from singlepixel.pulses import PulseFormat, Pulses, Window, records, to_readings

MASKS, COLUMNS, HEIGHT = 12, 3, 5
SCAN = spx.Patterns.from_scan_masks(np.ones((MASKS, HEIGHT)), COLUMNS)
TIMES = 100 + 0.05 * np.arange(400)
FREQUENCIES = np.array([0.437, 1.0])
AMPLITUDE, DELAY = np.random.default_rng(0).uniform(0.1, 1, (2, MASKS, COLUMNS))
EXPECTED = HEIGHT * AMPLITUDE * np.exp(2j * np.pi * FREQUENCIES[:, None, None] * DELAY)


def pulse(delay=0.0, times=TIMES):
    u = (times - 105 - np.asarray(delay)[..., None]) / 0.25
    return (1 - u**2) * np.exp(-(u**2) / 2)


FIELD = AMPLITUDE[..., None] * pulse(DELAY)
REFERENCE = Pulses.from_arrays(TIMES, pulse())


def point(field):
    return np.column_stack([TIMES, field])


def check(source, reference=None, **form):
    found = to_readings(
        source, SCAN, frequencies=FREQUENCIES, reference=reference, form=PulseFormat(**form)
    )
    np.testing.assert_allclose(found.readings, EXPECTED, atol=2e-4)


def dotthz(path, groups, reference=True):
    with h5py.File(path, "w") as file:
        if reference:
            groups = {**groups, "Reference": ([point(pulse())], {"dsDescription": "Sample"})}
        for name, (datasets, attributes) in groups.items():
            group = file.create_group(name)
            group.update({f"ds{number}": each for number, each in enumerate(datasets, 1)})
            group.attrs.update(attributes)
    return path


@given(st.floats(-2, 11), st.floats(-30, 30), st.floats(-1, 1), st.floats(0.2, 1.8))
def test_a_delay_is_a_positive_phase_at_full_strength(delay, later, offset, frequency):
    """Wherever the pulse lies in its record, wherever that starts, and whatever its offset."""
    times = TIMES + later
    field = 0.5 * pulse(delay + later, times) + offset
    one = spx.Patterns.from_array(np.ones((1, 1, 1)))
    sample = Pulses.from_arrays(times, field, reference=REFERENCE)
    reading = to_readings(sample, one, frequencies=[frequency]).readings
    assert reading.shape == (1, 1)
    assert reading[0, 0] == pytest.approx(0.5 * np.exp(2j * np.pi * frequency * (delay + later)))


def test_the_reference_may_have_another_step_and_run_backwards():
    times = 112 - 0.02 * np.arange(555)
    check(Pulses.from_arrays(TIMES, FIELD), Pulses.from_arrays(times, pulse(0, times)))


def test_a_window_cuts_off_an_echo_and_never_weakens_a_pulse_silently():
    source = Pulses.from_arrays(TIMES, FIELD + 0.3 * pulse(9), reference=REFERENCE)
    found = to_readings(source, SCAN, frequencies=FREQUENCIES, window=Window(101, 111))
    np.testing.assert_allclose(found.readings, EXPECTED, atol=1e-6)
    with pytest.raises(spx.InputError, match="at its edge"):
        to_readings(source, SCAN, window=Window(stop=106.5))
    with pytest.raises(spx.InputError, match="hold the reference pulse"):
        to_readings(source, SCAN, window=Window(110, 119))


def test_frequencies_are_chosen_in_the_band_and_refused_outside_it():
    noisy = pulse() + np.random.default_rng(0).normal(0, 1e-3, len(TIMES))
    source = Pulses.from_arrays(TIMES, FIELD, reference=Pulses.from_arrays(TIMES, noisy))
    # f²·exp(−2π²σ²f²) is above half of its peak from 0.43 to 1.47 THz.
    assert to_readings(source, SCAN).frequencies.tolist() == [0.5, 0.75, 1.0, 1.25]
    for frequency, message in ((6, "only noise at 6"), (10, "Nyquist"), (0, "above zero")):
        with pytest.raises(spx.InputError, match=message):
            to_readings(source, SCAN, frequencies=[1, frequency])
    with pytest.raises(spx.InputError, match="only noise"):
        to_readings(source, SCAN, reference=Pulses.from_arrays(TIMES, noisy - pulse()))


@pytest.mark.parametrize(
    "description",
    ["time, dataset", np.bytes_("ds1:time,ds2:dataset"), ["time, dataset"], ["time", "dataset"]],
)
@pytest.mark.parametrize("field", [FIELD, FIELD.swapaxes(0, 1)], ids=["masks", "columns"])
def test_an_image_cube(tmp_path, description, field):
    attributes = {"dsDescription": description, "md1": h5py.Empty("f8")}
    check(dotthz(tmp_path / "a.thz", {"Image": ([TIMES.astype("f4"), field], attributes)}))


@pytest.mark.parametrize("name", ["mask{}", "Mask-{}", "{}:run", "scan {}"])
def test_a_group_for_each_mask(tmp_path, name):
    groups = {
        name.format(mask + 1): ([TIMES, FIELD[mask][None]], {"dsDescription": "time,dataset"})
        for mask in range(MASKS)
    }
    check(dotthz(tmp_path / "a.thz", groups))


def test_time_stamps_give_the_order_and_a_conflict_is_named(tmp_path):
    def groups(names):
        described = {"dsDescription": "time,dataset", "date": "2025-05-14"}
        return {
            name: ([TIMES, FIELD[mask]], described | {"time": [f"11:{mask + 20}:00"]})
            for mask, name in enumerate(names)
        }

    check(dotthz(tmp_path / "a.thz", groups("qwertyuiopas")))
    backwards = dotthz(tmp_path / "b.thz", groups(f"run {20 - n}" for n in range(MASKS)))
    with pytest.raises(spx.InputError, match="--order time"):
        check(backwards)
    check(backwards, order="time")


@pytest.mark.parametrize("labelled", ["name", "metadata", None])
def test_a_group_for_each_pulse_with_its_own_reference(tmp_path, labelled):
    groups = {}
    for number, (column, mask) in enumerate(np.ndindex(COLUMNS, MASKS)):
        attributes = {"dsDescription": ["ds1:Sample, ds2:Ref"]}
        if labelled == "metadata":
            attributes |= {"mdDescription": "Mask, x (mm)", "md1": [mask], "md2": column / 2}
        name = f"x{column - 1.5}_mask{mask}" if labelled == "name" else f"{number}:a"
        groups[name] = [point(FIELD[mask, column]), point(pulse()).T], attributes
    path = dotthz(tmp_path / "a.thz", groups, reference=False)
    if labelled is None:
        with pytest.raises(spx.InputError, match="--layout"):
            check(path)
    check(path, layout=None if labelled else "transposed")


def test_arrays_in_other_formats(tmp_path):
    np.savez(tmp_path / "a.npz", time=TIMES * 1e-12, pulses=FIELD, reference=pulse())
    savemat(tmp_path / "a.mat", {"t_fs": TIMES * 1e3, "E": FIELD.T, "E_ref": pulse()})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"run/time": TIMES, "run/field": FIELD, "run/open": pulse()})
    check(tmp_path / "a.npz")
    check(tmp_path / "a.mat")
    check(tmp_path / "a.h5", "open")
    np.save(tmp_path / "a.npy", FIELD)
    np.save(tmp_path / "b.npy", pulse())
    check(tmp_path / "a.npy", tmp_path / "b.npy", time_step=0.05)
    with pytest.raises(spx.InputError, match="--time-step"):
        check(tmp_path / "a.npy", tmp_path / "b.npy")


def test_a_table_and_a_folder_of_tables(tmp_path):
    table = np.column_stack([TIMES, pulse(), FIELD.reshape(-1, len(TIMES)).T])
    names = ["Time (ps)", "Reference", *(f"E{number}" for number in range(MASKS * COLUMNS))]
    np.savetxt(tmp_path / "a.csv", table, "%.7f", ",", header=",".join(names))
    check(tmp_path / "a.csv", layout="frames-last")
    np.save(tmp_path / "rows.npy", np.delete(table, 1, axis=1).T)
    check(tmp_path / "rows.npy", REFERENCE, layout="frames-last")
    (tmp_path / "run").mkdir()
    np.save(tmp_path / "run" / "ref.npy", point(pulse()))
    for mask, column in np.ndindex(MASKS, COLUMNS):
        np.save(tmp_path / "run" / f"pos{column}_mask{mask}.npy", point(FIELD[mask, column]))
    check(tmp_path / "run")


def test_full_frames_give_the_transmission():
    patterns = spx.hadamard((4, 4), count=16)
    slab = spx.pulses.Slab(index=2, thickness=0.1, absorption=20)
    found = to_readings(spx.pulses.simulate(slab, patterns), patterns, frequencies=[0.6])
    image = spx.reconstruct(found.readings, patterns, "inverse", correct=False).image[0]
    inside = 8 / 9 * np.exp(-20 * 0.01 / 2) * np.exp(2j * np.pi * 0.6e12 * 1e-4 / 299792458)
    np.testing.assert_allclose(image[1], [1, inside, inside, 1], atol=1e-5)


def test_a_large_file_is_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_VALUES_AT_ONCE", 2**14)
    patterns = spx.Patterns.from_scan_masks(np.ones((MASKS * 100, HEIGHT)), COLUMNS)
    field = np.tile(FIELD, (100, 1, 1))
    path = dotthz(tmp_path / "a.thz", {"a": ([TIMES, field], {"dsDescription": "time,dataset"})})
    tracemalloc.start()
    found = to_readings(path, patterns, frequencies=FREQUENCIES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < field.nbytes / 4
    np.testing.assert_allclose(found.readings, np.tile(EXPECTED, (1, 100, 1)), atol=1e-6)


def test_mistakes_are_named(tmp_path, monkeypatch):
    whole = Pulses.from_arrays(TIMES, FIELD)
    with pytest.raises(
        spx.InputError, match="12×3 pulses, one for each mask and position, found 11"
    ):
        check(Pulses.from_arrays(TIMES, FIELD[1:]))
    with pytest.raises(spx.InputError, match="--flat"):
        check(whole, whole)
    with pytest.raises(spx.InputError, match="evenly spaced"):
        Pulses.from_arrays(np.delete(TIMES, 200), np.delete(FIELD, 200, -1))
    np.save(tmp_path / "gap.npy", np.delete(point(pulse()), 200, axis=0))
    with pytest.raises(spx.InputError, match="found 399 that are not"):
        check(whole, tmp_path / "gap.npy")
    np.savez(tmp_path / "a.npz", time=np.arange(400), field=FIELD)
    with pytest.raises(spx.InputError, match="--time-unit"):
        check(tmp_path / "a.npz")
    np.savez(tmp_path / "b.npz", time=TIMES, field=np.where(TIMES > 119, np.nan, FIELD))
    with pytest.raises(spx.InputError, match="NaN"):
        check(tmp_path / "b.npz", REFERENCE)
    (tmp_path / "a.thz").write_text("no HDF5")
    with pytest.raises(spx.InputError, match="damaged"):
        check(tmp_path / "a.thz")
    monkeypatch.setitem(sys.modules, "pydotthz", None)
    with pytest.raises(spx.InputError, match=r"\.\[thz\]"):
        check(tmp_path / "a.thz")
