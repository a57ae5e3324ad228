#!/usr/bin/env python3
"""Holds every #include to the table of folders in docs/architecture.md."""

import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {".c", ".h", ".cpp", ".cl", ".clh", ".def", ".inc"}
LLVM = "LLVM"
PUBLIC_HEADER = "cruller.h"

Rules = dict[str, set[str]]


def source_folders() -> set[str]:
    return {path.name for path in ROOT.iterdir()
            if path.is_dir() and not re.match(r"build|\.", path.name)
            and not (path / "CMakeCache.txt").exists()}


def read_rules(page: str) -> Rules:
    """What each folder may include: folders, the public header, and LLVM."""
    rules: Rules = {}
    for folder, uses in re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", page, re.MULTILINE):
        allowed = {folder, *re.findall(r"`([\w.]+)`", uses)}
        if "all of the above" in uses:
            allowed |= set(rules)
        if "alone" not in uses:
            allowed.add("support")
        if LLVM in uses:
            allowed.add(LLVM)
        rules[folder] = allowed
    return rules


def owner(header: str, folder: Path, folders: set[str]) -> str | None:
    """None for a header of the system's, or one beside the file."""
    if header.startswith("."):
        header = os.path.normpath(folder / header)
    if re.search(r"(^|/)(llvm|clang)(-c|-\d+)?/", header):
        return LLVM
    if header in (PUBLIC_HEADER, f"api/{PUBLIC_HEADER}"):
        return PUBLIC_HEADER
    first, slash, _ = header.partition("/")
    return first if slash and first in folders else None


def find_faults(path: Path, text: str, rules: Rules, folders: set[str]) -> list[str]:
    """A folder that the table leaves out, such as the tests, may use all but LLVM."""
    allowed = rules.get(path.parts[0], folders)
    if "api" in allowed:
        allowed = allowed | {PUBLIC_HEADER}
    faults = []
    for match in re.finditer(r'^[ \t]*#[ \t]*include[ \t]*["<](.*?)[">]', text, re.MULTILINE):
        if (used := owner(match[1], path.parent, folders)) and used not in allowed:
            line = text.count("\n", 0, match.start()) + 1
            faults.append(f"{path}:{line}: error: {path.parts[0]}/ may not use {used} ({match[1]})")
    return faults


def main() -> int:
    rules = read_rules((ROOT / "docs/architecture.md").read_text())
    folders = source_folders()
    paths = sorted(path.relative_to(ROOT) for folder in folders
                   for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES)
    faults = [fault for path in paths
              for fault in find_faults(path, (ROOT / path).read_text("latin-1"), rules, folders)]
    faults += [f"error: the table has no row for {folder}/"
               for folder in sorted({path.parts[0] for path in paths} - set(rules)
                                    - {"bench", "examples", "kernels", "utests"})]

    # What the design rests on stays forbidden, whatever becomes of the table.
    forbidden = [("sim", "ir/ir.h"), ("sim", "backend/passes.h"), ("sim", "../ir/ir.h"),
                 ("ir", "isa/target.h"), ("support", PUBLIC_HEADER), ("cli", "sim/launch.h"),
                 ("driver", "api/compile.h"), ("driver", "support/arena.h"),
                 *((folder, header) for folder in sorted(folders - {"llvm_bridge"})
                   for header in ("llvm-c/Core.h", "clang/AST/AST.h"))]
    faults += [f"error: {folder}/ is let include {header}" for folder, header in forbidden
               if not find_faults(Path(folder, "a.c"), f"#include <{header}>", rules, folders)]
    print(*faults, f"{len(paths)} files, {len(faults)} faults", sep="\n")
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
