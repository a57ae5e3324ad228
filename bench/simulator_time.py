#!/usr/bin/env python3
"""Times kernel launches on Cruller's simulators beside Oclgrind, through the same host program.

A launch is clEnqueueNDRangeKernel to the end of clFinish. Every result must agree with Oclgrind's.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from array import array
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from math import isclose
from pathlib import Path
from statistics import geometric_mean, median
from typing import Optional

ROOT = Path(__file__).resolve().parents[1]
PARTS = ["plain", "races", "cores", "memory"]
CORES_SCALE = 4  # longer launches, so that starting a thread is not what is measured
MIB = 1 << 20


@dataclass(frozen=True)
class Kernel:
    name: str
    kind: str
    size: tuple[int, int]
    local_size: tuple[int, int]
    item_size: int = 4  # bytes of input, and of output, for each work-item
    tolerance: float = 0  # 0 for integers

    def scaled(self, factor: int) -> "Kernel":
        return replace(self, size=(self.size[0], self.size[1] * factor))

    @property
    def buffer_mebibytes(self) -> float:
        return 2 * self.size[0] * self.size[1] * self.item_size / MIB


KERNELS = [
    Kernel("saxpy", "memory", (1024, 512), (256, 1), tolerance=1e-6),
    Kernel("gather", "memory", (256, 256), (64, 1), tolerance=1e-6),
    Kernel("n_body", "compute", (128, 32), (64, 1), 16, tolerance=1e-3),
    Kernel("cipher", "compute", (256, 16), (64, 1), 64),
    Kernel("option_price", "compute", (256, 384), (64, 1), 16, tolerance=1e-4),
    Kernel("mandelbrot", "divergent", (256, 64), (16, 4)),
    Kernel("collatz", "divergent", (256, 32), (64, 1)),
    Kernel("matrix_product", "barriers", (64, 128), (16, 16), tolerance=1e-5),
    Kernel("bitonic_sort", "barriers", (256, 48), (256, 1)),
    Kernel("histogram", "atomics", (256, 96), (256, 1), 64),
    Kernel("blur", "image", (256, 128), (16, 8), 16, tolerance=1e-4),
    Kernel("resample", "image", (512, 256), (16, 8), 16, tolerance=1e-2),
]
LARGE = KERNELS[0].scaled(32)


@dataclass
class Run:
    milliseconds: float
    mebibytes: float
    output: bytes


class Bench:
    def __init__(self, arguments: argparse.Namespace):
        self.arguments = arguments
        self.targets = arguments.targets.split(",") if arguments.targets else [
            line.split()[0] for line in
            subprocess.check_output([arguments.cruller, "targets"], text=True).splitlines()]
        self.kernels = [kernel.scaled(arguments.scale) for kernel in KERNELS
                        if fnmatchcase(kernel.name, arguments.match)]
        self.references: dict[Kernel, bytes] = {}
        self.overheads: dict[str, float] = dict.fromkeys(self.targets, 0)

    def host(self, kernel: Kernel, runs: int, output: str) -> list[str]:
        return [str(word) for word in [
            self.arguments.cruller.with_name("bench_launch"), ROOT / "bench/simulator_kernels.cl",
            kernel.name, "image" if kernel.kind == "image" else "buffer", *kernel.size,
            *kernel.local_size, kernel.item_size, runs, output]]

    def cruller(self, target: str, threads: Optional[int] = None, races: bool = False) -> list[str]:
        return [str(self.arguments.cruller), "exec", "-t", target, "--threads",
                str(threads or self.arguments.threads), *["--check", "races"] * races, "--"]

    def run(self, tool: list[str], kernel: Kernel, runs: int) -> Run:
        with tempfile.NamedTemporaryFile() as output:
            command = tool + self.host(kernel, runs, output.name)
            process = subprocess.run(command, capture_output=True, text=True, check=False,
                                     env={**os.environ, "CRULLER_CACHE_MIB": "0"})
            if process.returncode or process.stderr:
                sys.exit(f"{shlex.join(command)} failed:\n{process.stderr[:2000]}")
            *launches, peak = process.stdout.splitlines()
            seconds = median(float(line.split()[self.arguments.cpu_time]) for line in launches)
            run = Run(seconds * 1000, int(peak) / 1024, output.read())
        self.compare(kernel, run.output, command)
        return run

    def compare(self, kernel: Kernel, output: bytes, command: list[str]) -> None:
        """With the first output of that kernel and size, which is Oclgrind's if it ran."""
        reference = self.references.setdefault(kernel, output)
        if output == reference:
            return
        code = "f" if kernel.tolerance else "I"
        for index, (expected, got) in enumerate(zip(array(code, reference), array(code, output))):
            if not isclose(expected, got, rel_tol=kernel.tolerance, abs_tol=kernel.tolerance):
                sys.exit(f"{shlex.join(command)}: value {index} is {got}, not {expected}")

    def run_ours(self, target: str, kernel: Kernel) -> Run:
        run = self.run(self.cruller(target), kernel, self.arguments.runs)
        self.overheads[target] = max(self.overheads[target], run.mebibytes - kernel.buffer_mebibytes)
        return run

    def beside_oclgrind(self, races: bool) -> None:
        print("\nLaunches" + " with race checks" * races + ". Oclgrind's time is in ms; for each "
              "target, how many times faster it is.\n")
        print_heading(["Kernel", "Kind", "Oclgrind", *(f"`{target}`" for target in self.targets)])
        oclgrind = ["oclgrind", "--num-threads", str(self.arguments.threads), *["--data-races"] * races]
        rows = []
        for kernel in self.kernels:
            peer = self.run(oclgrind, kernel, 1).milliseconds
            rows.append([peer, *(peer / self.time(target, kernel, races) for target in self.targets)])
            print_row([kernel.name, kernel.kind, f"{peer:.0f}", *(f"{gain:.0f}x" for gain in rows[-1][1:])])
        peer, *gains = map(geometric_mean, zip(*rows))
        print_row(["**geometric mean**", "", f"{peer:.0f}", *(f"**{gain:.0f}x**" for gain in gains)])

    def alone(self, races: bool) -> None:
        print("\nLaunches" + " with race checks" * races + ", in ms.\n")
        print_heading(["Kernel", "Kind", *(f"`{target}`" for target in self.targets)])
        rows = []
        for kernel in self.kernels:
            rows.append([self.time(target, kernel, races) for target in self.targets])
            print_row([kernel.name, kernel.kind, *(f"{time:.1f}" for time in rows[-1])])
        print_row(["**geometric mean**", "", *(f"{geometric_mean(times):.1f}" for times in zip(*rows))])

    def time(self, target: str, kernel: Kernel, races: bool) -> float:
        if races:
            return self.run(self.cruller(target, races=True), kernel, 1).milliseconds
        return self.run_ours(target, kernel).milliseconds

    def cores_gain(self, target: str) -> float:
        def gain(kernel: Kernel) -> float:
            one, two = (self.run(self.cruller(target, threads), kernel, self.arguments.runs)
                        for threads in (1, 2))
            return one.milliseconds / two.milliseconds

        return geometric_mean(gain(kernel.scaled(CORES_SCALE)) for kernel in self.kernels)

    def memory_overhead(self, target: str) -> float:
        large = self.run(self.cruller(target), LARGE, 1)
        return max(self.overheads[target], large.mebibytes - LARGE.buffer_mebibytes)

    def report(self, parts: list[str]) -> None:
        for part in ("plain", "races"):
            if part in parts:
                (self.alone if self.arguments.alone else self.beside_oclgrind)(part == "races")
        if "cores" in parts or "memory" in parts:
            print()
            print_heading(["", *(f"`{target}`" for target in self.targets)])
        if "cores" in parts:
            print_row(["Two cores against one",
                       *(f"{self.cores_gain(target):.2f}x" for target in self.targets)])
        if "memory" in parts:
            print_row(["Peak memory beyond the buffers, MiB",
                       *(f"{self.memory_overhead(target):.0f}" for target in self.targets)])


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(cells: list[str]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def report(common: argparse.Namespace) -> None:
    """All the tables, for every target."""
    main(["--cruller", str(common.cruller)])


def main(words: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=ROOT / "build/cruller")
    parser.add_argument("--targets", metavar="TARGET,...", help="default: all")
    parser.add_argument("--match", default="*", metavar="PATTERN",
                        help="picks among " + ", ".join(kernel.name for kernel in KERNELS))
    parser.add_argument("--parts", default=",".join(PARTS), metavar="PART,...",
                        help="default: %(default)s")
    parser.add_argument("--alone", action="store_true", help="leave Oclgrind out, and print ms")
    parser.add_argument("--cpu-time", action="store_true",
                        help="count processor time, for a machine that is busy")
    parser.add_argument("--threads", type=int, default=2, help="for both tools; default: 2")
    parser.add_argument("--runs", type=int, default=3, help="launches of which the median counts")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the work-items")
    parser.add_argument("--commands", action="store_true",
                        help="only print the command of each launch, for a profiler")
    arguments = parser.parse_args(words)
    parts = arguments.parts.split(",")
    if not set(parts) <= set(PARTS):
        parser.error("the parts are " + ", ".join(PARTS))
    bench = Bench(arguments)
    if not bench.kernels:
        parser.error(f"no kernel matches '{arguments.match}'")
    if not arguments.commands:
        bench.report(parts)
        return
    for target in bench.targets:
        for kernel in bench.kernels:
            print(shlex.join(bench.cruller(target, races=parts == ["races"])
                             + bench.host(kernel, arguments.runs, os.devnull)))


if __name__ == "__main__":
    main(sys.argv[1:])
