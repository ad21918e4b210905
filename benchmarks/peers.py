"""Public tools, set up as an expert would."""

import logging

import numpy as np
import pylops
import pyproximal
import scipy.linalg
from spgl1 import spg_bpdn

logging.getLogger("spgl1").setLevel(logging.ERROR)


def spgl1_columns(case):
    """Basis pursuit denoising in the DFT basis, column by column."""
    masks = case.patterns.frames()
    basis = np.fft.ifft(np.eye(masks.shape[1]), norm="ortho")
    matrix = masks @ basis
    codes = [
        spg_bpdn(matrix, y, 0.003 * np.linalg.norm(y), iter_lim=300, iscomplex=True)[0]
        for y in case.readings.T
    ]
    return basis @ np.array(codes).T


class _HadamardData(pyproximal.ProxOperator):
    """The exact data step by two matrix products each way, on the rows that are in use."""

    def __init__(self, readings, patterns):
        super().__init__(None, False)
        self.size = n = patterns.shape[0]
        row, column = np.divmod(patterns.operator.indices, n)
        used = np.union1d(row, column)
        self.rows = (scipy.linalg.hadamard(n, np.float32)[used] / np.sqrt(n)).astype(np.float32)
        self.mask, self.target = np.zeros((2, len(used), len(used)), np.float32)
        where = np.searchsorted(used, row), np.searchsorted(used, column)
        self.mask[where], self.target[where] = 1, readings / n

    def __call__(self, x):
        return 0.0

    def start(self):
        return (self.rows.T @ self.target @ self.rows).ravel()

    def prox(self, x, tau):
        image = x.reshape(self.size, self.size)
        gap = self.mask * (self.target - self.rows @ image @ self.rows.T)
        return (image + self.rows.T @ (np.float32(tau / (1 + tau)) * gap) @ self.rows).ravel()


def pyproximal_tv(readings, patterns, weight=0.003, iterations=50, start=None):
    """Total variation by the primal-dual method, for one image's signed Hadamard readings."""
    data = _HadamardData(readings, patterns)
    gradient = pylops.Gradient(patterns.shape, edge=False, kind="forward", dtype="float32")
    image = pyproximal.optimization.primaldual.PrimalDual(
        data,
        pyproximal.L21(ndim=2, sigma=weight),
        gradient,
        x0=data.start() if start is None else start.ravel(),
        tau=4.0,
        mu=1 / 32,
        niter=iterations,
    )
    return image.reshape(patterns.shape)
