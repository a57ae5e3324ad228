#!/usr/bin/env python3
"""Gives the command input at ten times each limit, under a cap of 2 GiB on its address space.

Each must be refused with status 1 or 2 and a message that names the limit. The table gives the times.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

import scaling

MEMORY_CAP = 2 << 30
OPEN = "kernel void k(global int *p) {\n  int x = *p;\n"
# Their sizes add up to 16 in 32 bits.
WRAPPING = "char a[(1L << 31) - 16], b[(1L << 31) - 16], c[48]; b[x] = c[x] = 2"
LINES = 100_000


def doubling(first: str, step: str, last: str, count: int = 60) -> str:
    return first + "".join(step.format(index, index + 1) for index in range(count)) + last


def sparse_file(path: Path) -> str:
    with path.with_name("large.h").open("wb") as file:
        file.truncate(640 << 20)
    return '#include "large.h"\n'


def array(declaration: str) -> Callable[[Path], str]:
    return lambda _: f"{OPEN}{declaration}; a[x] = 1; *p = a[p[1]]; }}"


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
    "a macro of 60 million tokens": (lambda _: "#define A " + ";" * 60_000_000, "tokens in directives"),
    "ten million operators in `#if`": (lambda _: "#if " + "!" * 10_000_000 + "0\n#endif\n", "nested too deeply"),
    "a sum of two million terms": (lambda _: OPEN + "*p = x" + " + x" * 2_000_000 + "; }", "one statement"),
    "a million `else if`s": (lambda _: OPEN + "if (x) x++; else\n" * 1_000_000 + "; }", "nested too deeply"),
    "a million functions": (lambda _: doubling("", "int f{0}(void);\n", "", 1_000_000), "functions"),
    "a struct that doubles": (lambda _: doubling("struct s0 {};", "struct s{1} {{ struct s{0} a, b; }};\n", ""),
                              "members"),
    "inlining that doubles": (lambda _: doubling(
        "int f0(int x) { return x * x + 1; }\n",
        "__attribute__((always_inline)) int f{1}(int x) {{ barrier(1); return f{0}(f{0}(x)); }}\n",
        OPEN + "*p = f60(x); }"), "instructions"),
    "a private array of 1 GiB": (array("char a[1 << 30]"), "private memory"),
    "a private array of 4 GiB and a byte": (array("char a[(1L << 32) + 1]"), "a variable of"),
    "a string in an array of 20 GiB": (array('char a[20L << 30] = "x"'), "a variable of"),
    "private arrays of 4 GiB together": (array(f"volatile {WRAPPING}"), "private memory"),
    "a local array of 640 KiB": (array("local char a[640 << 10]"), "local memory"),
    "local arrays of 4 GiB together": (array(f"local volatile {WRAPPING}"), "local memory"),
}
# Each has the arguments of `cruller run` for this kernel.
LAUNCHED = "kernel void k(global int *p, local int *q) { *q = *p; }"
LAUNCHES: dict[str, tuple[str, str]] = {
    "a global size of 43 billion": ("--global 42949672950 zeros:1 1", "--global takes"),
    "687 billion work-items": ("--global 2621440,262144 zeros:1 1", "work-items, not"),
    "a work-group of 10,240": ("--global 10240 --local 10240 zeros:1 1", "a work-group has"),
    "a local argument of 640 KiB": ("--global 1 zeros:1 163840", "local memory"),
    "a buffer of 40 GiB": ("--global 1 zeros:10737418240 1", "more than 4 GiB"),
}


def call(index: int) -> str:
    function = ["sin", "exp", "log", "sqrt", "fabs", "floor", "rsqrt", "tanh"][index % 8]
    return [f"  x = {function}(x) + y;\n", f"  y = clamp(mad(x, y, {index}.0f), -4.0f, 4.0f);\n",
            f"  a = rotate(a, b) + min(c, {index}u) + convert_uint_sat(x);\n"][index % 3]


def repeated(part: Callable[[int], str]) -> str:
    return "".join(map(part, range(LINES // part(0).count("\n"))))


def live_across_branches(count: int) -> str:
    return scaling.kernel(
        "".join(f"  uint v{index} = p[id * {index + 2}];\n" for index in range(count)) +
        repeated(lambda index: f"  if (v{index % count} & {1 << index % 29}) {{\n"
                               f"    p[id + {index}] = v{(index * 7 + 3) % count};\n"
                               f"    v{(index + 1) % count} += n;\n  }}\n") +
        "".join(f"  a = a * 3 + v{index};\n" for index in range(count)))


LONG_KERNELS: dict[str, Callable[[], str]] = {
    "straight-line code": lambda: scaling.straight(LINES),
    "branches": lambda: scaling.kernel(repeated(scaling.branch)),
    "calls to built-ins": lambda: scaling.kernel(f"  float x = a, y = n;\n{repeated(call)}  b = x + y;\n"),
    "loads and stores": lambda: scaling.kernel(repeated(
        lambda index: f"  p[id + {index}] = p[b + {index}] + p[(a ^ {index}) & 1023];\n")),
    "1,000 live values in a loop": lambda: scaling.live_values(1000, LINES // 1000),
    "1,000 live values across branches": lambda: live_across_branches(1000),
}


def compile_long(cruller: Path, target: str, name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "k.cl")
        path.write_text(LONG_KERNELS[name]())
        child = os.posix_spawn(cruller, [cruller, "compile", "-t", target, path, "-o", f"{folder}/k.bin"], os.environ)
        _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"{name}: it does not compile")
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss >> 10}"


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def refuse(cruller: Path, target: str, name: str) -> str:
    """Returns the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "k.cl")
        if name in CASES:
            make, expected = CASES[name]
            path.write_text(make(path))
            words = ["compile", path, "-o", f"{folder}/k.bin"]
        else:
            launch, expected = LAUNCHES[name]
            path.write_text(LAUNCHED)
            words = ["run", path, *launch.split()]
        start = time.perf_counter()
        result = subprocess.run([cruller, *words, "-t", target, "-w"], capture_output=True, text=True,
                                preexec_fn=cap_memory, check=False)
        seconds = time.perf_counter() - start
    if result.returncode not in (1, 2) or expected not in result.stderr:
        sys.exit(f"{name}: status {result.returncode}, and not '{expected}':\n{result.stderr[-600:]}")
    return f"{seconds:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=Path(__file__).resolve().parents[1] / "build/cruller")
    parser.add_argument("-t", "--target", default="gfx900")
    parser.add_argument("--long", action="store_true", help=f"time kernels of {LINES:,} lines instead")
    parser.add_argument("names", nargs="*", help="parts of the cases' names")
    arguments = parser.parse_args()
    print("| Kernel | Processor time, s | MiB |\n|---|---|---|" if arguments.long else
          "| Input | Refused in, s |\n|---|---|")
    names, measure = (LONG_KERNELS, compile_long) if arguments.long else (CASES | LAUNCHES, refuse)
    for name in names:
        if not arguments.names or any(part in name for part in arguments.names):
            print(f"| {name} | {measure(arguments.cruller, arguments.target, name)} |", flush=True)


if __name__ == "__main__":
    main()
