"""Set up `.venv` beside this file, then run the tests or a `singlepixel` command in it.

python run.py demo    any command of `singlepixel`
python run.py test    the tests; further arguments go to pytest
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"


def main(arguments: list[str]) -> int:
    scripts = Path(sysconfig.get_path("scripts", "venv", vars={"base": ENVIRONMENT}))
    if not scripts.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    testing = arguments[:1] == ["test"]
    python = scripts / "python"
    print("Installing singlepixel into .venv ...", flush=True)
    install = [python, "-m", "pip", "install", "--quiet", "-e", ".[dev]" if testing else "."]
    if failure := subprocess.call(install, cwd=ROOT):
        return failure
    if testing:
        return subprocess.call([python, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([scripts / "singlepixel", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
