import os
from pathlib import Path

import pytest
from hypothesis import settings

# PyTorch's threads spin on the tests' tiny tensors, which is far slower on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of measured and public data sets."""
    folder = os.environ.get("SINGLEPIXEL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the measured data: set SINGLEPIXEL_DATA to its folder")
    return Path(folder).resolve()
