"""`auto`: the method that suits the patterns."""

import numpy as np

from singlepixel.solvers.base import Data, Estimate, Solver
from singlepixel.solvers.bsbl import Bsbl
from singlepixel.solvers.tv import Tv


class Auto(Solver):
    def __call__(self, data: Data) -> Estimate:
        smooth = data.system.operator.kind == "scan" and np.iscomplexobj(data.values)
        estimate = Bsbl()(data) if smooth else Tv()(data)
        estimate.details["blend"] = {"bsbl" if smooth else "tv": np.ones(len(data.values))}
        return estimate
