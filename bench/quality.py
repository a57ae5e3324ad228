#!/usr/bin/env python3
"""Runs our binaries and the vendors' on the simulator, and compares how much work they do.

Each ratio is ours to the vendor's. The vendors' binaries are kept in the build folder's vendor/.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Iterator

import hashcat_inputs
import programs  # before the next, which it puts on the path
import tables
import vendor

GROUPS = ["darktable", "hashcat", "clblast", "own"]
RATIOS = ["cycles", "estimate", "requests"]


@dataclass
class Subject:
    """A program, and the rules for its kernels' arguments."""

    name: str
    program: vendor.Program
    rules: str


@dataclass
class Figures:
    cycles: int
    estimate: int
    requests: int
    scratch_bytes: int
    occupancy: int
    lanes: int
    spills: int


@dataclass
class Kernel:
    program: str
    name: str
    verdict: str
    remark: str
    ours: Figures
    peer: Figures

    @property
    def has_run(self) -> bool:
        return self.ours.cycles > 0

    def ratio(self, figure: str) -> float:
        return max(getattr(self.ours, figure), 1) / max(getattr(self.peer, figure), 1)


def record_clblast(build: Path, target: str, routine: str) -> Subject:
    """CLBlast makes its source, options and launches from what our device says of itself."""
    folder = build / "quality" / target
    source, options, rules = (folder / f"{routine}.{suffix}" for suffix in ("cl", "options", "tsv"))
    if not rules.exists():
        partial = rules.with_suffix(".partial")
        subprocess.run([build / "utests/compare/record_clblast", routine, source, options, partial],
                       check=True, env={**os.environ, "CRULLER_TARGETS": target, "CRULLER_CACHE_MIB": "0",
                                        "OCL_ICD_VENDORS": str(build / "libcruller-opencl.so")})
        partial.rename(rules)
    return Subject(f"clblast-{routine}", vendor.Program(source, shlex.split(options.read_text())),
                   rules.read_text() + "*\t#range\t*\t\n*\t*\t*\t0.1:0.9\n")


def subjects(build: Path, target: str, group: str) -> Iterator[Subject]:
    if group == "clblast":
        yield from (record_clblast(build, target, routine) for routine in ("gemm", "gemv"))
    elif group == "own":
        rules = Path(__file__).with_name("algorithm_arguments.tsv").read_text()
        for path in sorted((programs.ROOT / "kernels/algorithms").glob("*.cl")):
            yield Subject(f"own-{path.stem}", vendor.Program(path, ["-cl-std=CL1.2"]), rules)
    else:
        # This one interprets a program, and never ends on a random one.
        rules = "vng_interpolate\t#range\t*\t\n"
        rules += (programs.ROOT / "utests/compare/darktable_arguments.tsv").read_text()
        for name, program in programs.fetch(group, build / "programs").items():
            yield Subject(name, program, rules if group == "darktable" else
                          hashcat_inputs.rules(name.removeprefix("hashcat-"), program.options))


def vendor_binary(build: Path, target: str, name: str, program: vendor.Program) -> Path:
    """Where it is kept. Sources that are not Debian's files may change, so their names hold a hash."""
    if not name.startswith(("darktable-", "hashcat-")):
        name += "-" + hashlib.sha256(program.path.read_bytes()).hexdigest()[:12]
    return build / "vendor" / (target if vendor.is_gen(target) else f"{target}-rocm") / f"{name}.bin"


def save_disassembly(arguments: argparse.Namespace, binary: Path, stem: Path, side: str) -> None:
    text = subprocess.run([arguments.build / "cruller", "disasm", binary], check=True,
                          capture_output=True, text=True).stdout
    for part in re.split(r"^(?=// kernel )", text, flags=re.M)[1:]:
        name = part.split()[2].rstrip(":")
        if any(fnmatchcase(name, pattern) for pattern in arguments.kernels.split(",")):
            path = stem / f"{name}.{side}.s"
            path.write_text(part)
            print(path)


def measure(arguments: argparse.Namespace, target: str, subject: Subject) -> list[Kernel]:
    theirs = vendor_binary(arguments.build, target, subject.name, subject.program)
    if not theirs.exists():
        print(f"Building the vendor's {subject.name} for {target}", file=sys.stderr, flush=True)
        if messages := vendor.build(target, subject.program.path, theirs, arguments.rocm,
                                    tuple(subject.program.options)):
            sys.exit(messages)
    patterns = arguments.kernels.split(",")
    names = theirs.read_bytes()
    if not any(max(re.split(r"[*?]", pattern), key=len).encode() in names for pattern in patterns):
        return []
    with tempfile.TemporaryDirectory() as folder:
        ours, rules = Path(folder, "ours.bin"), Path(folder, "rules.tsv")
        rules.write_text(subject.rules)
        for command in (
                [arguments.build / "cruller", "compile", "-t", target, "-cl-kernel-arg-info", "-w",
                 *arguments.options.split(), *subject.program.options, subject.program.path, "-o", ours],
                [arguments.build / "utests/compare/measure_kernels", rules, theirs, ours,
                 f"@({'|'.join(patterns)})"]):
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                nothing = Figures(*[0] * 7)
                return [Kernel(subject.name, "*", "FAULT", " ".join(result.stderr.split())[:300] or
                               f"status {result.returncode}", nothing, nothing)]
        if arguments.disassemble and result.stdout:
            for side, binary in (("ours", ours), ("vendor", theirs)):
                save_disassembly(arguments, binary, arguments.build / "quality" / target, side)
    rows = [line.split("\t") for line in result.stdout.splitlines()]
    return [Kernel(subject.name, *row[:3], Figures(*map(int, row[3:10])), Figures(*map(int, row[10:])))
            for row in rows]


def measure_target(arguments: argparse.Namespace, target: str) -> list[Kernel]:
    (arguments.build / "quality" / target).mkdir(parents=True, exist_ok=True)
    chosen = [subject for group in arguments.groups.split(",") if group in GROUPS
              for subject in subjects(arguments.build, target, group)
              if fnmatchcase(subject.name, arguments.match)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return sum(pool.map(lambda subject: measure(arguments, target, subject), chosen), [])


def mean_ratio(kernels: list[Kernel], figure: str) -> float:
    return geometric_mean(kernel.ratio(figure) for kernel in kernels if kernel.has_run)


def worst_ratio(kernel: Kernel) -> float:
    return max(kernel.ratio("cycles"), kernel.ratio("estimate"))


def lone_spills(kernels: list[Kernel]) -> list[str]:
    return [kernel.name for kernel in kernels if kernel.ours.spills and not kernel.peer.spills]


def both(kernels: list[Kernel], figure: str) -> tuple[list[int], list[int]]:
    return ([getattr(kernel.ours, figure) for kernel in kernels if kernel.has_run],
            [getattr(kernel.peer, figure) for kernel in kernels if kernel.has_run])


def summary_row(target: str, title: str, kernels: list[Kernel]) -> list[str]:
    run = [kernel for kernel in kernels if kernel.has_run]
    return [f"`{target}`", f"{len(run)} {title}",
            *(f"{mean_ratio(run, figure):.3f}x" for figure in RATIOS),
            "{:.0f} / {:.0f}".format(*(sum(side) / 1024 for side in both(run, "scratch_bytes"))),
            *(f"{max(kernel.ratio(figure) for kernel in run):.2f}x" for figure in RATIOS[:2]),
            str(sum(worst_ratio(kernel) > 1.5 for kernel in run)), str(len(lone_spills(kernels))),
            "{:.2f} / {:.2f}".format(*map(mean, both(run, "occupancy")))]


def print_summary(results: dict[str, list[Kernel]]) -> None:
    rows = []
    for target, kernels in results.items():
        parts = {f"of {group}".replace("of own", "of our own"):
                 [kernel for kernel in kernels if kernel.program.startswith(group)] for group in GROUPS}
        rows += [summary_row(target, title, part) for title, part in {**parts, "in all": kernels}.items()
                 if any(kernel.has_run for kernel in part)]
    tables.show("Ours against the vendor's; where there are two figures, ours is first.",
                ["Target", "Kernels", "Issue cycles", "Estimate", "Memory requests", "Scratch, KiB",
                 "Worst cycles", "Worst estimate", "Over 1.5x", "Spill alone", "Occupancy"], rows)


def print_kernels(title: str, kernels: list[Kernel]) -> None:
    tables.show(title, ["Kernel", "Program", "Cycles", "Estimate", "Requests", "Our cycles",
                        "Scratch bytes", "Occupancy", "Lanes"],
                [[kernel.name, kernel.program, *(f"{kernel.ratio(figure):.2f}" for figure in RATIOS),
                  str(kernel.ours.cycles),
                  *(f"{getattr(kernel.ours, figure)} / {getattr(kernel.peer, figure)}"
                    for figure in ("scratch_bytes", "occupancy", "lanes"))] for kernel in kernels])


def print_details(target: str, kernels: list[Kernel], count: int) -> None:
    run = sorted((kernel for kernel in kernels if kernel.has_run), key=worst_ratio, reverse=True)
    print_kernels(f"The worst kernels on {target}.", run[:count])
    print()
    for verdict, title in (("WEAK", "Agree, but write nothing varied"), ("NOT RUN", "Given no launch")):
        if found := sum(kernel.verdict == verdict for kernel in kernels):
            print(f"{title}: {found}")
    if names := lone_spills(kernels):
        print("Spill where the vendor's do not:", *names)
    for kernel in kernels:
        if kernel.verdict not in ("AGREES", "WEAK", "NOT RUN") or (kernel.remark and count >= len(run)):
            print(f"{kernel.verdict} {kernel.program} {kernel.name}: {kernel.remark}")


def print_changes(path: Path, results: dict[str, list[Kernel]], count: int) -> None:
    for target, earlier in json.loads(path.read_text()).items():
        before = {(row["program"], row["name"]): Figures(**row["ours"]) for row in earlier}
        pairs = [Kernel(kernel.program, kernel.name, "", "", kernel.ours, old)
                 for kernel in results.get(target, [])
                 if kernel.has_run and (old := before.get((kernel.program, kernel.name))) and old.cycles]
        if pairs:
            changed = sorted((pair for pair in pairs if pair.ours != pair.peer), reverse=True,
                             key=lambda pair: pair.ratio("cycles") * pair.ratio("estimate"))
            print_kernels(f"Against {path} on {target}: " +
                          ", ".join(f"{figure} {mean_ratio(pairs, figure):.4f}x" for figure in RATIOS),
                          changed[:count] + changed[count:][-count:])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=lambda name: Path(name).resolve(),
                        default=programs.ROOT / "build", metavar="FOLDER")
    parser.add_argument("-t", "--targets", default="skl,tgllp,gfx900,gfx90a,gfx1030,gfx1100")
    parser.add_argument("-g", "--groups", default=",".join(GROUPS))
    parser.add_argument("-m", "--match", default="*", metavar="PATTERN", help="only these programs")
    parser.add_argument("-k", "--kernels", default="*", metavar="PATTERNS", help="only these kernels")
    parser.add_argument("--worst", type=int, default=8, metavar="N", help="how many kernels to list")
    parser.add_argument("--options", default="", help="more options for `cruller compile`")
    parser.add_argument("--disassemble", action="store_true", help="save both sides' code")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--rocm", metavar="FOLDER", help="ROCm's amdgcn/bitcode (default: fetch it)")


def find_rocm(arguments: argparse.Namespace) -> None:
    if not arguments.rocm and not all(map(vendor.is_gen, arguments.targets.split(","))):
        arguments.rocm = programs.fetch_rocm(arguments.build)


def has_failed(results: dict[str, list[Kernel]]) -> bool:
    """Only darktable's arguments are random enough to be ill-conditioned; utests/compare judges those."""
    return not all(results.values()) or any(
        "FAULT" in kernel.verdict or (kernel.verdict == "DIFFERS" and "darktable" not in kernel.program)
        for kernels in results.values() for kernel in kernels)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write each figure here")
    parser.add_argument("--against", type=Path, metavar="JSON", help="list the changes since that run")
    arguments = parser.parse_args()
    find_rocm(arguments)
    results = {target: measure_target(arguments, target) for target in arguments.targets.split(",")}
    if arguments.against:
        print_changes(arguments.against, results, arguments.worst)
    for target, kernels in results.items():
        print_details(target, kernels, 0 if arguments.against else arguments.worst)
    print_summary(results)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict))
    return int(has_failed(results))


if __name__ == "__main__":
    sys.exit(main())
