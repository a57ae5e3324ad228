#!/usr/bin/env python3
"""Requires `cruller check` to be silent on the vendor's binary of each real program.

The binaries are kept in the build folder's vendor/, where the benchmarks find them too.
"""

import argparse
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))

import programs  # noqa: E402
import quality  # noqa: E402
import vendor  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--expect", type=int, required=True, metavar="COUNT")
    parser.add_argument("target")
    arguments = parser.parse_args()
    build, target = arguments.build, arguments.target
    rocm = None if vendor.is_gen(target) else vendor.install_rocm_libraries(build / "rocm")
    binaries = []
    for name, program in programs.fetch("", build / "programs").items():
        binary = quality.vendor_binary(build, target, name, program)
        if not binary.exists():
            if messages := vendor.build(target, program.path, binary, rocm, tuple(program.options)):
                sys.exit(messages)
        binaries.append(binary)
    result = subprocess.run([build / "cruller", "check", *binaries], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, check=False)
    print(f"{result.stdout}{len(binaries)} binaries checked")
    return 1 if result.returncode or result.stdout or len(binaries) != arguments.expect else 0


if __name__ == "__main__":
    sys.exit(main())
