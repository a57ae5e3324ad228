#!/usr/bin/env python3
"""Measures Cruller beside ocloc and clang, and prints the tables of docs/performance.md."""

import argparse
import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from statistics import mean

import chart
import compile_time
import driver_time
import programs  # before the last, which it puts on the path
import quality
import scaling
import simulator_time
import tables
import vendor

PARTS = ["compile", "quality", "driver", "scaling", "simulator"]
Times = dict[str, list[compile_time.Comparison]]
Kernels = dict[str, list[quality.Kernel]]


def speed_goal(target: str) -> int:
    return 8 if vendor.is_gen(target) else 5


def time_goals(target: str, rows: list[compile_time.Comparison]) -> dict[str, tuple[str, bool]]:
    """For each line of the headline table, the target's figure and whether that meets the goal."""
    speed, alone = (compile_time.speed_up(rows, side) for side in ("ours", "one_thread"))
    worst = compile_time.speed_up([compile_time.slowest(rows)])
    memory = (compile_time.mean_of(rows, "ours", "mebibytes") /
              compile_time.mean_of(rows, "peer", "mebibytes"))
    return {"Compiles faster by|8x on Gen, 5x on AMDGPU": (f"{speed:.1f}x", speed >= speed_goal(target)),
            "The same on one thread|": (f"{alone:.1f}x", True),
            "The worst program|2x": (f"{worst:.1f}x", worst >= 2),
            "Peak memory|at most 0.5x": (f"{memory:.2f}x", memory <= 0.5)}


def quality_goals(target: str, kernels: list[quality.Kernel]) -> dict[str, tuple[str, bool]]:
    cycles, estimate = (quality.mean_ratio(kernels, figure) for figure in ("cycles", "estimate"))
    worst = max(map(quality.worst_ratio, (kernel for kernel in kernels if kernel.has_run)))
    spills = len(quality.lone_spills(kernels))
    ours, theirs = map(mean, quality.both(kernels, "occupancy"))
    return {"Issue cycles|at most 1.0x": (f"{cycles:.3f}x", cycles <= 1),
            "Latency-aware estimate|at most 1.0x": (f"{estimate:.3f}x", estimate <= 1),
            "The worst kernel, by either|at most 1.5x": (f"{worst:.2f}x", worst <= 1.5),
            "Kernels that spill where the vendor's do not|none": (str(spills), spills == 0),
            "Mean occupancy|at least 1.0x on AMDGPU":
                ("", True) if vendor.is_gen(target) else (f"{ours / theirs:.2f}x", ours >= theirs)}


def print_headline(targets: list[str], times: Times, kernels: Kernels) -> None:
    lines: dict[str, dict[str, str]] = {}
    for target in targets:
        goals = time_goals(target, times[target]) if times.get(target) else {}
        if any(kernel.has_run for kernel in kernels.get(target, [])):
            goals |= quality_goals(target, kernels[target])
        for line, (figure, is_met) in goals.items():
            lines.setdefault(line, {})[target] = figure if is_met else f"**{figure}**"
    tables.show("Against ocloc on Gen and clang on AMDGPU. A figure in bold misses its goal.",
                ["", "Goal", *(f"`{target}`" for target in targets)],
                [[*line.split("|"), *(figures.get(target, "") for target in targets)]
                 for line, figures in lines.items()])


def draw_chart(targets: list[str], times: Times, kernels: Kernels) -> str:
    return chart.draw(targets, [
        chart.Panel("Compile speed", "longer is better",
                    [compile_time.speed_up(times[target]) for target in targets],
                    [speed_goal(target) for target in targets], digits=1),
        *(chart.Panel(title, "shorter is better",
                      [quality.mean_ratio(kernels[target], figure) for target in targets],
                      [1] * len(targets), digits=2)
          for title, figure in (("Issue cycles", "cycles"), ("Latency-aware estimate", "estimate")))],
        "Geometric means against ocloc or clang. A black line is a goal. Cycles are modelled, not measured.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default=",".join(PARTS), help="default: %(default)s")
    quality.add_arguments(parser)
    parser.add_argument("--runs", type=int, default=3, help="the most times that a compile is run")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write each figure here")
    parser.add_argument("--chart", type=Path, metavar="OUT", help="default: performance.svg in the build")
    parser.set_defaults(targets=f"{parser.get_default('targets')},{','.join(compile_time.WITHOUT_PEER)}")
    arguments = parser.parse_args()
    parts = arguments.parts.split(",")
    if not set(parts) <= set(PARTS):
        parser.error("the parts are " + ", ".join(PARTS))
    arguments.cruller = arguments.build / "cruller"
    quality.find_rocm(arguments)
    start = time.monotonic()
    every = arguments.targets.split(",")
    targets = [target for target in every if target not in compile_time.WITHOUT_PEER]
    all_times = compile_time.measure_targets(arguments, every) if "compile" in parts else {}
    kernels = {target: quality.measure_target(arguments, target) for target in targets
               if "quality" in parts}
    times = {target: compile_time.real_programs(rows) for target, rows in all_times.items()}
    for target, measured in kernels.items():
        quality.print_details(target, measured, arguments.worst)
    print_headline(targets, times, kernels)
    compile_time.print_summary(all_times)
    compile_time.print_relatives(all_times)
    quality.print_summary(kernels)
    if arguments.json:
        arguments.json.write_text(json.dumps({"compile": all_times, "quality": kernels}, default=asdict))
    if targets and all(times.get(target) and any(kernel.has_run for kernel in kernels.get(target, []))
                       for target in targets):
        (arguments.chart or arguments.build / "performance.svg").write_text(
            draw_chart(targets, times, kernels))
    for part, module in (("driver", driver_time), ("scaling", scaling), ("simulator", simulator_time)):
        if part in parts:
            module.report(arguments)
    print(f"\nThis took {time.monotonic() - start:.0f} seconds.")
    return int(not all(all_times.values()) or quality.has_failed(kernels))


if __name__ == "__main__":
    sys.exit(main())
