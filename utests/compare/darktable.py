#!/usr/bin/env python3
"""Runs every darktable kernel from our binary and the vendor's on the simulator, and on PoCL.

It passes if ours agrees with both wherever they agree with each other, and every kernel that does
not count has its reason in darktable_uncounted.tsv. Other arguments go to `cruller compile`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path += [str(ROOT / "bench"), str(ROOT / "utests/suites")]

import programs  # noqa: E402
import vendor  # noqa: E402

LEAST_COUNTED = 230


def compare(arguments: argparse.Namespace, flags: list[str], name: str,
            program: vendor.Program) -> list[list[str]]:
    """The name, verdict and remark of each kernel."""
    # libclc has no image functions, so without ROCm's libraries the reference is Intel's code.
    reference = arguments.target if vendor.is_gen(arguments.target) or arguments.rocm else "skl"
    theirs = arguments.cache / reference / f"{name}.bin"
    if not theirs.exists():
        if messages := vendor.build(reference, program.path, theirs, arguments.rocm,
                                    tuple(program.options)):
            return [[name, "FAIL", messages]]
    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "ours.bin")
        for command in (
                [arguments.cruller, "compile", "-t", arguments.target, "-cl-kernel-arg-info", *flags,
                 *program.options, program.path, "-o", ours],
                [arguments.tool, HERE / "darktable_arguments.tsv", program.path,
                 " ".join(program.options), theirs, ours]):
            result = subprocess.run(command, capture_output=True, text=True, check=False,
                                    env={**os.environ, "POCL_CACHE_DIR": str(arguments.cache / "pocl")})
            rows = [line.split("\t") for line in result.stdout.splitlines()]
            if result.returncode != 0:
                return [*rows, [name, "FAIL", f"status {result.returncode}: {result.stderr.strip()}"]]
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--cruller", type=Path, default=ROOT / "build/cruller")
    parser.add_argument("--tool", type=Path, default=ROOT / "build/utests/compare/compare_kernels")
    parser.add_argument("--rocm", metavar="FOLDER", help="ROCm's amdgcn/bitcode")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/vendor", metavar="FOLDER")
    parser.add_argument("--folder", type=Path, default=programs.DEFAULT_FOLDER)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", default="", metavar="PREFIX", help="of the programs' names")
    parser.add_argument("target")
    arguments, flags = parser.parse_known_args()
    lines = (HERE / "darktable_uncounted.tsv").read_text().splitlines()
    excused = {line.split("\t")[0] for line in lines if not line.startswith("#")}
    sources = programs.fetch(f"darktable-{arguments.only}", arguments.folder)
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda item: compare(arguments, flags, *item), sources.items())
        for name, rows in zip(sources, results):
            for kernel, verdict, remark in rows:
                if verdict == "FAIL" or (verdict == "UNCOUNTED" and kernel not in excused):
                    print(f"{verdict} {name} {kernel}: {remark}", flush=True)
                    verdict = "FAIL"
                counts[verdict] += 1
    print(f"{counts['PASS']} agree, {counts['FAIL']} failed, {counts['UNCOUNTED']} do not count")
    return 1 if counts["FAIL"] or (not arguments.only and counts["PASS"] < LEAST_COUNTED) else 0


if __name__ == "__main__":
    sys.exit(main())
