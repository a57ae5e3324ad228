"""Times whole-process compiles by Cruller beside ocloc and clang, and compares peak memory.

The compilers take turns on each program, with the same options. A program counts only if all of them
compile it, and the rest are listed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean, median
from typing import Optional

import programs  # before the next, which it puts on the path
import quality
import run
import tables
import vendor

GROUPS = ["hashcat", "darktable", "piglit"]
# A command is not run again once it has taken this long in all: noise matters less to a long one.
ENOUGH_MILLISECONDS = 200
FIRST_TARGETS = ["skl", "gfx900"]
WITHOUT_PEER = ["ivb", "hsw"]  # ocloc starts at Gen8


@dataclass
class Cost:
    milliseconds: float
    mebibytes: float


@dataclass
class Comparison:
    group: str
    name: str
    ours: Cost
    one_thread: Optional[Cost] = None
    peer: Optional[Cost] = None


def measure(arguments: argparse.Namespace, command: list[str]) -> Optional[Cost]:
    """None if the command fails."""
    result = subprocess.run([arguments.cruller.with_name("bench_cost"), *command],
                            stdout=subprocess.PIPE, check=False)
    if result.returncode:
        return None
    seconds, kibibytes = map(float, result.stdout.split())
    return Cost(seconds * 1000, kibibytes / 1024)


def compare(arguments: argparse.Namespace, commands: dict[str, list[str]],
            enough: float = ENOUGH_MILLISECONDS) -> dict[str, Cost] | str:
    """The median cost of each command, or the name of one that fails."""
    samples: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(arguments.runs):
        for name, command in commands.items():
            if sum(cost.milliseconds for cost in samples[name]) < enough:
                if not (cost := measure(arguments, command)):
                    return name
                samples[name].append(cost)
    return {name: Cost(median(cost.milliseconds for cost in costs),
                       median(cost.mebibytes for cost in costs)) for name, costs in samples.items()}


def programs_of(build: Path, group: str, folder: Path) -> dict[str, vendor.Program]:
    if group == "piglit":
        return {file.name: vendor.program_of(file, folder)
                for file in run.test_files(["piglit-execute"])}
    return programs.fetch(group, build / "programs")


def measure_program(arguments: argparse.Namespace, target: str, name: str, program: vendor.Program,
                    folder: Path) -> dict[str, Cost] | str:
    ours = [str(arguments.cruller), "compile", "-t", target, *program.options, str(program.path),
            "-o", str(folder / "ours.bin")]
    if target in WITHOUT_PEER:
        return compare(arguments, {"ours": ours})
    with tempfile.TemporaryDirectory(dir=folder) as output:
        binary = Path(output, "peer.bin")
        peer = vendor.vendor_command(target, program, binary, arguments.rocm)
        costs = compare(arguments, {"ours": ours, "one_thread": [*ours, "--threads", "1"], "peer": peer})
        # The comparison of code quality then has no need to build it.
        kept = quality.vendor_binary(arguments.build, target, name, program)
        if isinstance(costs, dict) and name.startswith(tuple(quality.GROUPS)) and not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(vendor.written_binary(binary), kept)
    return costs


def measure_targets(arguments: argparse.Namespace, targets: list[str]) -> dict[str, list[Comparison]]:
    """The targets take turns too, so that a change in the machine's speed falls on all alike."""
    results: dict[str, list[Comparison]] = {target: [] for target in targets}
    with tempfile.TemporaryDirectory() as folder:
        chosen = [(group, name, program) for group in GROUPS if group in arguments.groups.split(",")
                  for name, program in programs_of(arguments.build, group, Path(folder)).items()
                  if fnmatchcase(name, arguments.match)]
        for group, name, program in chosen:
            print(f"Timing {name}", file=sys.stderr, flush=True)
            for target in targets:
                costs = measure_program(arguments, target, name, program, Path(folder))
                if isinstance(costs, str):
                    print(f"{name} is left out on {target}: the compile by {costs} fails", flush=True)
                else:
                    results[target].append(Comparison(group, name, **costs))
    return results


def mean_of(rows: list[Comparison], side: str, figure: str = "milliseconds") -> float:
    return geometric_mean(getattr(getattr(row, side), figure) for row in rows)


def speed_up(rows: list[Comparison], side: str = "ours") -> float:
    return mean_of(rows, "peer") / mean_of(rows, side)


def slowest(rows: list[Comparison], side: str = "ours") -> Comparison:
    return min(rows, key=lambda row: speed_up([row], side))


def real_programs(rows: list[Comparison]) -> list[Comparison]:
    return [row for row in rows if row.group != "piglit" and row.peer]


def print_summary(results: dict[str, list[Comparison]]) -> None:
    lines = []
    for target, rows in results.items():
        parts = {f"of {group}": [row for row in rows if row.group == group and row.peer]
                 for group in GROUPS}
        for title, part in {**parts, "of both": real_programs(rows)}.items():
            if part:
                lines.append([
                    f"`{target}`", f"{len(part)} {title}",
                    *(f"{mean_of(part, side):.1f}" for side in ("ours", "one_thread", "peer")),
                    slowest(part).name.removeprefix(f"{slowest(part).group}-"),
                    *(f"{mean_of(part, side, 'mebibytes'):.0f}" for side in ("ours", "peer"))])
    tables.show("Whole-process compiles, as geometric means.",
                ["Target", "Programs", "Cruller, ms", "On one thread", "Peer, ms", "Smallest lead",
                 "Cruller, MiB", "Peer, MiB"], lines)


def print_relatives(results: dict[str, list[Comparison]]) -> None:
    lines = []
    for target, rows in results.items():
        first = FIRST_TARGETS[not vendor.is_gen(target)]
        theirs = {row.name: row for row in results.get(first, [])}
        shared = [row for row in rows if row.name in theirs]
        if target != first and shared:
            ratio = mean_of(shared, "ours") / mean_of([theirs[row.name] for row in shared], "ours")
            lines.append([f"`{target}`", str(len(shared)), f"`{first}`", f"{ratio:.2f}x"])
    tables.show("Compile time against the first target of the family; the goal is at most 1.25x.",
                ["Target", "Programs", "Against", "Time"], lines)
