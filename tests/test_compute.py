import os
import subprocess
import sys

import numpy as np

import singlepixel as spx
from singlepixel.compute import kernel


def test_a_kernel_runs_where_no_cache_can_be_kept():
    names = {}
    exec("def total(x):\n    return x.sum()", names)  # it has no folder, as if none were writable
    assert kernel(names["total"])(np.arange(5.0)) == 10


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    spx.hadamard(4).save(tmp_path / "p.h5")
    words = "-m singlepixel simulate empty -p p.h5 -o y.npy --overwrite"
    line = [sys.executable, *words.split()]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, check=True).stderr
        for _ in range(2)
    )
    assert first.count(b"Compiling") == 1
    assert b"Compiling" not in second
