"""`train` and `learned` with their defaults. Models are kept in out/models/, so a run resumes."""

import time
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pylops

import singlepixel as spx
from benchmarks import cases, design
from benchmarks.timing import ms, show, side_by_side

MODELS = Path(__file__).parents[1] / "out" / "models"
# Patterns, noise_std, and the floor and target in dB.
ROWS = [
    (20, 0.0, 21.8, 24),
    (51, 0.0, 28.0, 30),
    (51, 0.3, 26.3, None),
    (78, 0.3, None, 30.5),
    (98, 0.3, 29.5, None),
    (392, 0.3, 36.5, None),
    (392, 3.0, 22.7, 25),
]


def kept_model(name, images, count, noise_std):
    """The default model for these `images()`, and the CPU seconds that its training took."""
    path = MODELS / f"{name}-{count}-{noise_std:g}.h5"
    if not path.exists():
        training, start = images(), time.process_time()
        model = spx.train(training, count, noise_std=noise_std)
        seconds = time.process_time() - start
        MODELS.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".txt").write_text(f"{seconds:.0f}")
        model.save(path)
    return spx.load(path), path.with_suffix(".txt").read_text()


def digit_case(data, count, noise_std):
    """DIGITS through a model trained on all 60,000 training digits."""

    def images():
        with np.load(Path(data) / "mnist" / "mnist.npz") as file:
            return file["x_train"]

    model, seconds = kept_model("digits", images, count, noise_std)
    scenes = design.digits(data)[1]
    readings = spx.simulate(scenes, model.patterns, noise_std=noise_std, seed=0)
    return cases.Case(scenes, model.patterns, readings), model, seconds


def decibels(*figures):
    return ("" if figure is None else f"{figure:.2f} dB" for figure in figures)


def digits(data):
    show(
        "DIGITS (training: at most 1,200 CPU s)",
        "learned",
        "with fallback",
        "floor",
        "target",
        "training",
    )
    for count, noise_std, floor, target in ROWS:
        case, model, seconds = digit_case(data, count, noise_std)
        scores = (cases.mean_psnr(case, method, model=model) for method in ("learned", "auto"))
        label = f"{count} patterns, noise_std {noise_std:g}"
        show(label, *decibels(*scores, floor, target), f"{seconds} CPU s")


def glyphs(data):
    letters = [spx.scenes.letters(28, letter) for letter in ascii_uppercase]
    scenes = np.array([*letters, *(spx.scenes.slits(28, gap) for gap in range(2, 9))])
    model = digit_case(data, 118, 0.0)[1]
    mdf = design.digit_case(data, "mdf", 118).patterns
    ours, rival = (cases.Case(scenes, p, spx.simulate(scenes, p)) for p in (model.patterns, mdf))
    show("A model of digits", "learned", "with fallback", "floor: mdf")
    scores = [cases.mean_psnr(ours, method, model=model) for method in ("learned", "auto")]
    show("GLYPHS, 118 patterns", *decibels(*scores, cases.mean_psnr(rival, "fista")))


def faces(data):
    with np.load(Path(data) / "frey_faces" / "frey_faces.npz") as file:
        images = np.random.default_rng(0).permutation(file["faces"]) / 255
    model, scenes = kept_model("faces", lambda: images[:1915], 56, 0.0)[0], images[1915:]
    case = cases.Case(scenes, model.patterns, spx.simulate(scenes, model.patterns))
    scores = (cases.mean_psnr(case, method, model=model) for method in ("learned", "auto"))
    show("Frey faces, 56 patterns", *decibels(*scores))


def speed(data):
    show("500 digits (target 200×)", "learned", "PyLops fista", "speed-up")
    for count, noise_std in ((51, 0.0), (392, 0.3)):
        case, model, _ = digit_case(data, count, noise_std)
        matrix = case.patterns.frames().reshape(count, -1)
        operator, step = pylops.MatrixMult(matrix), np.linalg.norm(matrix, 2) ** -2

        def peer(case=case, operator=operator, step=step):
            for readings in case.readings[:5]:  # one image at a time, so five give the time of all
                pylops.optimization.sparsity.fista(
                    operator, readings, niter=1500, eps=0.1, alpha=step, tol=0
                )

        ours, theirs = side_by_side(
            lambda case=case, model=model: case.solve("learned", model=model), peer, rounds=3
        )
        theirs *= len(case.readings) / 5
        show(f"{count} patterns", ms(ours), ms(theirs), f"{theirs / ours:.0f}×")


def run(data):
    if data:
        digits(data)
        glyphs(data)
        faces(data)
        speed(data)
