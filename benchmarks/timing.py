"""Timings are taken side by side, in turns, so that a busy machine slows both alike."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil


def side_by_side(*jobs, rounds=5):
    """The median seconds of each job, after one call that compiles and warms it."""
    repeats = []
    for job in jobs:
        job()
        start = time.perf_counter()
        job()
        repeats.append(int(np.clip(0.1 / (time.perf_counter() - start), 1, 50)))
    seconds = [[] for _ in jobs]
    for _ in range(rounds):
        for job, count, own in zip(jobs, repeats, seconds, strict=True):
            for _ in range(count):
                start = time.perf_counter()
                job()
                own.append(time.perf_counter() - start)
    return [float(np.median(own)) for own in seconds]


def process(arguments, folder, cores=None, **variables):
    """The seconds of one Python process, and its peak megabytes.

    Given `cores`, it is held to those, and its workers' memory counts too. Finding them is slow,
    so it is then sampled less often.
    """
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    line, environment = [sys.executable, *arguments], os.environ | variables
    with psutil.Popen(line, cwd=folder, env=environment, **quiet) as child:
        if cores:
            child.cpu_affinity(cores)
        while child.poll() is None:
            with suppress(psutil.Error):
                family = [child, *(child.children(recursive=True) if cores else ())]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05 if cores else 0.004)
        if child.returncode:
            raise RuntimeError(child.stderr.read())
    return time.perf_counter() - start, peak / 1e6


def show(label, *figures):
    print(f"{label:<46}", *(f"{figure:>14}" for figure in figures), flush=True)


def ms(seconds):
    return f"{seconds * 1e3:,.{2 if seconds < 0.1 else 0}f} ms"
