#!/usr/bin/env python3
"""Reads our code objects with ROCm's code object manager, by the calls that ROCm's runtime makes.

What it finds of each kernel and its arguments must be what it finds in clang's binary of the same
source.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from ctypes import byref, c_int, c_size_t, c_uint64
from pathlib import Path
from typing import Union

import vendor

SOURCE = """
typedef struct { char small; long large; } pair;
kernel void every_kind(global int *restrict out, constant float4 *in, local short *shared, pair value,
                       char tiny, int3 wide, read_only image2d_t image, sampler_t sampler) {
  *out = value.large + tiny + wide.z + in->y + *shared;
}
__attribute__((reqd_work_group_size(8, 4, 2), vec_type_hint(float4), work_group_size_hint(8, 4, 2)))
kernel void attributes(volatile global int *out) {
  local volatile int shared[10];
  shared[out[0]] = out[1];
}
"""
SAME_IN_KERNEL = (".symbol", ".wavefront_size", ".vec_type_hint",
                  ".reqd_workgroup_size", ".workgroup_size_hint", ".group_segment_fixed_size",
                  ".uses_dynamic_stack")
SAME_IN_ARGUMENT = (".name", ".type_name", ".value_kind", ".offset", ".size", ".address_space",
                    ".access", ".pointee_align", ".is_const", ".is_restrict", ".is_volatile")
OPTIONAL = {".language", ".language_version"}
EXECUTABLE = 8
STRING, MAP, LIST = 1, 2, 3

Node = Union[str, list["Node"], dict[str, "Node"]]


class Comgr:
    """Each of its handles is a structure of one 64-bit number."""

    def __init__(self, path: Path):
        self.library = ctypes.CDLL(str(path))

    def call(self, name: str, *arguments) -> None:
        if status := getattr(self.library, f"amd_comgr_{name}")(*arguments):
            sys.exit(f"FAIL amd_comgr_{name} gives status {status}")

    def string(self, name: str, handle: c_uint64) -> str:
        size = c_size_t()
        self.call(name, handle, byref(size), None)
        text = ctypes.create_string_buffer(size.value)
        self.call(name, handle, byref(size), text)
        return text.value.decode()

    def tree(self, node: c_uint64) -> Node:
        kind = c_int()
        self.call("get_metadata_kind", node, byref(kind))
        if kind.value == STRING:
            return self.string("get_metadata_string", node)
        if kind.value == LIST:
            size = c_size_t()
            self.call("get_metadata_list_size", node, byref(size))
            items = [c_uint64() for _ in range(size.value)]
            for index, item in enumerate(items):
                self.call("index_list_metadata", node, c_size_t(index), byref(item))
            return [self.tree(item) for item in items]
        entries = {}

        @ctypes.CFUNCTYPE(c_int, c_uint64, c_uint64, ctypes.c_void_p)
        def visit(key: int, value: int, _) -> int:
            entries[self.tree(c_uint64(key))] = self.tree(c_uint64(value))
            return 0

        self.call("iterate_map_metadata", node, visit, None)
        return entries

    def read(self, binary: Path) -> tuple[str, Node]:
        """The name of the instruction set, and the metadata."""
        data, root = c_uint64(), c_uint64()
        content = binary.read_bytes()
        self.call("create_data", EXECUTABLE, byref(data))
        self.call("set_data", data, c_size_t(len(content)), content)
        self.call("get_data_metadata", data, byref(root))
        metadata = self.tree(root)
        for kernel in metadata["amdhsa.kernels"]:
            self.call("symbol_lookup", data, kernel[".symbol"].encode(), byref(c_uint64()))
        return self.string("get_data_isa_name", data), metadata


def facts(isa_name: str, metadata: Node) -> dict[str, object]:
    found = {"the instruction set": isa_name, "amdhsa.target": metadata["amdhsa.target"],
             "amdhsa.version": metadata["amdhsa.version"]}
    for kernel in metadata["amdhsa.kernels"]:
        name = kernel[".name"]
        found[f"the keys of {name}"] = sorted(kernel.keys() - OPTIONAL)
        found |= {f"{name}{key}": kernel.get(key) for key in SAME_IN_KERNEL}
        for index, argument in enumerate(kernel[".args"]):
            if not argument[".value_kind"].startswith("hidden"):
                found |= {f"{name}.args[{index}]{key}": argument.get(key) for key in SAME_IN_ARGUMENT}
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cruller", type=Path, required=True)
    parser.add_argument("--prefix", type=Path, required=True, help="where to install the library")
    parser.add_argument("targets", nargs="+", metavar="TARGET_ID", help="as clang spells it")
    arguments = parser.parse_args()
    comgr = Comgr(vendor.install("rocm-comgr=6.3.3", arguments.prefix, "lib/libamd_comgr.so"))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "k.cl"), Path(folder, "k.co")
        source.write_text(SOURCE)
        for target in arguments.targets:
            found = []
            for command in ([arguments.cruller, "compile", "-t", target],
                            [*vendor.clang_command(target), "-nogpulib"]):
                subprocess.run([*command, "-cl-std=CL1.2", "-cl-kernel-arg-info", "-o", binary, source],
                               check=True)
                found.append(facts(*comgr.read(binary)))
            ours, theirs = found
            differing = sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key))
            for key in differing:
                print(f"FAIL {target}: {key} is {ours.get(key)}, and clang's is {theirs.get(key)}")
            print(f"{target}: {len(theirs) - len(differing)} of {len(theirs)} facts agree")
            failures += len(differing)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
