#!/usr/bin/env python3
"""Runs a suite of test files through `cruller test`, from our binaries or the vendor's.

It passes if every failure is in exceptions.tsv, every exception is needed, and the counts are those
that --expect gives. Other arguments, such as --simd=16, go to `cruller test`.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import vendor

ROOT = Path(__file__).resolve().parents[2]
PIGLIT = next(Path("/usr/lib").glob("*/piglit"), Path("/usr/lib/piglit"))
SUITES = {
    "kernels": ROOT / "kernels",
    "hard": ROOT / "kernels/hard",
    "piglit-build": PIGLIT / "tests/cl/program/build",
    "piglit-execute": PIGLIT / "tests/cl/program/execute",
    "piglit-images": PIGLIT / "tests/cl/program/execute",
    "piglit-generated": PIGLIT / "generated_tests/cl",
}


@dataclass(frozen=True)
class KnownFailure:
    file: str
    test: str


def test_files(names: list[str]) -> list[Path]:
    """Each name is a suite, a folder or a file."""
    files = []
    for name in names:
        place = SUITES.get(name, Path(name))
        found = [place] if place.is_file() else sorted(
            path for path in place.rglob("*") if path.suffix in (".cl", ".program_test")
            and (name != "piglit-images" or path.name.startswith(("image-", "sampler"))))
        if not found:
            sys.exit(f"no tests in {place}")
        files += found
    return files


def known_failures(target: str, maker: str) -> list[KnownFailure]:
    failures = []
    for line in Path(__file__).with_name("exceptions.tsv").read_text().splitlines():
        if line and not line.startswith("#"):
            test, targets, makers, _reason = line.split("\t")
            file, _, name = test.partition(": ")
            if fnmatchcase(target, targets) and fnmatchcase(maker, makers):
                failures.append(KnownFailure(file, name or "*"))
    return failures


def maker_of(arguments: argparse.Namespace) -> str:
    if not arguments.vendor:
        return "ours"
    return "ocloc" if vendor.is_gen(arguments.target) else "rocm" if arguments.rocm else "libclc"


def run_file(arguments: argparse.Namespace, flags: list[str],
             file: Path) -> tuple[list[tuple[str, str]], str]:
    """The verdict and name of each test, and the messages."""
    if arguments.vendor:
        options = tuple(arguments.vendor_option)
        key = hashlib.sha256(file.read_bytes() + " ".join(options).encode()).hexdigest()[:8]
        binary = arguments.cache / arguments.target / f"{file.name}.{maker_of(arguments)}.{key}.bin"
        if not binary.exists():
            if messages := vendor.build(arguments.target, file, binary, arguments.rocm, options):
                return [("FAIL", "build")], messages
        flags = [*flags, "--binary", str(binary)]
    result = subprocess.run([arguments.cruller, "test", "-t", arguments.target, *flags, file],
                            capture_output=True, text=True, errors="replace", check=False)
    verdicts = re.findall(rf"^(PASS|FAIL|SKIP) \S+ {re.escape(str(file))}: (.*)$", result.stdout, re.M)
    if result.returncode not in (0, 1) or not verdicts:
        # No exception excuses a crash or an internal error.
        verdicts = [("BUG" if verdict == "FAIL" else verdict, name) for verdict, name in verdicts]
        verdicts.append(("BUG", f"exit status {result.returncode}"))
    return verdicts, result.stderr


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--cruller", type=Path, default=ROOT / "build/cruller")
    parser.add_argument("--vendor", action="store_true", help="run the vendor's binaries")
    parser.add_argument("--vendor-option", action="append", default=[], metavar="OPTION")
    parser.add_argument("--rocm", metavar="FOLDER", help="ROCm's amdgcn/bitcode, in place of libclc")
    parser.add_argument("--install-rocm", type=Path, metavar="PREFIX",
                        help="the same, from conda-forge")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/vendor", metavar="FOLDER")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--expect", metavar="PASSED,SKIPPED,EXCEPTED")
    parser.add_argument("target")
    parser.add_argument("suites", nargs="+", help=f"{', '.join(SUITES)}, or a folder or file")
    return parser.parse_known_args()


def main() -> int:
    arguments, flags = parse_arguments()
    if arguments.install_rocm:
        arguments.rocm = vendor.install_rocm_libraries(arguments.install_rocm)
    files = test_files(arguments.suites)
    known = known_failures(arguments.target, maker_of(arguments))
    unused = {row for row in known if any(fnmatchcase(file.name, row.file) for file in files)}
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda file: run_file(arguments, flags, file), files)
        for file, (verdicts, messages) in zip(files, results):
            failed = []
            for verdict, name in verdicts:
                rows = {row for row in known if verdict == "FAIL"
                        and fnmatchcase(file.name, row.file) and fnmatchcase(name, row.test)}
                unused -= rows
                counts["EXCEPTED" if rows else verdict] += 1
                if verdict in ("FAIL", "BUG") and not rows:
                    failed.append(name)
            if failed:
                print(f"FAIL {file}: {len(failed)} of {len(verdicts)}, first '{failed[0]}'")
                for line in [line for line in messages.splitlines() if "error" in line][:3]:
                    print("   ", line.replace(f"{file.parent}/", ""), flush=True)
    for row in sorted(unused, key=str):
        print(f"FAIL the exception for '{row.file}: {row.test}' is not needed")
    failures = counts["FAIL"] + counts["BUG"] + len(unused)
    actual = f"{counts['PASS']},{counts['SKIP']},{counts['EXCEPTED']}"
    if arguments.expect not in (None, actual):
        print(f"FAIL passed, skipped and excepted are {actual}, not {arguments.expect}")
        failures += 1
    print(f"{counts['PASS']} passed, {failures} failed, {counts['SKIP']} skipped, "
          f"{counts['EXCEPTED']} excepted, in {len(files)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
