"""Writes programs as test files, and runs those on the simulators or on PoCL."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from host import Outputs
from programs import Program
from tree import Argument

TIMEOUT_SECONDS = 120
INSTRUCTION_LIMIT = "--instruction-limit=20000000"
VALUES_PER_LINE = 16
PIGLIT_TESTER = "/usr/lib/x86_64-linux-gnu/piglit/bin/cl-program-tester"
POCL = "pocl"


@dataclass(frozen=True)
class Case:
    """A program, and where it is to run."""

    seed: int
    name: str
    program: Program
    targets: list[str]
    settings: list[str]


def argument_line(key: str, index: int, argument: Argument, values: list[int]) -> str:
    kind = argument.element.unsigned
    limit = 1 << kind.bits
    words = [str(value % limit) for value in values]
    if not argument.length:
        return f"{key}: {index} {kind} {words[0]}"
    lines = [" ".join(words[start:start + VALUES_PER_LINE])
             for start in range(0, len(words), VALUES_PER_LINE)]
    repeat = " repeat" * (len(values) < argument.length)
    return " \\\n  ".join([f"{key}: {index} buffer {kind}[{argument.length}]{repeat}", *lines])


def configuration(program: Program, outputs: Outputs) -> str:
    """All that follows the line `[config]`."""
    shape = program.shape.padded()
    sizes = {"global_size": [size * count for size, count in zip(shape.local_size, shape.group_counts)],
             "local_size": shape.local_size, "global_offset": shape.offset}
    lines = [f"build_options: {' '.join(program.options)}", f"dimensions: {len(program.shape.offset)}",
             "kernel_name: run", "", "[test]", "name: agrees with the host",
             *(f"{key}: {' '.join(map(str, values))}" for key, values in sizes.items())]
    for index, argument in enumerate(program.arguments):
        lines.append(argument_line("arg_in", index, argument, argument.values[:argument.length or 1]))
        if argument.is_output:
            lines.append(argument_line("arg_out", index, argument, outputs[argument.name]))
    return "\n".join(lines) + "\n"


def write_test(folder: Path, name: str, program: Program, outputs: Outputs) -> Path:
    path = folder / f"{name}.cl"
    path.write_text(f"/*!\n[config]\nname: {name}\n{configuration(program, outputs)}!*/\n\n{program.source}")
    return path


def run(command: list[str | Path], **settings: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False,
                              timeout=TIMEOUT_SECONDS, env={**os.environ, **settings})
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "error: it does not finish")


def first_error(result: subprocess.CompletedProcess[str]) -> str:
    errors = re.findall(r"(?:internal )?error: .*|Error .*", result.stderr + result.stdout)
    return errors[0] if errors else f"exit status {result.returncode}"


def test_on_pocl(path: Path) -> str | None:
    """PoCL 3.1 crashes on some kernels with barriers, or gets them wrong. Oclgrind then decides."""
    def has_passed(result: subprocess.CompletedProcess[str]) -> bool:
        return result.stdout.endswith('{"result": "pass" }\n')

    result = run([PIGLIT_TESTER, path], OCL_ICD_VENDORS="/etc/OpenCL/vendors/pocl.icd",
                 POCL_CACHE_DIR=str(path.parent / POCL), POCL_KERNEL_CACHE="0")
    if has_passed(result):
        return None
    if "barrier(" in path.read_text() and has_passed(
            run(["oclgrind", "--build-options", "-cl-opt-disable", PIGLIT_TESTER, path])):
        print(f"note: Oclgrind agrees with the host on {path.name}, but not PoCL: {first_error(result)}",
              flush=True)
        return None
    return first_error(result)


def test_alone(cruller: Path, path: Path, target: str, settings: list[str]) -> str | None:
    """The error, if there is one."""
    if target == POCL:
        return test_on_pocl(path)
    options = [setting for setting in settings if setting != "--verify"]  # `test` always does
    result = run([cruller, "test", "-t", target, "--threads=1", INSTRUCTION_LIMIT, *options, path])
    has_passed = result.returncode == 0 and result.stdout.endswith("1 passed, 0 failed, 0 skipped\n")
    return None if has_passed else first_error(result)


def test_together(cruller: Path, folder: Path, cases: list[Case],
                  outputs: dict[str, Outputs]) -> set[tuple[str, str]]:
    """The name and target of each run that passes.

    This costs a third of `test_alone` on each target: Clang parses a program once, one process runs
    all of a target's binaries, and only the settings ask for `--verify`.
    """
    tests: dict[str, list[Path]] = {}
    with tempfile.TemporaryDirectory(dir=folder) as work:
        for case in cases:
            source, bitcode = (Path(work, case.name + suffix) for suffix in (".cl", ".bc"))
            source.write_text(case.program.source)
            targets = [target for target in case.targets if target != POCL]
            if not targets:
                continue
            compile_for = [cruller, "compile", "--threads=1", *case.program.options, "-t"]
            run([*compile_for, targets[0], "--emit=llvm", "-o", bitcode, source])
            run([*compile_for, ",".join(targets), *case.settings, "-o",
                 Path(work, f"{case.name}.{{target}}.bin"), bitcode])
            rest = configuration(case.program, outputs[case.name])
            for target in targets:
                path = Path(work, f"{case.name}.{target}.program_test")
                path.write_text(f"[config]\nprogram_binary_file: {path.stem}.bin\n{rest}")
                tests.setdefault(target, []).append(path)
        results = [run([cruller, "test", "-t", target, "--threads=1", INSTRUCTION_LIMIT, *paths])
                   for target, paths in tests.items()]
    return {passed for result in results
            for passed in re.findall(r"(?m)^PASS .*/([^/.]+)\.([^/]+)\.program_test:", result.stdout)}
