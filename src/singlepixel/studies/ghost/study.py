"""The ghost-imaging study as a report."""

from importlib.util import find_spec
from pathlib import Path

from singlepixel.studies.datasets import FREY_SOURCE, MNIST_SOURCE, frey_faces, mnist
from singlepixel.studies.ghost.claims import claims
from singlepixel.studies.ghost.experiments import NAMES, Key, Results, Scale, measure
from singlepixel.studies.ghost.sections import sections
from singlepixel.studies.ghost.steps import CUT_STEPS
from singlepixel.studies.report import Report, describe_options
from singlepixel.studies.runner import Runner

QUICK = Scale(
    tests=50,
    tuning=12,
    rates=(0.025, 0.065, 0.1, 0.15, 0.3, 0.5, 0.65, 0.8, 0.9, 1.0),
    our_rates=(0.025, 0.065, 0.15, 0.3, 0.5),
    learned_rates=(0.065,),
    timed_rates=(0.15, 0.5),
)
FULL = Scale(
    tests=500,
    tuning=40,
    rates=(0.025, 0.05, 0.065, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.75, 0.8, 0.85, 0.9, 1.0),
    our_rates=(0.025, 0.065, 0.15, 0.3, 0.5),
    learned_rates=(0.025, 0.065, 0.15),
    timed_rates=(0.15, 0.3, 0.5),
)

_CUT = f"The same patterns, with plain FISTA stopped after {CUT_STEPS} steps, at its best weight."
_METHODS = {
    "mdf": "The paper's patterns, with fista on pixels (equation 13).",
    "ugi": "Unoptimised Gaussian patterns, clipped and thresholded alike, with fista.",
    "xu": "Patterns of low coherence with the DCT, thresholded alike, with omp in that basis.",
    "mdf-cut": _CUT,
    "ugi-cut": _CUT,
    "learned": "train on the same digits, for noise-free readings, at a few rates. More training "
    "images make it better.",
    "auto": "Our defaults, with nothing tuned: design_patterns on the same training images, and "
    "auto, at some of the rates.",
}
_DEPARTURES = {
    "FISTA's weight and its number of steps are tuned for each scheme and case.": (
        "The paper gives neither. Each scheme gets the better of plain FISTA stopped early and the "
        "converged solution of equation 13. Verdicts go by those."
    ),
    f"Extra curves show FISTA stopped after {CUT_STEPS} steps.": (
        "Plain FISTA converges slowly on 0/1 patterns, and at a different pace for each scheme. "
        "These curves show how much of a gap between schemes can come from that alone. The count "
        "is our choice."
    ),
    "The design uses 1024 atoms, K = 10, U = I and one pass.": (
        "The paper's supplement and parameters were not available. With the codes fixed, both "
        "updates have closed forms that do not depend on ω, and a second pass changes nothing."
    ),
    "Xu's method is our own coherence design, with OMP at its best sparsity.": (
        "It was written without Xu's paper, so we call it Xu-style."
    ),
    "PSNR is taken after clipping to [0, 1]. PSNR and SNR are capped at 60 dB.": (
        "Without a cap, one exact image would decide the mean. Two schemes at the cap tie."
    ),
    "SNR is ‖x‖² over ‖x̂ − x‖², and noise is relative to an image's mean squared reading.": (
        "The paper defines neither."
    ),
    "The letters are DejaVu Sans Bold, 20 pixels high, and the slits are 3×18 pixels.": (
        "The paper's own are not published. Bold letters light more pixels than thin ones, which "
        "makes them harder for L1."
    ),
    "Table 2 has our times only.": "The text of the paper states none of the table's values.",
}


def _case(key: Key) -> str:
    place = f"{key.x} patterns" if key.images == "faces" else f"rate {key.x}"
    return f"{key.images}, {place}, {'no noise' if key.snr_db is None else f'{key.snr_db} dB'}"


def _left_out(results: Results) -> list[str]:
    notes = []
    if "digits" not in results.scenes:
        notes.append(
            "Figures 2 to 5, table 2, and the trained patterns of figure 7. "
            f"Put {MNIST_SOURCE}, in a folder, and name it with --data."
        )
    elif find_spec("torch") is None:
        notes.append(
            "The learned decoder. It needs PyTorch, from the train extra. In your clone, run: "
            'pip install ".[train]"'
        )
    if "faces" not in results.scenes:
        notes.append(f"Figure 6. Put {FREY_SOURCE}, in a folder, and name it with --data.")
    return notes


def run(runner: Runner, data: Path | None, scale: Scale, seed: int) -> Report:
    results = measure(runner, mnist(data), frey_faces(data), scale, seed)
    images = "Without MNIST, the paper's schemes are tuned on the ten digits of the letters' font."
    if "digits" in results.scenes:
        images = (
            f"Patterns are designed from {scale.training} random MNIST training digits, and scored "
            f"on the first {scale.tests} test digits. The paper's three schemes are tuned for each "
            f"case on {scale.tuning} other training digits, or as many training faces."
        )
    return Report(
        title="Ghost imaging by the measurement-driven framework, reproduced",
        paper="The claims are about the paper's optimised patterns (OGIMDF), against unoptimised "
        "ones (UGI) and Xu's method.",
        setup=[
            f"{images} Nothing is trained or tuned on a test image.",
            "All patterns are 0/1, with one reading each. PSNR and MSSIM are the paper's equations "
            "14 to 17, with every 14×14 window.",
            "± and error bars are one standard deviation over test images, for one seeded design. "
            "Verdicts go by the mean. Where the paper has only words, the claim gives our test in "
            "brackets.",
            "Times are CPU times, taken one at a time after all other work.",
        ],
        methods={NAMES[scheme]: text for scheme, text in _METHODS.items()},
        claims=list(claims(results)),
        sections=list(sections(results)),
        departures=_DEPARTURES,
        tuning=[
            (_case(key), NAMES[key.scheme], describe_options(options) or "the defaults")
            for key, options in results.options.items()
        ],
        left_out=_left_out(results),
    )
