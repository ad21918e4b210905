"""`singlepixel live` on the simulated bench at 22 kHz, with a client on the page's socket.

SINGLEPIXEL_LIVE_SECONDS sets the length of each run (600), and SINGLEPIXEL_LIVE_OPTIONS adds
options to the command, such as --trace.
"""

import asyncio
import os
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import h5py
import numpy as np
import psutil

import singlepixel as spx
from benchmarks.timing import ms, show

RATE = 22_000


async def watch(folder, seconds):
    """Time, pictures drawn, delay and resident bytes, at each picture that the page is sent."""
    command = f"-m singlepixel live -p p.h5 --bench --rate {RATE} --port 0 -o run.h5"
    command += f" --duration {seconds} {os.environ.get('SINGLEPIXEL_LIVE_OPTIONS', '')}"
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command.split(), cwd=folder, stdout=asyncio.subprocess.PIPE
    )
    address = re.search(r"http\S+", (await process.stdout.readline()).decode())[0]
    began, watched, rows = time.monotonic(), psutil.Process(process.pid), []
    async with aiohttp.ClientSession() as client, client.ws_connect(f"{address}updates") as page:
        while (now := time.monotonic() - began) < seconds - 0.5:
            await page.send_str("next")
            update = await page.receive_json()
            if (picture := update.get("picture")) and not picture["preview"]:
                # On Windows the interpreter of a virtual environment is a child of its launcher.
                memory = sum(p.memory_info().rss for p in (watched, *watched.children()))
                rows.append((now, update["drawn"], picture["delay"], memory))
    summary = (await process.communicate())[0].decode()
    if process.returncode:
        raise RuntimeError(f"singlepixel live ended with status {process.returncode}")
    return np.array(rows).T, summary


def one_run(side, seconds):
    with TemporaryDirectory() as folder:
        patterns = spx.hadamard((side, side), side * side // 4)
        patterns.save(Path(folder, "p.h5"))
        (times, drawn, delay, memory), summary = asyncio.run(watch(folder, seconds))
        with h5py.File(Path(folder, "run.h5")) as file:
            images, kept = len(file["readings"]), file["readings"].size + file["unfinished"].size
    # Against the clock too, or an intake that fell behind would seem to have lost nothing. A frame
    # of raw samples that the end cuts through is no reading.
    due = max(int(re.search(r"readings in +(\d+)", summary)[1]), int(RATE * seconds) - 1)
    early, late = (np.median(part) for part in np.array_split(memory, 10)[1::8])
    show(
        f"{side}×{side}, {patterns.frame_count:,} frames",
        f"{kept:,}",
        due - kept,
        f"{images / seconds:.2f}",
        f"{(drawn[-1] - drawn[0]) / (times[-1] - times[0]):.2f}",
        *map(ms, np.quantile(delay, [0.5, 0.99])),
        f"{early / 1e6:.0f} MB",
        f"{late / 1e6:.0f} MB",
    )


def run(data):
    seconds = float(os.environ.get("SINGLEPIXEL_LIVE_SECONDS", "600"))
    headings = "recorded", "lost", "images/s", "pictures/s", "delay", "delay, 99%"
    show(f"live, {seconds:g} s at 22 kHz", *headings, "memory, early", "memory, late")
    for side in (64, 128):
        one_run(side, seconds)
