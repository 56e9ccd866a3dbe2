"""Each command as a whole process, on simulated input and on ten times as much (Linux).

The baseline is a process that only imports what a plain script would need.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from click.testing import CliRunner

from benchmarks.timing import Usage, best_time, process_usage
from brixel.cli.main import cli
from brixel.simulate import Crop, Rig, write_citrus, write_point_spectra, write_scans

BRIXEL = Path(sys.executable).with_name("brixel")
HANDHELD = Rig(bands=331, serial=5)
CAMERA = Rig(lines=250, samples=200, bands=128, pixel_mm=0.25, line_mm=0.2, serial=6)
Case = tuple[str, str, tuple[str, str]]  # a title, a command with {} in it, and its two inputs


def tables() -> Iterator[Case]:
    for fruit in (70, 700, 7000):
        write_point_spectra(f"{fruit}.csv", fruit, HANDHELD, seed=fruit)
    for fruit in (30, 300):
        write_point_spectra(f"{fruit}.csv", fruit, HANDHELD, Crop(season=1), seed=fruit)
    few, many = ("70.csv", "700.csv"), ("700.csv", "7000.csv")
    yield "inspect, 700 spectra", "inspect {}", many
    yield "calibrate pls, 70 fruit", "calibrate {} --trait brix --method pls --out p.brixel", few
    yield "calibrate auto, 700 fruit", "calibrate {} --trait brix --out large.brixel", many
    yield "calibrate auto, 70 fruit", "calibrate {} --trait brix --out a.brixel", few
    yield "predict, 700 fruit", "predict a.brixel {} --out p.csv", many
    yield "drift, 700 fruit", "drift a.brixel {}", many
    yield "transfer, 30 fruit", "transfer a.brixel {} --out t.brixel", ("30.csv", "300.csv")


def scans() -> Iterator[Case]:
    coarse = replace(CAMERA, lines=50, samples=50, pixel_mm=1, line_mm=1)
    for fruit in (15, 150):
        write_scans(f"train-{fruit}", fruit, coarse, seed=fruit)
    for name, fruit, rig in (
        ("one", 1, CAMERA),
        ("fine", 1, replace(CAMERA, lines=2500, line_mm=0.02)),
        ("three", 3, CAMERA),
        ("thirty", 30, CAMERA),
    ):
        write_scans(name, fruit, rig, seed=2)
    study = "calibrate {} --trait brix --out s.brixel"
    yield "calibrate, 15 scans", study, ("train-15", "train-150")
    yield "map, 50,000 pixels", "map s.brixel {0} --out maps-{0}", ("one", "fine")
    yield "map, 3 scans", "map s.brixel {0} --out maps-{0}", ("three", "thirty")
    yield "predict, 3 scans", "predict s.brixel {} --out p.csv", ("three", "thirty")


def photos() -> Iterator[Case]:
    for fruit in (20, 200):
        write_citrus(f"citrus-{fruit}", fruit, seed=fruit)
    both = ("citrus-20", "citrus-200")
    yield "calibrate, photos of 20 fruit", "calibrate {} --trait brix --out c.brixel", both
    yield "predict, photos of 20 fruit", "predict c.brixel {} --out p.csv", both


def as_process(words: str, repeats: int) -> Usage:
    return min(process_usage([BRIXEL, *words.split()]) for _ in range(repeats))


def warm_seconds(words: str) -> float:
    """In this process, so that start-up time does not flatter the ratio."""
    return best_time(partial(CliRunner().invoke, cli, words, catch_exceptions=False))[0]


def shown(usage: Usage) -> str:
    return f"{usage.seconds:.2f} s, {usage.private_mb:.0f} MB"


def main() -> None:
    imports = "import pandas, scipy.signal, sklearn.cross_decomposition"
    print(f"Baseline, {imports}: {shown(process_usage([sys.executable, '-c', imports]))}")
    print(f"--help: {shown(as_process('--help', 2))}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for title, words, inputs in chain(tables(), scans(), photos()):
            small, large = map(words.format, inputs)
            print(f"{title}: {shown(as_process(small, 2))}", end="; ")
            print(f"ten times that: {shown(as_process(large, 1))}", flush=True)
            if words.startswith(("predict", "map")):
                ratio = warm_seconds(large) / warm_seconds(small)
                print(f"  without start-up, {ratio:.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
