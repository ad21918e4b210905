"""`singlepixel reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from singlepixel.cli.display import show
from singlepixel.cli.options import Overwrite, Seed


def reproduce(
    study: Annotated[str, Argument(help="The paper: thz or ghost.")],
    output: Annotated[Path, Option("--output", "-o", help="The report's folder.")] = Path("report"),
    data: Annotated[
        Path | None,
        Option(help="The folder of KAC.mat, mnist.npz and frey_rawface.mat, or of their folders."),
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Use the papers' counts: 50 trials, 500 test images.")
    ] = False,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(help="Processes; by default one a core.")] = None,
    timings: Annotated[bool, Option(help="Take the timings, or leave them for later.")] = True,
    resume: Annotated[bool, Option(help="Reuse the steps that an earlier call finished.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Run a paper's experiments, and report which of its claims hold."""
    from singlepixel import studies

    report, paths = studies.reproduce(
        study,
        output,
        data=data,
        full=full,
        seed=seed,
        jobs=jobs,
        timings=timings,
        resume=resume,
        overwrite=overwrite,
    )
    missing = {"left out": " ".join(report.left_out)} if report.left_out else {}
    show({"claims": report.summary, **missing}, *paths)
