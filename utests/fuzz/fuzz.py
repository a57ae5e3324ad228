#!/usr/bin/env python3
"""Runs seeded random kernels through `cruller test`, expecting what they give on the host.

The host's results come from the same source, compiled by Clang without optimisation and with traps
on undefined behaviour. A failing test file is kept in the work folder.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import GROUPS, Program, generate
from tree import Node

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
CLANG = "clang-22"
HOST_OPTIONS = ["-w", "-O0", "-ffp-contract=off", "-include", str(HERE / "host_intrinsics.cl")]
TRAPS = "signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment,float-cast-overflow"
BUFFER_SIZE = 8192  # as in host_launch.c
OUTPUT_COUNT = 4
PACKING = {8: "B", 32: "I", 64: "Q"}
TIMEOUT_SECONDS = 30
MODES = ["skl", "skl --simd=8", "skl --simd=16", "skl --simd=32", "skl --force-spill",
         "skl --simd=32 --force-spill", "tgllp", "tgllp --simd=8 --force-spill",
         "tgllp --simd=32 --force-spill", "ivb", "ivb --simd=8 --force-spill", "hsw --simd=8",
         "hsw --simd=16 --force-spill", "gfx900", "gfx900 --force-spill", "gfx90a",
         "gfx90a --force-spill", "gfx1030", "gfx1030 --wave=64 --force-spill", "gfx1100",
         "gfx1100 --wave=64"]
WITHOUT_DOUBLE = {"tgllp", "ivb", "hsw"}


class Host:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.objects = [self.build("host_builtins.cl", ["-cl-std=CL2.0", *HOST_OPTIONS]),
                        self.build("host_launch.c", ["-O1"])]

    def build(self, name: str, options: list[str]) -> Path:
        output = self.folder / f"{name}.o"
        if not output.exists() or output.stat().st_mtime < (HERE / name).stat().st_mtime:
            subprocess.run([CLANG, "-c", *options, HERE / name, "-o", output], check=True)
        return output

    def run(self, program: Program, name: str) -> list[tuple[int, ...]]:
        """The output buffers. Raises CalledProcessError for a program that is not valid."""
        executable = self.folder / f"{name}.host"
        subprocess.run([CLANG, *HOST_OPTIONS, *program.options, f"-fsanitize={TRAPS}",
                        "-fsanitize-trap=all", "-fuse-ld=lld", *self.objects, "-x", "cl", "-", "-lm",
                        "-o", executable], input=program.source.encode(), capture_output=True,
                       check=True)
        formats = [f"{len(values)}{PACKING[kind.bits]}" for kind, values in program.inputs]
        launch = b"".join(struct.pack(form, *values).ljust(BUFFER_SIZE, b"\0")
                          for form, (_, values) in zip(formats, program.inputs))
        launch += struct.pack("QIII", program.large, program.small, program.group_size, GROUPS)
        try:
            result = subprocess.run([executable], input=launch, capture_output=True, check=True)
        finally:
            executable.unlink()
        return [struct.unpack_from(formats[index], result.stdout, index * BUFFER_SIZE)
                for index in range(OUTPUT_COUNT)]


def buffer_line(key: str, index: int, kind: object, values: tuple[int, ...] | list[int]) -> str:
    listed = " ".join(map(str, values)) if any(values) else "repeat 0"
    line = f"{key}: {index} buffer {kind}[{len(values)}] {listed}"
    return " \\\n  ".join(textwrap.wrap(line, 96))


def write_test(host: Host, program: Program, name: str) -> Path:
    outputs = host.run(program, name)
    lines = ["/*!", "[config]", f"name: {name}", f"build_options: {' '.join(program.options)}",
             "dimensions: 1", "kernel_name: run", "", "[test]", "name: agrees with the host",
             f"global_size: {GROUPS * program.group_size} 0 0",
             f"local_size: {program.group_size} 0 0"]
    for index, (kind, values) in enumerate(program.inputs):
        lines.append(buffer_line("arg_in", index, kind, values))
        if index < OUTPUT_COUNT:
            lines.append(buffer_line("arg_out", index, kind, outputs[index]))
    count = len(program.inputs)
    lines += [f"arg_in: {count} uint {program.small}", f"arg_in: {count + 1} ulong {program.large}"]
    path = host.folder / f"{name}.cl"
    path.write_text("\n".join([*lines, "!*/", "", program.source]))
    return path


def failure_of(cruller: Path, mode: str, path: Path) -> str | None:
    try:
        result = subprocess.run([cruller, "test", "-t", *mode.split(), path], capture_output=True,
                                text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return "it does not finish"
    if result.returncode == 0 and result.stdout.endswith("1 passed, 0 failed, 0 skipped\n"):
        return None
    errors = re.findall(r"(?:internal )?error: .*", result.stderr)
    return errors[0] if errors else f"exit status {result.returncode}"


def simpler_children(node: Node) -> Iterator[list[Node]]:
    """Yields lists to try as the node's children. It reads them afresh after each."""
    if node.is_block:
        size = max(len(node.children) // 2, 1)
        while size:
            for start in reversed(range(0, len(node.children), size)):
                yield node.children[:start] + node.children[start + size:]
            size //= 2
    for index, child in enumerate(node.children):
        if child.type and child.children:
            choices = [Node(f"({child.type})(1)", type=child.type),
                       *(part for part in child.children if part.type == child.type)]
        else:
            choices = [part for part in child.children if node.is_block and part.is_block]
        for choice in choices:
            if node.children[index] is child:
                yield [*node.children[:index], choice, *node.children[index + 1:]]


def reduce(program: Program, still_fails: Callable[[], bool]) -> None:
    source = None
    while source != program.source:
        source = program.source
        for node in program.tree.walk():
            for children in simpler_children(node):
                before, kept = program.source, node.children
                node.children = children
                if program.source == before or not still_fails():
                    node.children = kept
    for index, (kind, values) in enumerate(program.inputs):
        program.inputs[index] = (kind, [0] * len(values))
        if any(values) and not still_fails():
            program.inputs[index] = (kind, values)


def reduce_failure(arguments: argparse.Namespace, host: Host, seed: int, mode: str,
                   failure: str) -> Path:
    program = generate(seed)
    name = f"reduced-{seed}"

    def kind_of(message: str | None) -> str:
        return re.sub(r"(0x[0-9a-f]+|[^A-Za-z])+", " ", message or "")[:24]

    def still_fails() -> bool:
        try:
            path = write_test(host, program, name)
        except subprocess.CalledProcessError:
            return False
        return kind_of(failure_of(arguments.cruller, mode, path)) == kind_of(failure)

    reduce(program, still_fails)
    return write_test(host, program, name)


def try_seed(arguments: argparse.Namespace, host: Host, seed: int) -> str | None:
    try:
        path = write_test(host, generate(seed), f"random-{seed}")
    except subprocess.CalledProcessError as error:
        return f"FAIL seed {seed} on the host, status {error.returncode}: {error.stderr.decode()}"
    needs_double = "double" in path.read_text()
    failures = [(mode, failure) for mode in arguments.mode or MODES
                if not (needs_double and mode.split()[0] in WITHOUT_DOUBLE)
                and (failure := failure_of(arguments.cruller, mode, path))]
    if not failures:
        path.unlink()
    elif arguments.reduce:
        path = reduce_failure(arguments, host, seed, *failures[0])
    modes = "; ".join(mode for mode, _ in failures)
    return f"FAIL {path} on {modes}: {failures[0][1]}" if failures else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=BUILD / "cruller")
    parser.add_argument("--folder", type=Path, default=BUILD / "fuzz")
    parser.add_argument("--mode", action="append", help="a target and options, as one argument")
    parser.add_argument("--reduce", action="store_true", help="shrink each failing program")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    host = Host(arguments.folder)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    failed = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for message in filter(None, pool.map(lambda seed: try_seed(arguments, host, seed), seeds)):
            failed += 1
            print(message, flush=True)
    print(f"{len(seeds) - failed} programs passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
