#!/usr/bin/env python3
"""Disassembles and reassembles each binary in some folders with Intel's or LLVM's tools.

The bytes must come back the same, with no warning but of kinds that ocloc's own code also gets.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from itertools import groupby, islice
from pathlib import Path

import gen4_tools
import vendor

IGA_PLATFORMS = {"hsw": "7p5", "skl": "9", "glk": "9", "tgllp": "12p1"}
BATCH_SIZE = 40
BEFORE_INTEL_RUNTIME = {"ivb", "hsw"}
ALLOWED_WARNING = re.compile(r"math\.(invm|rsqtm)|\bshr\b")


class Mismatch(Exception):
    pass


def tool(*command: str | Path) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        raise Mismatch(f"{command[0]} fails:\n{(result.stderr + result.stdout)[:600]}")
    return result


def code_sections(*binaries: Path) -> list[bytes]:
    listing = json.loads(tool("llvm-readobj-22", "--elf-output-style=JSON", "-S", *binaries).stdout)
    return [contents[section["Offset"]:section["Offset"] + section["Size"]]
            for file, contents in zip(listing, map(Path.read_bytes, binaries), strict=True)
            for section in (entry["Section"] for entry in file["Sections"])
            if section["Name"]["Name"].startswith(".text")]


def without_padding(code: bytes) -> bytes:
    """Gen code up to the end of its last instruction. Bit 29 marks one of 8 bytes, not 16."""
    end = 0
    last = len(code.rstrip(b"\0"))
    while end < last:
        end += 8 if code[end + 3] & 0x20 else 16
    return code[:end]


def through_iga(target: str, binaries: list[Path], folder: Path) -> tuple[bytes, bytes]:
    # Jumps are relative, so one run can take all the kernels.
    code = b"".join(without_padding(section) for section in code_sections(*binaries))
    if not code:
        return code, code
    platform = f"-p={IGA_PLATFORMS[target]}"
    (folder / "code").write_bytes(code)
    tool("iga64", "-d", platform, folder / "code", "-o", folder / "text")
    result = tool("iga64", "-a", platform, "-Wall", folder / "text", "-o", folder / "again")
    for warning in re.split(r"^(?=line \d|byte offset)", result.stdout + result.stderr, flags=re.M):
        if warning.strip() and not ALLOWED_WARNING.search(warning):
            raise Mismatch(f"iga64 says: {warning}")
    return code, (folder / "again").read_bytes()


def through_gen4_tools(_: str, binaries: list[Path], folder: Path) -> tuple[bytes, bytes]:
    code = b"".join(without_padding(section) for section in code_sections(*binaries))
    try:
        return gen4_tools.round_trip(code, folder) if code else (code, code)
    except ValueError as error:
        raise Mismatch(error) from error


def wave_option(binary: Path) -> tuple[str, ...]:
    # In the metadata, a small number is the byte after its key.
    sizes = {size[0] for size in re.findall(rb"\.wavefront_size(.)", binary.read_bytes())}
    return tuple(f"--mattr=+wavefrontsize{size}" for size in sizes if len(sizes) == 1)


def through_llvm(target: str, binaries: list[Path], folder: Path) -> tuple[bytes, bytes]:
    wave = wave_option(binaries[0])
    listing = tool("llvm-objdump-22", "-d", "-z", *wave, *binaries).stdout
    lines = [line.split("//")[0] for line in listing.splitlines() if line.startswith("\t")]
    if unknown := [line for line in lines if line.lstrip().startswith(".")]:
        raise Mismatch(f"llvm-objdump cannot decode {unknown[0].strip()}")
    (folder / "text").write_text("\n".join(lines) + "\n")
    processor = target.partition(":")[0]
    result = tool("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj",
                  *wave, folder / "text", "-o", folder / "again")
    if result.stderr:
        raise Mismatch(f"llvm-mc says: {result.stderr[:600]}")
    return b"".join(code_sections(*binaries)), b"".join(code_sections(folder / "again"))


def check(target: str, binaries: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        through = (through_gen4_tools if target == "ivb" else
                   through_iga if vendor.is_gen(target) else through_llvm)
        code, again = through(target, binaries, Path(folder))
    if code != again:
        offset = next((index for index, pair in enumerate(zip(code, again)) if pair[0] != pair[1]),
                      min(len(code), len(again))) // 8 * 8
        raise Mismatch(f"at offset {offset:#x}, {code[offset:offset + 16].hex()} "
                       f"comes back as {again[offset:offset + 16].hex()}")


def count_failures(target: str, binaries: list[Path]) -> int:
    """Starting the tools takes longer than their work, so only a batch that fails is taken apart."""
    try:
        check(target, binaries)
        return 0
    except Mismatch as mismatch:
        if len(binaries) == 1:
            print(f"FAIL {binaries[0]}: {mismatch}", flush=True)
            return 1
    return sum(count_failures(target, [binary]) for binary in binaries)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intel-runtime", metavar="PROGRAM", help="also run this on Gen binaries")
    parser.add_argument("--cruller", metavar="PROGRAM", help="also require its `check` to pass them")
    parser.add_argument("target")
    parser.add_argument("places", nargs="+", type=Path, help="binaries, or folders of .bin files")
    arguments = parser.parse_args()
    binaries = [binary for place in arguments.places
                for binary in (sorted(place.rglob("*.bin")) if place.is_dir() else [place])]
    failed = 0
    for _, group in groupby(sorted(binaries, key=wave_option), wave_option):
        while batch := list(islice(group, BATCH_SIZE)):
            failed += count_failures(arguments.target, batch)
    if arguments.cruller and subprocess.run([arguments.cruller, "check", *binaries],
                                            check=False).returncode != 0:
        print("FAIL some break the hardware's rules")
        return 1
    if arguments.intel_runtime and vendor.is_gen(arguments.target) and \
            arguments.target not in BEFORE_INTEL_RUNTIME:
        if subprocess.run([arguments.intel_runtime, *binaries], check=False).returncode != 0:
            print("FAIL Intel's runtime does not take them all")
            return 1
    print(f"{len(binaries) - failed} passed, {failed} failed")
    return 1 if failed or not binaries else 0


if __name__ == "__main__":
    sys.exit(main())
