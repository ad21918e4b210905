"""`singlepixel demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import singlepixel as spx
from singlepixel.cli.display import show
from singlepixel.cli.options import Overwrite


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The folder for demo.png.")] = Path(
        "singlepixel-demo"
    ),
    overwrite: Overwrite = False,
) -> None:
    """Simulate and reconstruct a full-frame image and a terahertz scan, and draw both."""
    path = output / "demo.png"
    spx.files.check_outputs([path], "result", overwrite=overwrite)

    chart = spx.scenes.resolution_chart(64)
    frames = spx.hadamard((64, 64), 1600, coding="signed")
    readings = spx.simulate(chart, frames, snr_db=30, seed=0)
    plain = spx.reconstruct(readings, frames, "inverse").image.clip(0, 1)
    sharp = spx.reconstruct(readings, frames).image.clip(0, 1)
    plain_score = f"PSNR {spx.metrics.psnr(chart, plain):.1f} dB"
    sharp_score = f"PSNR {spx.metrics.psnr(chart, sharp):.1f} dB"

    shapes = spx.scenes.thz_shapes(64, 2)
    masks = spx.scan_masks((64, 64), 32)
    field = spx.reconstruct(spx.simulate(shapes, masks, snr_db=40, seed=0), masks).image
    field_score = f"SNR {spx.metrics.snr(shapes, field):.1f} dB"

    full_frame = {
        "Full frame: the scene": chart,
        "One of 1600 Hadamard patterns\nfor 4096 pixels": frames[:60].frames()[-1],
        f"inverse, {plain_score}": plain,
        f"default, {sharp_score}": sharp,
    }
    scan = {"Terahertz scan: the scene": shapes, f"default, 32 masks, {field_score}": field}
    spx.plots.save(spx.plots.comparison([full_frame, scan]), path, overwrite=overwrite)
    show({"full frame": f"default, {sharp_score}", "scan": f"default, {field_score}"}, path)
