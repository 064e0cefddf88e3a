"""Runs the benchmarks, and prints a Markdown table for each."""

import argparse
import importlib
import math
import random
import statistics
from pathlib import Path

AREAS = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))


def figure(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; the default is all")
parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="the default is a new one")
options = parser.parse_args()
if unknown := set(options.areas) - set(AREAS):
    parser.error(f"there is no area {unknown.pop()!r}")

for area in options.areas or AREAS:
    measured = importlib.import_module(f"tests.benchmarks.bench_{area}").measure(options.seed)
    print(f"\n{area}, seed {options.seed}\n\n| Measure | Median | p95 | Samples |\n|---|--:|--:|--:|")
    for label, samples in measured.items():
        p95 = sorted(samples)[math.ceil(len(samples) * 0.95) - 1]
        print(
            f"| {label} | {figure(statistics.median(samples))} | {figure(p95)} | {len(samples)} |", flush=True
        )
