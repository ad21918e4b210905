"""One pass over the readings before any long work, to refuse bad ones and to hash the rest."""

from collections.abc import Sequence
from hashlib import sha256
from math import prod

import numpy as np

from singlepixel.errors import InputError, finite_array
from singlepixel.progress import track
from singlepixel.stacks.job import Arrays, Job, bad_image, fingerprint
from singlepixel.stacks.source import Chunk, Source
from singlepixel.stacks.stored import Index

BLOCK = 2**21  # values in one read; with frames first, each read visits the whole file


def survey(job: Job, source: Source, chunks: Sequence[Chunk]) -> tuple[dict[int, str], str]:
    """Each chunk's key by its `start`, and the hash of all the readings.

    A key covers the job and all that was read up to the chunk's end, so work that came before a
    mended image stays valid.
    """
    starts = [*(chunk.start for chunk in chunks), prod(source.batch)]
    each, purpose = prod(job.patterns.readings_shape), fingerprint(job, source.batch, starts)
    digests = {name: sha256() for name in source.arrays}
    keys: dict[int, str] = {}
    for block in track(source.chunks(max(BLOCK // each, 1)), "Checking readings"):
        arrays = source.read(block.where)
        _require_finite(arrays, block.where)
        at, count = 0, arrays["readings"].size // each
        while at < count:
            stop = starts[len(keys) + 1] - block.start
            for name, values in arrays.items():
                digests[name].update(values.reshape(count, each)[at:stop].data)
            if (at := stop) <= count:
                so_far = {name: digest.hexdigest() for name, digest in digests.items()}
                keys[starts[len(keys)]] = fingerprint(purpose, so_far)[:32]
    return keys, digests["readings"].hexdigest()


def _require_finite(arrays: Arrays, where: Index) -> None:
    for name, values in arrays.items():
        if name != "noise_std" and not (finite := np.isfinite(values)).all():
            at = tuple(np.argwhere(~finite)[0, : len(where)])
            try:
                finite_array(values[at], name)
            except InputError as error:
                raise bad_image(where, at, error) from None
