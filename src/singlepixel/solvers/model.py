"""A trained model and its HDF5 file. docs/learning.md gives the layout."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from singlepixel.errors import Array, positive_number
from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import read_patterns, write_patterns
from singlepixel.solvers.decoder import ROUND, layer_count
from singlepixel.store import FilePath, create_container, open_container, stored_array

_REPORT = {
    **dict.fromkeys(("training_images", "validation_images", "steps", "seed"), int),
    **dict.fromkeys(("validation_psnr", "linear_psnr"), float),
}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Patterns and the decoder that was trained for them. Make one with `train`.

    Attributes
    ----------
    patterns : Patterns
    weights : dict of arrays
        The decoder's, by name.
    peak : float
        The largest magnitude in the training images, which is the decoder's unit.
    noise_std : float
        Of one raw reading during training, in the training images' units.
    report : dict
        `training_images`, `validation_images`, `steps` and `seed`; then `validation_psnr`, the
        mean in dB on images that training never saw, and `linear_psnr`, that of the linear
        estimate on the same readings.
    """

    patterns: Patterns
    weights: Mapping[str, Array]
    peak: float
    noise_std: float
    report: Mapping[str, float]

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        report = self.report
        return self.patterns.describe() | {
            "decoder": f"{sum(array.size for array in self.weights.values()):,} weights",
            "trained on": f"{report['training_images']} images, {report['steps']} steps, "
            f"seed {report['seed']}",
            "trained for noise": f"{self.noise_std:g} (standard deviation of one reading)",
            "validation": f"{report['validation_psnr']:.2f} dB on {report['validation_images']} "
            f"unseen images (a linear decoder: {report['linear_psnr']:.2f} dB)",
        }

    def __repr__(self) -> str:
        return f"<Model: {', '.join(f'{k} {v}' for k, v in self.describe().items())}>"

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """Write one HDF5 file that `load` reads back. It also serves as a file of patterns."""
        with create_container(path, "model", overwrite=overwrite) as file:
            write_patterns(file, self.patterns)
            group = file.create_group("decoder")
            group.attrs.update(peak=self.peak, noise_std=self.noise_std)
            for name, array in self.weights.items():
                group.create_dataset(name, data=array, fletcher32=True)
            file.create_group("report").attrs.update(self.report)


def load_model(path: FilePath) -> Model:
    """Read the file that `Model.save` wrote. PyTorch is not needed.

    Parameters
    ----------
    path : path

    Returns
    -------
    Model
    """
    with open_container(path, "model") as file:
        patterns, group = read_patterns(file), file["decoder"]
        return Model(
            patterns,
            _read_weights(group, patterns.operator.pixels),
            positive_number(group.attrs["peak"], "the model's peak"),
            positive_number(group.attrs["noise_std"], "the model's noise_std", zero=True),
            {name: kind(file["report"].attrs[name]) for name, kind in _REPORT.items()},
        )


def _read_weights(group: Any, pixels: int) -> dict[str, Array]:
    """The decoder's arrays. `open_container` reports the errors raised here as a damaged file."""
    layers = max(layer_count(group), 1)
    widths = [*(len(group[f"layer{i}"]) for i in range(layers)), pixels]
    shapes: dict[str, tuple[int, ...]] = {
        "factor": (max(len(group["factor"]), widths[0]), pixels),
        "rest": (pixels,),
        "spread": (pixels,),
        "norm": (1,),
        "bounds": (2,),
        "gain": (widths[-2], 1),
        "skip": (1,),
        "rounds": (len(group["rounds"]), len(ROUND)),
        "limits": (2,),
    }
    for i in range(layers):
        shapes |= {f"layer{i}": (widths[i], widths[i + 1]), f"bias{i}": (widths[i + 1],)}
    weights = {}
    for name, shape in shapes.items():
        if group[name].shape != shape:
            raise ValueError(f"{name} has shape {group[name].shape}, not {shape}")
        weights[name] = stored_array(group[name]).astype(
            np.float32, casting="same_kind", copy=False
        )
        if not np.isfinite(weights[name]).all():
            raise ValueError(f"{name} is not finite")
    return weights
