"""`device`, on PyTorch's CPU against NumPy, and on its `meta` device, which holds no values."""

from dataclasses import replace

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.patterns import tensors
from singlepixel.patterns.prior import Prior
from singlepixel.solvers import device
from tests.kinds import KINDS, SHAPE, noise

torch = pytest.importorskip("torch")

EVERY = KINDS | {
    "plain": lambda: spx.hadamard(SHAPE, 50, coding="plain"),
    "steps": lambda: spx.hadamard(SHAPE, 20, coding="steps-3"),
    "tall cyclic": lambda: spx.cyclic((7, 5)),
}
CASES = [
    *((method, kind) for method in ("inverse", "gi") for kind in EVERY),
    *((method, kind) for method in ("dgi", "ngi") for kind in ("pairs", "speckle", "binary scan")),
    *(("trained-prior", kind) for kind in ("speckle", "signed", "binary scan", "complex scan")),
]


def variations(method, kind):
    """Arguments of `reconstruct`: real and complex, whole and with readings left out."""
    patterns = EVERY[kind]()
    if method == "trained-prior":
        shape = (SHAPE[0], 1) if patterns.kind == "scan" else SHAPE
        prior = Prior(np.ones(shape), noise((3, *shape)), np.full(shape, 0.1), 100)
        patterns = replace(patterns, prior=prior)
    missing = noise(patterns.readings_shape) > 1.5
    for is_complex in (False, True):
        scenes = 3 + noise((3, *patterns.shape), is_complex)
        readings = spx.simulate(scenes, patterns, noise_std=0.1, seed=0)
        for lost in (None, missing):
            yield {"readings": readings, "patterns": patterns, "method": method, "missing": lost}


@pytest.fixture(scope="module")
def learned():
    scenes = np.array([spx.scenes.points(8, 2, seed=seed) for seed in range(100)])
    model = spx.train(scenes, count=24, noise_std=0.5, steps=5, device="cpu")
    readings = 1e-9 * spx.simulate(scenes[:5], model.patterns, noise_std=0.5, seed=0)
    common = {"readings": readings, "patterns": model.patterns, "method": "learned", "model": model}
    return [common, common | {"noise_std": 4e-10, "missing": np.arange(24) % 7 == 0}]


def assert_alike(arguments, tolerance):
    here, there = (spx.reconstruct(**arguments, device=name) for name in (None, "cpu"))
    assert there.image.dtype == here.image.dtype
    assert np.abs(there.image - here.image).max() <= tolerance * np.abs(here.image).max()
    assert here.std is None or np.allclose(there.std, here.std, rtol=tolerance**0.5)


@pytest.mark.parametrize(("method", "kind"), CASES)
def test_linear_methods_give_numpys_images(method, kind):
    for arguments in variations(method, kind):
        assert_alike(arguments, 1e-9)


def test_the_learned_decoder_gives_numpys_images(learned):
    for arguments in learned:
        assert_alike(arguments, 1e-3)


def test_single_precision_serves_where_a_device_has_no_double(monkeypatch, learned):
    class Apple:
        type = "mps"

    as_tensor, types = torch.as_tensor, set()

    def on_cpu(array, device):
        types.add(array.dtype)
        return as_tensor(array)

    narrowed = tensors.to_device
    for module in (tensors, device):
        monkeypatch.setattr(module, "to_device", lambda array, _: narrowed(array, Apple))
    monkeypatch.setattr(torch, "as_tensor", on_cpu)
    for arguments in [*(next(variations(*case)) for case in CASES), *learned]:
        assert_alike(arguments, 2e-3)
    assert np.dtype(np.float32) in types
    assert not types & {np.dtype(float), np.dtype(complex)}


class OnlyMeta(torch.overrides.TorchFunctionMode):
    """Fails on any operand that was left on the host."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is not torch.as_tensor:
            for operand in torch.utils._pytree.tree_leaves((args, kwargs)):
                assert not isinstance(operand, np.ndarray), function
                assert not torch.is_tensor(operand) or operand.is_meta, function
        return function(*args, **kwargs or {})


def test_nothing_stays_on_the_host(monkeypatch, learned):
    fetched = []

    def fetch(tensor):
        fetched.append(tensor)
        return np.ones(tensor.shape, complex if tensor.is_complex() else float)

    monkeypatch.setattr(device, "fetch", fetch)
    monkeypatch.setattr("singlepixel.prepared.in_threads", map)  # the mode watches one thread
    for arguments in [*(own for case in CASES for own in variations(*case)), *learned]:
        fetched.clear()
        with OnlyMeta():
            image = spx.reconstruct(**arguments, device="meta").image
        assert all(tensor.is_meta for tensor in fetched)
        assert sum(tensor.numel() for tensor in fetched) > image.size


@pytest.mark.parametrize("name", ["cuda:99", "gpu", "meta", 7.5])
def test_an_absent_device_is_refused(name):
    with pytest.raises(spx.InputError, match=f"PyTorch device.*{name}"):
        spx.prepare(KINDS["pairs"](), "inverse", device=name)


def test_other_methods_refuse_it_by_name():
    with pytest.raises(spx.InputError, match="`tv` has no option 'device'"):
        spx.prepare(KINDS["pairs"](), "tv", device="cpu")


def test_missing_pytorch_is_named(monkeypatch):
    monkeypatch.setattr(device, "find_spec", lambda name: None)
    with pytest.raises(spx.InputError, match=r"\.\[train\]"):
        spx.prepare(KINDS["pairs"](), "gi", device="cpu")
