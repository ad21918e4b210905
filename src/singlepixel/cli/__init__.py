"""The command line. Each command is a file here and a line below.

Commands import NumPy and the library inside their functions, so that `--help` stays fast.
"""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence

import typer

from singlepixel.cli import (
    bench,
    demo,
    design,
    diagnose,
    export,
    figure,
    info,
    live,
    patterns,
    plates,
    pulses,
    reconstruct,
    reproduce,
    segment,
    simulate,
    stack,
    train,
)
from singlepixel.cli.display import showing_progress

app = typer.Typer(
    help="Imaging with one detector: from patterns and readings to a picture.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.add_typer(patterns.app, name="patterns")
app.command()(simulate.simulate)
app.command(context_settings=reconstruct.SETTINGS)(reconstruct.reconstruct)
app.command(context_settings=reconstruct.SETTINGS)(stack.stack)
app.command(context_settings=reconstruct.SETTINGS)(live.live)
app.command()(figure.figure)
app.command()(design.design)
app.command()(train.train)
app.command()(export.export)
app.command()(plates.plates)
app.command()(segment.segment)
app.command()(pulses.pulses)
app.command("simulate-pulses")(pulses.simulate_pulses)
app.command()(bench.bench)
app.command()(reproduce.reproduce)
app.command()(diagnose.diagnose)
app.command()(info.info)


def _set_up_process() -> None:
    logger = logging.getLogger("singlepixel")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    # The libraries' many objects live to the end. Searching them for garbage, as they are
    # imported and again at the exit, would take a quarter of a short command's time.
    gc.set_threshold(200_000, 5, 10)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0 on success, and with 2 after a message on bad input."""
    if arguments is None:
        _set_up_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected Windows console has a code page that lacks many characters.
        sys.stdout.reconfigure(errors="replace")
    try:
        with showing_progress():
            app(arguments, prog_name="singlepixel")
    except MemoryError:
        typer.echo("Error: Out of memory. Use fewer patterns or a smaller image.", err=True)
        sys.exit(2)
    except ValueError as error:
        from singlepixel.errors import InputError

        if not isinstance(error, InputError):
            raise
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
