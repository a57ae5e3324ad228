#!/usr/bin/env python3
"""Runs one of Debian's OpenCL programs, unmodified, under `cruller exec`.

Each run has fresh cache and configuration folders. It passes if nothing fails but what is in
exceptions.tsv, and the counts are those that --expect gives. The target "pocl" runs on PoCL instead.
Other arguments, such as --wave=64, go to `cruller exec`.
"""

import argparse
import ast
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from run import PIGLIT, ROOT, known_failures

PYOPENCL_TESTS = Path("/usr/share/doc/python-pyopencl-doc/examples")
NEEDS_DOUBLE = "error: use of type 'double' requires cl_khr_fp64 support"


@dataclass(frozen=True)
class Result:
    verdict: str  # PASS, FAIL, SKIP or EXCEPTED
    file: str
    name: str = ""
    details: str = ""


@dataclass(frozen=True)
class Platform:
    cruller: Path
    target: str
    home: Path
    only: str
    options: tuple[str, ...]

    def run(self, *command: object) -> tuple[int, str]:
        """The exit status, and all that it printed."""
        folders = {name: str(self.home) for name in
                   ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "TMPDIR")}
        environment = {**os.environ, **folders, "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
        prefix = [] if self.target == "pocl" else [self.cruller, "exec", "-t", self.target,
                                                   *self.options, "--"]
        result = subprocess.run([*prefix, *map(str, command)], env=environment, cwd=self.home,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
        return result.returncode, re.sub(r"\x1b\[[0-9;]*m", "", result.stdout)


def judge(has_passed: object, file: str, name: str, details: str) -> Result:
    return Result("PASS" if has_passed else "FAIL", file, name, details)


def clinfo(platform: Platform) -> Iterator[Result]:
    for options in ([], ["--raw"]):
        status, output = platform.run("clinfo", *options)
        # It shows a failed query as <function:line: what : error -30>.
        errors = re.findall(r"^.*<.*(?:error|size mismatch).*>.*$", output, re.M)
        has_device = re.search(r"(Number of devices|#DEVICES) +1$", output, re.M)
        yield judge(status == 0 and has_device and not errors, "clinfo", " ".join(options),
                    "\n".join(errors) or output)


def piglit_commands(wants_programs: bool) -> Iterator[tuple[str, list[object]]]:
    """Those of the cl profile, each with the name that exceptions.tsv knows it by."""
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as file:
        for test in ElementTree.parse(file).getroot():
            options = {each.attrib["name"]: ast.literal_eval(each.attrib["value"]) for each in test}
            if wants_programs and "filename" in options:
                path = PIGLIT / options["filename"]
                yield path.name, [PIGLIT / "bin/cl-program-tester", path]
            elif not wants_programs and "command" in options:
                program, *arguments = options["command"]
                yield program, [PIGLIT / "bin" / program, *arguments]


def piglit(wants_programs: bool, platform: Platform) -> Iterator[Result]:
    for file, command in piglit_commands(wants_programs):
        if not fnmatchcase(file, platform.only):
            continue
        status, output = platform.run(*command)
        reports = [json.loads(text) for text in re.findall(r"^PIGLIT: (\{.*\})$", output, re.M)]
        outcome = next((report["result"] for report in reports if "result" in report), "crash")
        failed = [name for report in reports for name, result in report.get("subtest", {}).items()
                  if result == "fail"]
        # It also says "skip" when the loader cannot open the driver, as while that is being linked.
        if "Could not get number of platforms" in output:
            yield Result("FAIL", file, "no platform", output)
        elif outcome in ("pass", "skip") and status == 0:
            yield Result(outcome.upper(), file)
        else:
            for name in failed or ["build" if wants_programs and outcome == "fail" else outcome]:
                yield Result("FAIL", file, name, output)


def clblast(routine: str, platform: Platform) -> Iterator[Result]:
    file = f"clblast_test_x{routine}"
    status, output = platform.run(file)
    for word, verdict in (("passed", "PASS"), ("skipped", "SKIP"), ("failed", "FAIL")):
        for count in re.findall(rf"(\d+) test\(s\) {word}", output):
            yield from [Result(verdict, file, word, output)] * int(count)
    if status != 0:
        yield Result("FAIL", file, f"exit status {status}", output)


def pytest(platform: Platform, file: str, selection: list[str]) -> Iterator[Result]:
    report = platform.home / "report.xml"
    report.unlink(missing_ok=True)
    status, output = platform.run("/usr/bin/python3", "-m", "pytest", "-q", "-p", "no:cacheprovider",
                                  f"--junitxml={report}", *selection, PYOPENCL_TESTS / file)
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    results = []
    for case in cases:
        problems = [each.text or "" for each in case if each.tag in ("failure", "error")]
        verdict = "FAIL" if problems else "PASS" if case.find("skipped") is None else "SKIP"
        # The device's name is among a test's parameters.
        name = re.sub(r"<context factory for <pyopencl.Device .*?>+-?", "", case.attrib["name"])
        results.append(Result(verdict, file, name.removesuffix("[]"), "\n".join(problems)))
    yield from results
    if status != 0 and all(result.verdict != "FAIL" for result in results):
        yield Result("FAIL", file, f"exit status {status}", output)


def pyopencl(subject: str, platform: Platform) -> Iterator[Result]:
    """A test is excepted if it fails on PoCL too, or builds doubles for a device that has none."""
    file = f"test_{subject}.py"
    results = list(pytest(platform, file, [] if platform.only == "*" else ["-k", platform.only]))
    if "cl_khr_fp64" not in platform.run("clinfo", "--raw", "--prop", "CL_DEVICE_EXTENSIONS")[1]:
        results = [replace(result, verdict="EXCEPTED") if NEEDS_DOUBLE in result.details else result
                   for result in results]
    failed = {result.name.partition("[")[0] for result in results
              if result.verdict == "FAIL" and result.name.startswith("test_")}
    broken = set()
    if failed and platform.target != "pocl":
        peer = pytest(replace(platform, target="pocl"), file, ["-k", " or ".join(sorted(failed))])
        broken = {result.name for result in peer if result.verdict == "FAIL"}
    for result in results:
        is_excused = result.verdict == "FAIL" and result.name in broken
        yield replace(result, verdict="EXCEPTED") if is_excused else result


def hashcat(platform: Platform) -> Iterator[Result]:
    words = ["brindlewock", "quorpastle", "zemmitrune"]
    (platform.home / "words").write_text("\n".join(words) + "\n")
    for name, mode in (("md5", 0), ("sha1", 100), ("sha256", 1400)):
        digest = hashlib.new(name, words[1].encode()).hexdigest()
        status, output = platform.run("hashcat", "-m", mode, "-a", 0, "--potfile-disable",
                                      "--restore-disable", "--logfile-disable", "--hwmon-disable",
                                      digest, "words")
        yield judge(status == 0 and f"{digest}:{words[1]}" in output, "hashcat", name, output)


def darktable(platform: Platform) -> Iterator[Result]:
    """It exits with 0 even when it rejects the device."""
    status, output = platform.run("darktable-cltest")
    yield judge(status == 0 and "opencl is AVAILABLE" in output, "darktable-cltest", "available",
                output)
    # It says this before each build, and gives up on the device at the first that fails.
    for _ in re.findall("trying to compile source", output):
        yield Result("PASS", "darktable-cltest", "program")


APPLICATIONS = {
    "clinfo": clinfo,
    "piglit-api": partial(piglit, False),
    "piglit-programs": partial(piglit, True),
    **{f"clblast-{name}": partial(clblast, name) for name in ("axpy", "dot", "gemv", "gemm")},
    **{f"pyopencl-{name}": partial(pyopencl, name) for name in ("array", "clmath", "algorithm")},
    "hashcat": hashcat,
    "darktable": darktable,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--cruller", type=Path, default=ROOT / "build/cruller")
    parser.add_argument("--expect", metavar="PASSED,SKIPPED,EXCEPTED")
    parser.add_argument("--only", default="*", help="a pattern of piglit's files, or pytest's -k")
    parser.add_argument("--lines", type=int, default=8, help="of a failure's output to show")
    parser.add_argument("target")
    parser.add_argument("application", choices=APPLICATIONS)
    arguments, options = parser.parse_known_args()
    known = known_failures(arguments.target, "ours") + known_failures(arguments.target, "driver")
    counts: Counter[str] = Counter()
    shown = set()
    with tempfile.TemporaryDirectory() as home:
        platform = Platform(arguments.cruller.resolve(), arguments.target, Path(home), arguments.only,
                            tuple(options))
        for result in APPLICATIONS[arguments.application](platform):
            if result.verdict == "FAIL" and any(fnmatchcase(result.file, row.file)
                                                and fnmatchcase(result.name, row.test)
                                                for row in known):
                result = replace(result, verdict="EXCEPTED")
            counts[result.verdict] += 1
            if result.verdict == "FAIL" and result not in shown:
                shown.add(result)
                lines = [line for line in result.details.splitlines() if line.strip()]
                print(f"FAIL {result.file}: {result.name}", *lines[-arguments.lines:], sep="\n    ",
                      flush=True)
    failures = counts["FAIL"] + (counts["PASS"] == 0)
    actual = f"{counts['PASS']},{counts['SKIP']},{counts['EXCEPTED']}"
    if arguments.expect not in (None, actual):
        print(f"FAIL passed, skipped and excepted are {actual}, not {arguments.expect}")
        failures += 1
    print(f"{counts['PASS']} passed, {failures} failed, {counts['SKIP']} skipped, "
          f"{counts['EXCEPTED']} excepted")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
