#!/usr/bin/env python3
"""Compiles generated programs of two sizes, one ten times the other, and compares the costs.

The cost of an empty kernel is taken off both, since start-up would hide any growth.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Callable

import compile_time
import programs
import tables

HEAD = "(global uint *p, uint n) {\n  uint id = get_global_id(0), a = p[id], b = id, c = n;\n"
TAIL = "  p[id] = a ^ b ^ c;\n}\n"
TOTAL_USES = 8192


def kernel(body: str, name: str = "k") -> str:
    return f"kernel void {name}{HEAD}{body}{TAIL}"


def straight(size: int) -> str:
    return kernel("".join(f"  a = a * b + {index}; b ^= a >> {index % 13 + 1}; c += p[id + {index}] & b;\n"
                          for index in range(size)))


def branch(index: int) -> str:
    return (f"  if ((a ^ c) & {1 << index % 29}) {{ a += p[b & 1023]; p[id + {index}] = c; }}\n"
            f"  else if (n > {index}) {{ b = b * a + {index}; }}\n  c += b;\n")


def nest(index: int) -> str:
    return (f"  for (uint i = 0; i < n; i++) {{\n    for (uint j = i; j < (b & 15); j++) {{\n"
            f"      a = a * {2 * index + 3} + p[i * n + j];\n    }}\n    c ^= a;\n  }}\n  b += c;\n")


def live_values(count: int, rounds: int = 8) -> str:
    """Every value is live around a loop, so no order of the instructions needs fewer registers."""
    return kernel(
        "".join(f"  uint v{index} = p[id * {index + 2}];\n" for index in range(count)) +
        "  for (uint i = 0; i < n; i++) {\n" +
        "".join(f"    v{index % count} += v{(index + 1) % count} * v{(index * 7 + 3) % count};\n"
                for index in range(count * rounds)) +
        "  }\n" + "".join(f"  a = a * 3 + v{index};\n" for index in range(count)))


# Each shape, with its smaller size.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "straight-line code": (straight, 1000),
    "branches": (lambda size: kernel("".join(map(branch, range(size)))), 400),
    "loop nests": (lambda size: kernel("".join(map(nest, range(size)))), 150),
    "live values": (live_values, 150),
    "kernels": (lambda size: "".join(kernel(branch(index) + nest(index), f"k{index}")
                                     for index in range(size)), 100),
}
# Spilling starts among these on every target.
PRESSURES = [16, 24, 32, 48, 64, 96, 128, 192, 256, 384]


def costs(arguments: argparse.Namespace, target: str, sources: list[str]) -> list[compile_time.Cost]:
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for index, source in enumerate([kernel(""), *sources]):
            path = Path(folder, f"{index}.cl")
            path.write_text(source)
            commands[path.name] = [str(arguments.cruller), "compile", "-t", target, "--threads", "1",
                                   str(path), "-o", f"{folder}/out.bin"]
        found = compile_time.compare(arguments, commands, enough=2000)
    if isinstance(found, str):
        sys.exit(f"a generated program does not compile for {target}")
    empty, *rest = found.values()
    return [compile_time.Cost(cost.milliseconds - empty.milliseconds, cost.mebibytes - empty.mebibytes)
            for cost in rest]


def growth(arguments: argparse.Namespace, target: str, shape: str) -> str:
    make, size = SHAPES[shape]
    small, large = costs(arguments, target, [make(size), make(10 * size)])
    return f"{large.milliseconds / small.milliseconds:.1f} / {large.mebibytes / small.mebibytes:.1f}"


def steepest_step(arguments: argparse.Namespace, target: str) -> str:
    """The code's length stays the same while more values are live."""
    times = [cost.milliseconds for cost in costs(
        arguments, target, [live_values(count, TOTAL_USES // count) for count in PRESSURES])]
    return f"{max(after / before for before, after in zip(times, times[1:])):.2f}"


def report(arguments: argparse.Namespace) -> None:
    targets = arguments.targets.split(",")
    rows = [[f"{shape}, from {size}", *(growth(arguments, target, shape) for target in targets)]
            for shape, (_, size) in SHAPES.items()]
    rows.append([f"steepest step in time from {PRESSURES[0]} to {PRESSURES[-1]} live values",
                 *(steepest_step(arguments, target) for target in targets)])
    tables.show("Growth in time / memory for ten times the input; the goal is at most 15.",
                ["Input", *(f"`{target}`" for target in targets)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=programs.ROOT / "build/cruller")
    parser.add_argument("-t", "--targets", default="skl,gfx900")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only save the programs there")
    arguments = parser.parse_args()
    if not arguments.write:
        report(arguments)
        return
    arguments.write.mkdir(parents=True, exist_ok=True)
    for shape, (make, size) in SHAPES.items():
        for times in (1, 10):
            (arguments.write / f"{shape.split()[0]}-{times}.cl").write_text(make(size * times))


if __name__ == "__main__":
    main()
