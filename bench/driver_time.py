"""Times builds in a warm process: by our library, our driver with and without its cache, and Intel's."""

import argparse
import ctypes
import multiprocessing
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Callable

import programs
import tables
import vendor

SAXPY = vendor.Program(programs.ROOT / "kernels/saxpy.cl", [])
SAXPY_RUNS = 200
TARGETS = ["skl", "gfx900"]
CL_DEVICE_TYPE_GPU = 4
# Intel's runtime starts without a GPU when it is told to record its commands in a file.
INTEL = {"OCL_ICD_VENDORS": "intel.icd", "NEOReadDebugKeys": "1", "SetCommandStreamReceiver": "1",
         "ProductFamilyOverride": "skl"}


Builder = Callable[[bytes, bytes], int]  # from a source and options to 0 or an error


class File(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("data", ctypes.c_char_p), ("size", ctypes.c_size_t)]


class Build(ctypes.Structure):
    """The start of api/cruller.h's cru_build, and zeros for the rest."""

    _fields_ = [("target", ctypes.c_char_p), ("inputs", ctypes.POINTER(File)),
                ("input_count", ctypes.c_size_t), ("headers", ctypes.c_void_p),
                ("header_count", ctypes.c_size_t), ("options", ctypes.c_char_p),
                ("rest", ctypes.c_uint64 * 64)]


def open_driver(environment: dict[str, str]) -> Builder:
    os.environ.update(environment)
    handle = ctypes.c_void_p
    opencl = ctypes.CDLL("libOpenCL.so.1")
    opencl.clCreateContext.restype = opencl.clCreateProgramWithSource.restype = handle
    platform, device = handle(), handle()
    if opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) or opencl.clGetDeviceIDs(
            platform, ctypes.c_uint64(CL_DEVICE_TYPE_GPU), 1, ctypes.byref(device), None):
        raise RuntimeError(f"no device under {environment}")
    context = handle(opencl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))

    def build(text: bytes, options: bytes) -> int:
        source = ctypes.c_char_p(text)
        program = handle(opencl.clCreateProgramWithSource(context, 1, ctypes.byref(source), None, None))
        error = opencl.clBuildProgram(program, 0, None, options, None, None)
        opencl.clReleaseProgram(program)
        return error

    return build


def open_library(path: Path, target: str) -> Builder:
    library = ctypes.CDLL(str(path))
    library.cru_compile.restype = ctypes.POINTER(ctypes.c_int)  # a program starts with its status

    def build(text: bytes, options: bytes) -> int:
        source = File(b"program.cl", text, len(text))
        program = library.cru_compile(ctypes.byref(
            Build(target=target.encode(), inputs=ctypes.pointer(source), input_count=1, options=options)))
        status = program[0]
        library.cru_free_program(program)
        return status

    return build


def time_here(opener: Callable[[], Builder], folder: str, sources: list[vendor.Program],
              runs: int) -> list[float]:
    """The median milliseconds of each build. One that is not counted warms the process first."""
    os.environ.update(XDG_CACHE_HOME=folder)
    os.chdir(folder)
    build = opener()

    def time_one(source: vendor.Program) -> float:
        text = source.path.read_bytes()
        options = " ".join(f'"{word}"' if " " in word else word for word in source.options).encode()
        start = time.perf_counter()
        if error := build(text, options):
            raise RuntimeError(f"{source.path} gives error {error} under {opener}")
        return (time.perf_counter() - start) * 1000

    time_one(SAXPY)
    return [median(time_one(source) for _ in range(runs)) for source in sources]


def time_builds(opener: Callable[[], Builder], sources: list[vendor.Program], runs: int) -> float:
    """The geometric mean, in a new process because a driver reads its environment once."""
    with tempfile.TemporaryDirectory() as folder, \
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return geometric_mean(pool.submit(time_here, opener, folder, sources, runs).result())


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
    sources = [program for name, program in programs.fetch("darktable", arguments.build / "programs").items()
               if fnmatchcase(name, arguments.match)]
    columns: dict[str, list[str]] = {}
    for target in (target for target in arguments.targets.split(",") if target in TARGETS):
        cached = {"OCL_ICD_VENDORS": str(arguments.build / "libcruller-opencl.so"),
                  "CRULLER_TARGETS": target, "CRULLER_THREADS": "", "CRULLER_CACHE_MIB": ""}
        uncached = {**cached, "CRULLER_CACHE_MIB": "0"}
        ways = {"`cru_compile`": partial(open_library, arguments.build / "libcruller.so", target),
                "`clBuildProgram`": partial(open_driver, uncached),
                "`clBuildProgram` on one thread": partial(open_driver, {**uncached, "CRULLER_THREADS": "1"}),
                "`clBuildProgram` from the cache": partial(open_driver, cached)}
        for way, opener in ways.items():
            # The median of three leaves out the build that fills the cache.
            columns[f"{way}, `{target}`"] = [
                f"{time_builds(opener, chosen, runs):.2f}" if chosen else ""
                for chosen, runs in (([SAXPY], SAXPY_RUNS), (sources, 3))]
        if target == INTEL["ProductFamilyOverride"] and sources:
            columns[f"`clBuildProgram` in Intel's runtime, `{target}`"] = [
                f"{time_builds(partial(open_driver, INTEL), chosen, 1):.0f}" for chosen in ([SAXPY], sources)]
    columns["Clang's front end alone"] = [f"{time_front_end():.2f}", ""]
    tables.show("Builds in a warm process, in ms.", ["Call", "saxpy", f"{len(sources)} of darktable"],
                [[way, *figures] for way, figures in columns.items()])
