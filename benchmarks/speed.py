"""All the timings of methods and commands in one run."""

from benchmarks import commands, linear, methods


def run(data):
    for suite in (methods, linear, commands):
        suite.run(data)
