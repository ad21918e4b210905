"""Print the figures of docs/benchmarks.md."""

import argparse
import os
from importlib import import_module
from pathlib import Path

HELPERS = {"cases", "peers", "timing"}
SUITES = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - HELPERS)

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("suite", choices=SUITES, nargs="+")
parser.add_argument("--data", default=os.environ.get("SINGLEPIXEL_DATA"), help="the data folder")
arguments = parser.parse_args()
if not arguments.data:
    print("No --data folder, so the cases on measured and public data are left out.")
for suite in arguments.suite:
    import_module(f"benchmarks.{suite}").run(arguments.data)
