#!/usr/bin/env python3
"""Runs seeded random kernels on every target, expecting what they give on the host.

A failing test file is kept in the work folder.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from host import Host, InvalidProgram, Outputs
from programs import generate
from reduce import reduce
from runs import POCL, Case, run, test_alone, test_together, write_test
from tree import ALL_FEATURES, Feature

BUILD = Path(__file__).resolve().parents[2] / "build"
BATCH_SIZE = 20
TARGETS = ["skl", "tgllp", "ivb", "hsw", "gfx900", "gfx90a", "gfx1030", "gfx1100"]
LACKS = {"tgllp": Feature.DOUBLE, "ivb": Feature.DOUBLE | Feature.LONG_ATOMICS,
         "hsw": Feature.DOUBLE | Feature.LONG_ATOMICS,
         POCL: Feature.HALF | Feature.GENERIC_POINTERS | Feature.INTRINSICS}


def settings_of(seed: int) -> list[str]:
    """Any 24 seeds in a row have each combination of width, wave size and spilling."""
    return [*[[], ["--simd=8"], ["--simd=16"], ["--simd=32"]][seed % 4], f"--wave={32 << seed // 4 % 2}",
            *["--force-spill"] * (seed % 3 == 0), *["--verify"] * (seed % 5 == 0)]


def cases_of(arguments: argparse.Namespace, seed: int) -> list[Case]:
    """A target that lacks a feature of the seed's program gets a variant without it."""
    common = ~LACKS[POCL] if POCL in arguments.targets else ALL_FEATURES
    whole = generate(seed, common)
    groups: dict[Feature, list[str]] = {}
    for target in arguments.targets:
        lacked = LACKS.get(target, Feature(0))
        groups.setdefault(lacked if lacked & whole.features else Feature(0), []).append(target)
    settings = settings_of(seed) if arguments.settings is None else arguments.settings.split()
    return [Case(seed, f"random-{seed}" + f"-for-{targets[0]}" * bool(lacked),
                 generate(seed, common & ~lacked) if lacked else whole, targets, settings)
            for lacked, targets in groups.items()]


def write_checked(host: Host, name: str, case: Case) -> Path:
    return write_test(host.folder, name, case.program, host.run({name: case.program})[name])


def reduce_failure(cruller: Path, host: Host, case: Case, target: str, message: str) -> Path:
    write = partial(write_checked, host, case.name.replace("random", "reduced"), case)

    def kind_of(error: str | None) -> str:
        return re.sub(r"('.*?'|0x[0-9a-f]+|[^A-Za-z])+", " ", error or "")[:22]

    def still_fails() -> bool:
        try:
            return kind_of(test_alone(cruller, write(), target, case.settings)) == kind_of(message)
        except InvalidProgram:
            return False

    reduce(case.program, still_fails)
    return write()


def failure_of(arguments: argparse.Namespace, host: Host, case: Case, targets: list[str]) -> str | None:
    """Takes the targets that the case has not yet passed on, and finds the first error."""
    try:
        path = write_checked(host, case.name, case)
    except InvalidProgram as error:
        return f"FAIL seed {case.seed} on the host: {error}"
    for target in targets:
        if error := test_alone(arguments.cruller, path, target, case.settings):
            if arguments.reduce:
                path = reduce_failure(arguments.cruller, host, case, target, error)
            return f"FAIL {path} on {target} with '{' '.join(case.settings)}': {error}"
    if targets != [POCL]:
        return f"FAIL {path} on {','.join(targets)}, but only from bitcode, in a batch"
    path.unlink()
    return None


def missing_refusals(arguments: argparse.Namespace, host: Host, cases: list[Case],
                     outputs: dict[str, Outputs]) -> Iterator[tuple[int, str]]:
    """Where a target gets a variant, the program itself must be refused there, or be right."""
    wholes = {case.seed: case for case in cases if case.name == f"random-{case.seed}"}
    for variant in cases:
        whole, target = wholes.get(variant.seed, variant), variant.targets[0]
        if whole is variant:
            continue
        path = write_test(host.folder, f"{whole.name}-on-{target}", whole.program, outputs[whole.name])
        build = run([arguments.cruller, "compile", "-t", target, *whole.program.options, "-o", "-", path])
        if build.returncode != 1 and (error := test_alone(arguments.cruller, path, target, [])):
            yield whole.seed, f"FAIL {path} on {target}, which should refuse it: {error}"
        else:
            path.unlink()


def try_seeds(arguments: argparse.Namespace, host: Host, seeds: range) -> list[tuple[int, str]]:
    """The failures, each with its seed."""
    cases = [case for seed in seeds for case in cases_of(arguments, seed)]
    try:
        outputs = host.run({case.name: case.program for case in cases},
                           has_traps=len(seeds) == 1 or seeds[0] == arguments.first_seed)
    except InvalidProgram as error:
        if len(seeds) == 1:
            return [(seeds[0], f"FAIL seed {seeds[0]} on the host: {error}")]
        return [failure for seed in seeds for failure in try_seeds(arguments, host, range(seed, seed + 1))]
    passed = test_together(arguments.cruller, host.folder, cases, outputs)
    failures = [*missing_refusals(arguments, host, cases, outputs)]
    for case in cases:
        targets = [target for target in case.targets if (case.name, target) not in passed]
        if targets and (message := failure_of(arguments, host, case, targets)):
            failures.append((case.seed, message))
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, default=BUILD / "cruller")
    parser.add_argument("--folder", type=Path, default=BUILD / "fuzz")
    parser.add_argument("-t", "--targets", type=lambda text: text.split(","), default=TARGETS,
                        help=f"with '{POCL}' among them, programs keep to what PoCL offers")
    parser.add_argument("--settings", help="options for cruller, in place of those that a seed chooses")
    parser.add_argument("--reduce", action="store_true", help="shrink each failing program")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    batches = [seeds[start:start + BATCH_SIZE] for start in range(0, len(seeds), BATCH_SIZE)]
    failed = set()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for failures in pool.map(partial(try_seeds, arguments, Host(arguments.folder)), batches):
            for seed, message in failures:
                failed.add(seed)
                print(message, flush=True)
    print(f"{len(seeds) - len(failed)} programs passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
