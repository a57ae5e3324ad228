#!/usr/bin/env python3
"""Gives the command input at ten times each limit, under a cap of 2 GiB on its address space.

Each must be refused with status 1 and a message that names the limit. The table gives the times.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

MEMORY_CAP = 2 << 30
OPEN = "kernel void k(global int *p) {\n  int x = *p;\n"


def doubling(first: str, step: str, last: str, count: int = 60) -> str:
    return first + "".join(step.format(index, index + 1) for index in range(count)) + last


def sparse_file(path: Path) -> str:
    with path.with_name("large.h").open("wb") as file:
        file.truncate(640 << 20)
    return '#include "large.h"\n'


# Each makes the text of the source, whose path it is given.
CASES: dict[str, tuple[Callable[[Path], str], str]] = {
    "an include of 640 MiB": (sparse_file, "bytes of source"),
    "includes that double": (lambda path: "#if __INCLUDE_LEVEL__ < 60\n" + f'#include "{path.name}"\n' * 2 +
                             "#endif\n", "bytes of source"),
    "an include loop": (lambda path: f'#include "{path.name}"\n', "nested too deeply"),
    "60 million tokens": (lambda _: OPEN + "x++;" * 15_000_000 + "}", "tokens"),
    "a macro that doubles": (lambda _: doubling("#define A0 x++;\n", "#define A{1} A{0} A{0}\n", OPEN + "A60 }"),
                             "tokens"),
    "an argument that doubles": (lambda _: doubling("#define D(x) x x\n#define A0 ;\n", "#define A{1} D(A{0})\n",
                                                    "A60"), "tokens from macros"),
    "a sum of two million terms": (lambda _: OPEN + "*p = x" + " + x" * 2_000_000 + "; }", "one statement"),
    "a million `else if`s": (lambda _: OPEN + "if (x) x++; else\n" * 1_000_000 + "; }", "nested too deeply"),
    "a million functions": (lambda _: doubling("", "int f{0}(void);\n", "", 1_000_000), "functions"),
    "a struct that doubles": (lambda _: doubling("struct s0 {};", "struct s{1} {{ struct s{0} a, b; }};\n", ""),
                              "members"),
    "inlining that doubles": (lambda _: doubling(
        "int f0(int x) { return x * x + 1; }\n",
        "__attribute__((always_inline)) int f{1}(int x) {{ barrier(1); return f{0}(f{0}(x)); }}\n",
        OPEN + "*p = f60(x); }"), "instructions"),
    "a private array of 1 GiB": (lambda _: OPEN + "char a[1 << 30]; a[x] = 1; *p = a[p[1]]; }", "private memory"),
    "a local array of 640 KiB": (lambda _: OPEN + "local char a[640 << 10]; a[x] = 1; *p = a[p[1]]; }",
                                 "local memory"),
}


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def refuse(cruller: Path, target: str, name: str) -> float:
    """Returns the seconds that it took."""
    make, expected = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "k.cl")
        path.write_text(make(path))
        start = time.perf_counter()
        result = subprocess.run([cruller, "compile", "-t", target, "-w", path, "-o", f"{folder}/k.bin"],
                                capture_output=True, text=True, preexec_fn=cap_memory, check=False)
        seconds = time.perf_counter() - start
    if result.returncode != 1 or expected not in result.stderr:
        sys.exit(f"{name}: status {result.returncode}, and not '{expected}':\n{result.stderr[-600:]}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=Path(__file__).resolve().parents[1] / "build/cruller")
    parser.add_argument("-t", "--target", default="gfx900")
    parser.add_argument("names", nargs="*", help="parts of the cases' names")
    arguments = parser.parse_args()
    print("| Input | Refused in, s |\n|---|---|")
    for name in CASES:
        if not arguments.names or any(part in name for part in arguments.names):
            print(f"| {name} | {refuse(arguments.cruller, arguments.target, name):.2f} |", flush=True)


if __name__ == "__main__":
    main()
