import multiprocessing
import os
from functools import partial

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.studies.runner import Runner, seed_for
from singlepixel.studies.thz import steps
from singlepixel.studies.tuning import Ladder, climb

CALLS = []


def total(values, factor):
    if len(CALLS) == 2 and "interrupt" in CALLS:
        raise KeyboardInterrupt
    CALLS.append(factor)
    return {"total": values.sum() * factor}


def totals(runner, values):
    outcomes = runner.run("Sums", {factor: partial(total, values, factor) for factor in (1, 2, 3)})
    return [outcome["total"] for outcome in outcomes.values()]


@pytest.fixture(autouse=True)
def _no_calls_yet():
    CALLS.clear()


def test_an_interrupted_run_resumes(tmp_path):
    CALLS.append("interrupt")
    with pytest.raises(KeyboardInterrupt):
        totals(Runner(tmp_path), np.ones(5))
    CALLS.clear()
    runner = Runner(tmp_path)
    assert totals(runner, np.ones(5)) == [5, 10, 15]
    assert (CALLS, runner.resumed, runner.computed) == ([2, 3], 1, 2)


def test_other_inputs_are_never_resumed(tmp_path):
    values = np.zeros(5000)
    totals(Runner(tmp_path), values)
    values[2500] = 1  # a place that the array's repr leaves out
    assert totals(Runner(tmp_path), values) == [1, 2, 3]
    totals(Runner(tmp_path, resume=False), values)
    assert len(CALLS) == 9


def test_damaged_and_pickled_steps_are_computed_again(tmp_path):
    totals(Runner(tmp_path), np.ones(2))
    short, empty, pickled = tmp_path.iterdir()
    short.write_bytes(short.read_bytes()[:40])
    empty.write_bytes(b"")
    np.savez(pickled, total=np.array({"an": "object"}))
    assert totals(Runner(tmp_path), np.ones(2)) == [2, 4, 6]
    assert len(CALLS) == 6


def test_timed_steps_can_be_put_off(tmp_path):
    assert Runner(tmp_path, timings=False).time("Sums", {1: partial(total, np.ones(2), 1)}) == {}
    assert not CALLS


def test_workers_give_the_same_numbers_and_leave_nothing_behind(tmp_path):
    case, scene = steps.Case("S0", 16, 0.5, 2), spx.scenes.thz_shapes(16)
    work = {seed: partial(steps.trials, "sl0", case, scene, {}, 2, seed) for seed in (0, 1)}
    environment, seen = dict(os.environ), []
    with spx.report_progress(lambda *news: seen.append(news)):
        pooled = Runner(tmp_path / "pooled", jobs=2).run("Trials", work)
    alone = Runner(tmp_path / "alone").run("Trials", work)
    for seed in work:
        np.testing.assert_allclose(pooled[seed]["snr"], alone[seed]["snr"])
    assert seen == [("Trials", done, 2) for done in range(3)]
    assert dict(os.environ) == environment
    assert not multiprocessing.active_children()


def test_seeds_differ_by_purpose():
    assert len({seed_for(*parts) for parts in [(0,), (0, 0), (0, 1), (1, 0), (0, 0, 0)]}) == 5


def test_climbing_finds_the_top_of_a_tilted_hill():
    def score(options):
        return -((options["a"] - options["b"]) ** 2) - 3 * (options["b"] - 2) ** 2

    ladders = {"a": Ladder(range(10), 9), "b": Ladder(range(10), 7)}
    assert climb(score, ladders) == {"a": 2, "b": 2}
