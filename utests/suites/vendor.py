#!/usr/bin/env python3
"""Builds the vendor's binary of a test file, with the test's own options.

For Gen that is ocloc's. For AMDGPU it is clang's, with libclc or with ROCm's device libraries.
Run the result with `cruller test --binary OUT TEST`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

LIBCLC = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
WAVE_64 = "-mwavefrontsize64"


@dataclass
class Program:
    """A source file and its build options."""

    path: Path
    options: list[str]


def install(package: str, prefix: Path, wanted: str) -> Path:
    """The path `wanted` in a conda-forge package, which is installed into `prefix` if need be."""
    if not (prefix / wanted).exists():
        if not shutil.which("micromamba"):
            sys.exit(f"{package} is needed: install micromamba, which gets it from conda-forge")
        print(f"Installing {package} from conda-forge into {prefix}", flush=True)
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "--override-channels",
                        "-c", "conda-forge", package], check=True)
    return prefix / wanted


def install_rocm_libraries(prefix: Path) -> str:
    return str(install("rocm-device-libs=6.4.3", prefix, "lib/amdgcn/bitcode"))


def is_gen(target: str) -> bool:
    return not target.startswith("gfx")


def program_of(test: Path, folder: Path) -> Program:
    """The program that a test file builds. A source that is not a .cl file is put in `folder`."""
    text = test.read_text(encoding="latin-1")

    def setting(key: str) -> Optional[str]:
        match = re.search(rf"^\s*{key}\s*:([^#\n]*)", re.sub(r"\\\s*\n", " ", text), re.M)
        return match and match[1].strip()

    options = (setting("build_options") or "").split()
    if not any(option.startswith("-cl-std") for option in options):
        version = max(int(setting("clc_version_min") or 0), 12)
        version = min(version, int(setting("clc_version_max") or version))
        if version > 10:
            options.append(f"-cl-std=CL{version // 10}.{version % 10}")
    if test.suffix != ".program_test":
        return Program(test, options)
    if name := setting("program_source_file"):
        source = (test.parent / name).read_text(encoding="latin-1")
    else:
        source = re.split(r"^\s*\[(?:program source|test|config)\].*$",
                          text[text.index("[program source]"):], flags=re.M)[1]
    path = folder / (test.stem + ".cl")
    path.write_text(source, encoding="latin-1")
    return Program(path, options)


def vendor_command(target: str, program: Program, output: Path, rocm: Optional[str]) -> list[str]:
    if is_gen(target):
        return ["ocloc", "compile", "-q", "-file", str(program.path), "-device", target,
                "--format", "zebin", "-out_dir", str(output.parent), "-output", output.stem,
                "-output_no_suffix", "-options", " ".join(program.options)]
    libraries = ([f"--rocm-device-lib-path={rocm}"] if rocm else
                 ["-nogpulib", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", LIBCLC,
                  "-include", str(Path(__file__).with_name("hsa_work_items.h"))])
    return [*clang_command(target), *libraries, *program.options, "-x", "cl", str(program.path),
            "-o", str(output)]


def written_binary(output: Path) -> Path:
    """What that command makes of `output`: ocloc adds no extension under -output_no_suffix."""
    return output if output.exists() else output.with_suffix("")


def clang_command(target: str) -> list[str]:
    return ["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-mcode-object-version=5",
            "-O3", "-mllvm", "-amdgpu-internalize-symbols", "-Wno-error=incompatible-pointer-types"]


def build(target: str, test: Path, output: Path, rocm: Optional[str] = None,
          options: tuple[str, ...] = ()) -> Optional[str]:
    """Returns None, or the compiler's messages if it fails."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent.resolve()) as name:
        folder = Path(name)
        program = program_of(test.resolve(), folder)
        program.options += options
        binary = folder / "program.bin"
        commands = [vendor_command(target, program, binary, rocm)]
        if rocm and not is_gen(target) and b"printf" in program.path.read_bytes():
            # The first run turns printf into calls of the library, which the second links.
            bitcode = str(folder / "program.bc")
            commands = [
                [*clang_command(target), "-nogpulib", "-c", "-emit-llvm", *program.options,
                 "-x", "cl", str(program.path), "-o", bitcode],
                [*clang_command(target), "-nogpulib", bitcode, "-o", str(binary),
                 *(option for option in options if option == WAVE_64),
                 *(word for library in rocm_libraries(target, rocm, WAVE_64 in options)
                   for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", library))],
            ]
        for command in commands:
            result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                    text=True, errors="replace", check=False)
            if result.returncode != 0:
                return result.stdout or f"{command[0]} ended with status {result.returncode}\n"
        os.replace(written_binary(binary), output)
    return None


def rocm_libraries(target: str, rocm: str, asks_for_wave_64: bool) -> list[str]:
    wave_64 = "on" if asks_for_wave_64 or target.startswith("gfx9") else "off"
    names = ["opencl", "ocml", "ockl", "oclc_daz_opt_off", "oclc_unsafe_math_off",
             "oclc_finite_only_off", "oclc_correctly_rounded_sqrt_off",
             f"oclc_wavefrontsize64_{wave_64}",
             "oclc_abi_version_500", f"oclc_isa_version_{target.removeprefix('gfx')}"]
    return [f"{rocm}/{name}.bc" for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rocm", metavar="FOLDER", help="ROCm's amdgcn/bitcode, in place of libclc")
    parser.add_argument("target")
    parser.add_argument("test", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="more build options")
    arguments = parser.parse_args()
    messages = build(arguments.target, arguments.test, arguments.out, arguments.rocm,
                     tuple(arguments.options))
    sys.stderr.write(messages or "")
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())
