"""What a set of training images says about the next scene."""

from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """A Gaussian with covariance C = Σ component·componentᵀ + Dᵀ·diag(spectrum)·D.

    D is the orthonormal 2-D DCT-II. A scan's prior is that of one column, so its width is 1.

    Attributes
    ----------
    mean : (height, width)
    components : (rank, height, width)
        The directions in which the images vary, each scaled by its deviation.
    spectrum : (height, width)
        The variance of each cosine, for all that the components leave out.
    image_count : int
        How many images it was fitted to.
    """

    mean: Array
    components: Array
    spectrum: Array
    image_count: int

    def spread(self, rows: Array) -> Array:
        """rows·C, for (count, pixels)."""
        from scipy.fft import dctn, idctn

        factor = self.components.reshape(len(self.components), -1).astype(float)
        cosines = dctn(rows.reshape(-1, *self.mean.shape), axes=(1, 2), norm="ortho")
        smooth = idctn(cosines * self.spectrum, axes=(1, 2), norm="ortho")
        return smooth.reshape(rows.shape) + (rows @ factor.T) @ factor

    def variances(self) -> Array:
        """The diagonal of C, flat."""
        from scipy.fft import idct

        down, across = (idct(np.eye(side), axis=0, norm="ortho") ** 2 for side in self.mean.shape)
        own = np.square(self.components, dtype=float).sum(axis=0)
        return (own + down @ self.spectrum @ across.T).ravel()
