"""The THz study as a report."""

from pathlib import Path

from singlepixel.studies.datasets import THZ_SOURCE, thz_image
from singlepixel.studies.report import Report, describe_options
from singlepixel.studies.runner import Runner
from singlepixel.studies.thz.claims import claims
from singlepixel.studies.thz.experiments import NAMES, Scale, measure
from singlepixel.studies.thz.sections import sections
from singlepixel.studies.tuning import LEAST_GAIN

QUICK = Scale(trials=3, tuning_draws=1, timed_trials=2)
FULL = Scale(trials=50, tuning_draws=4, timed_trials=10, dense_sizes=(16, 32, 48, 64))

_METHODS = {
    "bsbl": "The paper's method: bsbl in the plain DFT basis.",
    "spgl1": "spgl1: the least L1 norm.",
    "sl0": "sl0: the smoothed L0 norm.",
    "spg-group": "spg-group: the least sum of block norms, within each column.",
    "bzap": "bzap: block zero-point attracting projection.",
    "spg-mmv": "spg-mmv: the least sum of row norms, across all columns.",
    "auto": "Our default method, auto, on the same masks, with nothing tuned.",
    "designed": "auto on as many masks from design_scan_masks. They are not random, so there "
    "is one trial. This assumes an ideal rig.",
}
_DEPARTURES = {
    "The noise level β⁻¹ is tuned, as a share of the readings' mean power.": (
        "The printed 0.01‖Y‖² grows with the number of readings and exceeds their mean power, so "
        "few blocks or none are added. The claims table has its result."
    ),
    "Each γ minimises its block's cost directly.": (
        "Equation 21 misplaces the number of columns, and is exact only where s is a multiple of "
        "the identity."
    ),
    "S0, S1 and S2 are our own shapes.": (
        "The paper gives no recipe. Claims about figures 6 to 8 depend on the scenes, so a "
        "different verdict there does not show that the paper's numbers were wrong."
    ),
    "The real scene is KAC.mat, rows 0–199 and columns 99–298, resized bicubically.": (
        "It is the image that the first author publishes with his later code, cropped as there. "
        "The paper does not name its file, the sizes of figure 10, or the masks of figures 10 and "
        "11; we keep those of figure 9."
    ),
    "The rivals solve all columns in one call, on orthonormalised masks.": (
        "That makes them much faster than a loop over columns, so speed-ups are not the paper's. "
        "SL0 and BZAP still treat each column alone. SPG-L1 and SPG-Group share only the bound on "
        "the residual between columns."
    ),
    "The SPG rivals use the Python package spgl1, with our own norms and projections.": (
        "It has no group solver, and its spg_mmv drops the phase of complex codes."
    ),
    "BZAP is the ZAP rule carried over to blocks.": (
        "It was written without the BZAP paper, and may differ from it in detail."
    ),
    "Times compare implementations as much as algorithms.": (
        "The loop of BSBL-FM-MMV is compiled, and the rivals run on NumPy's matrix products. "
        "All are tuned for SNR alone; a looser tolerance would make the SPG rivals faster."
    ),
    "The method of reference 22 is not run.": "Its SNR is quoted from the paper.",
}


def run(runner: Runner, data: Path | None, scale: Scale, seed: int) -> Report:
    results = measure(runner, thz_image(data), scale, seed)
    left_out = []
    if not results.has_real:
        left_out.append(f"Figures 9 to 11. Put {THZ_SOURCE}, in a folder, and name it with --data.")
    if "spgl1" not in results.rivals:
        left_out.append(
            "The three SPG rivals, and the scan against a dense matrix. They need the rivals "
            'extra. In your clone, run: pip install ".[rivals]"'
        )
    return Report(
        title="Scan-based compressed terahertz imaging, reproduced",
        paper="Scan-based Compressed Terahertz Imaging and Real-Time Reconstruction via the "
        "Complex-valued Fast Block Sparse Bayesian Learning Algorithm (Liu et al., 2013). "
        "The claims are about its method, BSBL-FM-MMV, against its five rivals.",
        setup=[
            f"Each case has {scale.trials} trials with new masks, and noise-free readings. All "
            "methods meet the same masks. SNR is the paper's equation 24.",
            "± and error bars are one standard deviation over trials. Verdicts go by the mean. "
            "Where the paper has only words, the claim gives our test in brackets.",
            "The paper's method and its rivals all work in the DFT basis of a column. Each is "
            "tuned for each case against the true scene, on other draws of masks "
            f"({scale.tuning_draws} a case): one option moves at a time, stopping tolerances "
            f"included, while the mean SNR gains {LEAST_GAIN} dB.",
            f"Times are CPU times of the first {scale.timed_trials} trials, preparation included, "
            "taken one at a time after all other work.",
        ],
        methods={NAMES[method]: text for method, text in _METHODS.items()},
        claims=list(claims(results)),
        sections=list(sections(results)),
        departures=_DEPARTURES,
        tuning=[
            (str(case), NAMES[method], describe_options(options))
            for (method, case), options in results.options.items()
        ],
        left_out=left_out,
    )
