#!/usr/bin/env python3
"""Runs the kernels of utests/faults, and compares the reports with the comments on their lines."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "faults"
RUNS = [("always.cl", []), ("always.cl", ["--force-spill"]), ("always.cl", ["--check", "bounds"]),
        ("bounds.cl", ["--check", "bounds"]), ("races.cl", ["--check", "races"]),
        ("races.cl", ["--check", "bounds,races"]), ("uninit.cl", ["--check", "uninit"]),
        ("uninit.cl", ["--check", "all"]), ("correct.cl", []), ("correct.cl", ["--check", "all"]),
        ("correct.cl", ["--check", "all", "--seed", "5"])]
LEAST_FAULTY_KERNELS = 70
KERNEL = re.compile(r"^(?:.*work_group_size\((\d+).*)?KERNEL\((\w+)\)", re.M)


def launches(path):
    text = f"[config]\nprogram_source_file: {path}\nbuild_options: -cl-std=CL3.0 -w\n"
    for size, name in KERNEL.findall(path.read_text()):
        text += f"""[test]
name: {name}
kernel_name: {name}
global_size: 256 0 0
local_size: {size or 128} 0 0
arg_in: 0 buffer int[256] repeat 0
arg_in: 1 buffer int[256] {" ".join(map(str, range(256)))}
arg_in: 2 buffer int[256] repeat 1
arg_in: 3 buffer int[128] NULL
"""
    return text


def differences(path, log):
    wanted = {(number, kind): text
              for number, line in enumerate(path.read_text().splitlines(), 1)
              for kind, text in re.findall(r"// (error|note): (.*?)(?= // |$)", line)}
    missing = set(wanted)
    for line in log.splitlines():
        found = re.match(rf".*{path.name}:(\d+):\d+: (error|note): ", line)
        place = (int(found[1]), found[2]) if found else None
        if place in wanted and wanted[place] in line:
            missing.discard(place)
        elif place or "error: " in line.split("|")[0]:
            yield f"unexpected: {line}"
    for number, kind in sorted(missing):
        yield f"missing: {path.name}:{number}: {kind}: {wanted[number, kind]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", default="build/cruller")
    parser.add_argument("targets", nargs="*", help="default: all")
    arguments = parser.parse_args()
    listed = subprocess.check_output([arguments.cruller, "targets"], text=True).splitlines()
    problems = 0
    for target in arguments.targets or [line.split()[0] for line in listed]:
        faulty = set()
        for name, options in RUNS:
            with tempfile.TemporaryDirectory() as folder:
                test = Path(folder, "faults.program_test")
                test.write_text(launches(FOLDER / name))
                run = subprocess.run([arguments.cruller, "test", "-t", target, *options,
                                      "--instruction-limit", "1000000", test],
                                     capture_output=True, text=True, check=False)
            count = len(KERNEL.findall((FOLDER / name).read_text()))
            failing = 0 if name == "correct.cl" else count
            found = list(differences(FOLDER / name, run.stderr))
            if f"{count - failing} passed, {failing} failed, 0 skipped" not in run.stdout:
                found.append(f"{failing} of {count} should fail: {run.stdout.splitlines()[-1:]}")
            for problem in found:
                print(f"{target} {name} {' '.join(options)}: {problem}")
            problems += len(found)
            faulty |= {(name, index) for index in range(failing)}
        print(f"{target}: {len(faulty)} faulty kernels")
        problems += len(faulty) < LEAST_FAULTY_KERNELS
    return problems != 0


if __name__ == "__main__":
    sys.exit(main())
