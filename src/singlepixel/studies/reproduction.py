"""`reproduce`: run a study and write its report."""

import platform
from datetime import date
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from singlepixel.compute import THREADS
from singlepixel.errors import InputError, require_choice, whole_number
from singlepixel.store import FilePath, atomic_write, require_writable
from singlepixel.studies.page import render_page
from singlepixel.studies.report import Report
from singlepixel.studies.runner import Runner
from singlepixel.studies.tables import render_claims, render_numbers

STUDIES = ("thz", "ghost")


def reproduce(
    study: str,
    output: FilePath,
    *,
    data: FilePath | None = None,
    full: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    timings: bool = True,
    resume: bool = True,
    overwrite: bool = False,
) -> tuple[Report, list[Path]]:
    """Run every experiment of one paper, and write the report, its numbers and its claims.

    Workers are started afresh, so a script must call this under `if __name__ == "__main__":`.

    Parameters
    ----------
    study : {"thz", "ghost"}
    output : path
        A folder. Each finished step is kept in `<study>-steps` inside it.
    data : path, optional
        The folder of the public data sets. What needs a missing one is left out, with a note.
    full : bool
        Use the papers' counts of trials and test images.
    jobs : int, optional
        Processes for the untimed steps; by default one a core.
    timings : bool
        False leaves the timed steps for a later call, on a quiet machine.
    resume : bool
        False computes every step again, though an earlier call has finished it.
    overwrite : bool
        Replace an earlier report.

    Returns
    -------
    report : Report
    paths : list of Path
        The HTML page, the CSV table and the claims in Markdown.
    """
    require_choice(study, "study", STUDIES)
    whole_number(seed, "the seed", 0)
    jobs = THREADS if jobs is None else whole_number(jobs, "jobs", high=1024)
    output, folder = Path(output), None if data is None else Path(data)
    if folder is not None and not folder.is_dir():
        raise InputError(
            f"Expected a folder of data sets at {folder}, found none. Check the name, or leave it "
            "out to run the synthetic parts."
        )
    renderers = {
        output / f"{study}.html": render_page,
        output / f"{study}.csv": render_numbers,
        output / f"{study}-claims.md": render_claims,
    }
    for path in renderers:
        require_writable(path, overwrite=overwrite)
    # Windows waits on at most 61 processes.
    runner = Runner(output / f"{study}-steps", min(jobs, 61), timings, resume)
    module = import_module(f"singlepixel.studies.{study}.study")
    report: Report = module.run(runner, folder, module.FULL if full else module.QUICK, seed)
    if not timings:
        report.left_out.append(
            "All timings. Run the same command with --overwrite and without --no-timings on a "
            "quiet machine; it takes only the timings."
        )
    packages = ", ".join(f"{name} {version(name)}" for name in ("singlepixel", "numpy", "scipy"))
    report.run = {
        "Date": date.today().isoformat(),
        "Scale": "full" if full else "quick; --full uses the paper's counts",
        "Seed": str(seed),
        "Data": str(folder or "none"),
        "Steps": f"{runner.computed} computed by this call, {runner.resumed} resumed",
        "Machine": f"{platform.system()} on {platform.machine()}, {THREADS} cores",
        "Software": f"Python {platform.python_version()}, {packages}",
    }
    texts = {path: render(report) for path, render in renderers.items()}
    for path, text in texts.items():
        with atomic_write(path, overwrite=overwrite) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
    return report, list(texts)
