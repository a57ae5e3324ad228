#!/usr/bin/env python3
"""The real programs of programs.tsv: fetches them from Debian, or checks that they compile."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "utests/suites"))

from vendor import Program, install_rocm_libraries  # noqa: E402

DEFAULT_FOLDER = ROOT / "build/programs"


def unpack(package: str, root: Path) -> None:
    root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent) as name:
        print(f"Downloading {package} into {root}", flush=True)
        download = subprocess.run(["apt-get", "download", "-qq", package], cwd=name,
                                  capture_output=True, text=True, check=False)
        if download.returncode != 0:
            sys.exit(download.stderr)
        subprocess.run(["dpkg", "-x", *Path(name).glob("*.deb"), f"{name}/root"], check=True)
        Path(name, "root").rename(root)


def fetch(prefix: str, folder: Path = DEFAULT_FOLDER) -> dict[str, Program]:
    """The programs whose names start with `prefix`, by name."""
    programs = {}
    for line in Path(__file__).with_name("programs.tsv").read_text().splitlines():
        name, package, path, options = line.split("\t")
        if name.startswith(prefix):
            root = folder.resolve() / package
            if not root.exists():
                unpack(package, root)
            words = [word.replace("@ROOT@", str(root)) for word in options.split()]
            programs[name] = Program(root / path, words)
    if not programs:
        sys.exit(f"no program's name starts with '{prefix}'")
    return programs


def fetch_rocm(build: Path) -> str:
    return install_rocm_libraries(build / "rocm")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False,
                                     epilog="Other arguments go to `cruller compile`.")
    parser.add_argument("action", choices=["fetch", "compile"])
    parser.add_argument("prefix", help="the start of the programs' names, such as hashcat")
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--cruller", type=Path, default=ROOT / "build/cruller")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to save the binaries")
    parser.add_argument("--expect", type=int, metavar="COUNT")
    arguments, flags = parser.parse_known_args()
    programs = fetch(arguments.prefix, arguments.folder)
    if arguments.action == "fetch":
        return 0
    passed = 0
    for name, program in programs.items():
        output = Path("/dev/null")
        if arguments.keep:
            arguments.keep.mkdir(parents=True, exist_ok=True)
            output = arguments.keep / f"{name}.bin"
        status = subprocess.run([arguments.cruller, "compile", *flags, *program.options,
                                 program.path, "-o", output], check=False).returncode
        print("FAIL" if status else "PASS", name, flush=True)
        passed += status == 0
    print(f"{passed} passed, {len(programs) - passed} failed")
    return 0 if passed == len(programs) and arguments.expect in (None, passed) else 1


if __name__ == "__main__":
    sys.exit(main())
