"""Times clBuildProgram in a warm process: ours with and without its cache, and Intel's."""

import argparse
import ctypes
import multiprocessing
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean, median

import programs
import vendor

SAXPY = vendor.Program(programs.ROOT / "kernels/saxpy.cl", [])
SAXPY_RUNS = 200
CL_DEVICE_TYPE_GPU = 4
# Intel's runtime starts without a GPU when it is told to record its commands in a file.
INTEL = {"OCL_ICD_VENDORS": "intel.icd", "NEOReadDebugKeys": "1", "SetCommandStreamReceiver": "1",
         "ProductFamilyOverride": "skl"}


def time_here(environment: dict[str, str], folder: str, sources: list[vendor.Program],
              runs: int) -> list[float]:
    """The median milliseconds of each build, after a first one that is not counted."""
    os.environ.update(environment, XDG_CACHE_HOME=folder)
    os.chdir(folder)
    handle = ctypes.c_void_p
    opencl = ctypes.CDLL("libOpenCL.so.1")
    opencl.clCreateContext.restype = opencl.clCreateProgramWithSource.restype = handle
    platform, device = handle(), handle()
    if opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) or opencl.clGetDeviceIDs(
            platform, ctypes.c_uint64(CL_DEVICE_TYPE_GPU), 1, ctypes.byref(device), None):
        raise RuntimeError(f"no device under {environment}")
    context = handle(opencl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))

    def build(source: vendor.Program) -> float:
        text = ctypes.c_char_p(source.path.read_bytes())
        options = " ".join(f'"{word}"' if " " in word else word for word in source.options).encode()
        program = handle(opencl.clCreateProgramWithSource(context, 1, ctypes.byref(text), None, None))
        start = time.perf_counter()
        error = opencl.clBuildProgram(program, 0, None, options, None, None)
        elapsed = time.perf_counter() - start
        opencl.clReleaseProgram(program)
        if error:
            raise RuntimeError(f"{source.path} gives error {error} under {environment}")
        return elapsed * 1000

    return [median([build(source) for _ in range(runs + 1)][1:]) for source in sources]


def time_builds(environment: dict[str, str], sources: list[vendor.Program], runs: int) -> float:
    """The geometric mean, in a new process because a driver reads its environment once."""
    with tempfile.TemporaryDirectory() as folder, \
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return geometric_mean(pool.submit(time_here, environment, folder, sources, runs).result())


def time_front_end() -> float:
    """Milliseconds that each further copy of saxpy adds to one run of Clang to LLVM IR."""
    def run(copies: int) -> float:
        start = time.perf_counter()
        subprocess.run(["clang-22", "-cc1", "-triple", "amdgcn-amd-amdhsa", "-O0", "-emit-llvm-only",
                        "-disable-llvm-passes", "-finclude-default-header", "-fdeclare-opencl-builtins",
                        "-internal-isystem", "/usr/lib/llvm-22/lib/clang/22/include",
                        *[SAXPY.path] * copies], check=True)
        return time.perf_counter() - start

    return median(run(SAXPY_RUNS + 1) - run(1) for _ in range(3)) * 1000 / SAXPY_RUNS


def report(arguments: argparse.Namespace) -> None:
    driver = Path(arguments.cruller).resolve().with_name("libcruller-opencl.so")
    sources = [program for name, program in programs.fetch("darktable").items()
               if fnmatchcase(name, arguments.match)]
    print("\nclBuildProgram in a warm process, in ms.\n\n| Target | What | Time | Beside | Its time "
          "| Faster by |\n" + "|---" * 6 + "|")

    def print_row(target: str, what: str, ours: float, peer_name: str, peer: float) -> None:
        print(f"| {target} | {what} | {ours:.2f} | {peer_name} | {peer:.2f} | {peer / ours:.2f}x |",
              flush=True)

    for target in arguments.targets.split(","):
        cached = {"OCL_ICD_VENDORS": str(driver), "CRULLER_TARGETS": target,
                  "CRULLER_THREADS": arguments.threads or "", "CRULLER_CACHE_MIB": ""}
        uncached = {**cached, "CRULLER_CACHE_MIB": "0"}
        print_row(target, "saxpy, no cache", time_builds(uncached, [SAXPY], SAXPY_RUNS),
                  "Clang's front end alone", time_front_end())
        if not sources:
            continue
        build = time_builds(uncached, sources, arguments.runs)
        if target == INTEL["ProductFamilyOverride"]:
            print_row(target, f"{len(sources)} of darktable, no cache", build, "Intel's runtime",
                      time_builds(INTEL, sources, arguments.runs))
        print_row(target, f"{len(sources)} of darktable, cache hit",
                  time_builds(cached, sources, arguments.runs), "our build", build)
