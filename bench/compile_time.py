#!/usr/bin/env python3
"""Times whole-process compiles by Cruller beside ocloc and clang, and compares peak memory.

The two compilers take turns on each program, with the same options; each figure is the median of
the runs. A program counts only if both compile it, and the rest are listed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean, median
from typing import Optional

import driver_time
import programs  # before the next two, which it puts on the path
import run
import vendor

ROCM_PACKAGE = "rocm-device-libs=6.4.3"
SUMMARIES = [["piglit"], ["hashcat"], ["darktable"], ["piglit", "hashcat"], ["hashcat", "darktable"]]


@dataclass
class Cost:
    milliseconds: float
    mebibytes: float


@dataclass
class Comparison:
    group: str
    name: str
    ours: Cost
    peer: Cost

    @property
    def speed_up(self) -> float:
        return self.peer.milliseconds / self.ours.milliseconds


def measure(command: list[str]) -> Optional[Cost]:
    """None if the command fails."""
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    process = os.posix_spawnp(command[0], command, os.environ, file_actions=silence)
    _, status, usage = os.wait4(process, 0)
    return None if status else Cost((time.perf_counter() - start) * 1000, usage.ru_maxrss / 1024)


def compare(commands: dict[str, list[str]], runs: int) -> list[Cost] | str:
    """The cost of each command, or the name of one that fails."""
    samples: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            if not (cost := measure(command)):
                return name
            samples[name].append(cost)
    return [Cost(median(cost.milliseconds for cost in costs), median(cost.mebibytes for cost in costs))
            for costs in samples.values()]


def programs_of(group: str, folder: Path) -> dict[str, vendor.Program]:
    if group == "piglit":
        return {file.name: vendor.program_of(file, folder)
                for file in run.test_files(["piglit-execute"])}
    return programs.fetch(group)


def print_summary(title: str, rows: list[Comparison]) -> None:
    means = [geometric_mean(getattr(getattr(row, side), figure) for row in rows)
             for figure in ("milliseconds", "mebibytes") for side in ("ours", "peer")]
    worst = min(rows, key=lambda row: row.speed_up)
    print(f"| {title} | {len(rows)} | {means[0]:.1f} | {means[1]:.1f} | {means[1] / means[0]:.1f}x "
          f"| {worst.speed_up:.1f}x ({worst.name}) | {means[2]:.0f} | {means[3]:.0f} |")


def measure_target(arguments: argparse.Namespace, target: str, folder: Path) -> list[Comparison]:
    peer = "ocloc" if vendor.is_gen(target) else "clang"
    threads = ["--threads", arguments.threads] if arguments.threads else []
    output = folder / "output.bin"
    rows = []
    for group in arguments.groups.split(","):
        for name, program in programs_of(group, folder).items():
            if not fnmatchcase(name, arguments.match):
                continue
            costs = compare({
                "Cruller": [str(arguments.cruller), "compile", "-t", target, *threads,
                            *program.options, str(program.path), "-o", str(output)],
                peer: vendor.vendor_command(target, program, output, arguments.rocm),
            }, arguments.runs)
            if isinstance(costs, str):
                print(f"{target:7} {name:52} left out: {costs} does not compile it", flush=True)
                continue
            rows.append(row := Comparison(group, name, *costs))
            print(f"{target:7} {name:52} {row.ours.milliseconds:7.1f} ms, {peer} "
                  f"{row.peer.milliseconds:7.1f} ms: {row.speed_up:5.1f}x", flush=True)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=programs.ROOT / "build/cruller")
    parser.add_argument("--targets", default="skl,gfx900")
    parser.add_argument("--groups", default="piglit,hashcat,darktable")
    parser.add_argument("--match", default="*", metavar="PATTERN", help="only these programs")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", metavar="N", help="for Cruller (default: one per processor)")
    parser.add_argument("--rocm", metavar="FOLDER", help="ROCm's amdgcn/bitcode (default: fetch it)")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write each figure here")
    parser.add_argument("--no-driver", action="store_true", help="leave out clBuildProgram")
    arguments = parser.parse_args()
    if not arguments.rocm and not all(map(vendor.is_gen, arguments.targets.split(","))):
        arguments.rocm = programs.fetch_rocm(programs.ROOT / "build")
    with tempfile.TemporaryDirectory() as folder:
        results = {target: measure_target(arguments, target, Path(folder))
                   for target in arguments.targets.split(",")}
    print("\nGeometric means; the peer is ocloc on Gen, and clang -O3 with ROCm's libraries on AMDGPU."
          "\n\n| Programs | Count | Cruller, ms | Peer, ms | Faster by | At worst "
          "| Cruller, MiB | Peer, MiB |\n" + "|---" * 8 + "|")
    for target, rows in results.items():
        for groups in SUMMARIES:
            chosen = [row for row in rows if row.group in groups]
            if {row.group for row in chosen} == set(groups):
                print_summary(f"{target}, {' and '.join(groups)}", chosen)
    if not arguments.no_driver:
        driver_time.report(arguments)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict, indent=1))
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
