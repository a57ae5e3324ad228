#!/usr/bin/env python3
"""Checks the relative links of Markdown pages with their anchors, and the source files that they name.

A name in backquotes is a source file's if it starts with one of the project's folders, or has no
folder and a source's suffix. It may have wildcards. One with capitals stands for a name.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from folders import source_folders
from sessions import BLOCK, ROOT, all_pages

SUFFIXES = (".c", ".h", ".cpp", ".clh", ".def", ".py", ".tsv")


def blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def anchors(path: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub(blank, path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def with_lines(pattern: str, text: str) -> Iterator[tuple[int, str]]:
    return ((text.count("\n", 0, match.start()) + 1, match[1]) for match in re.finditer(pattern, text))


def judge_link(page: Path, link: str) -> str | None:
    name, _, anchor = link.partition("#")
    path = page.parent / name if name else page
    if not path.exists():
        return f"there is no {name}"
    return f"{path.name} has no heading #{anchor}" if anchor and anchor not in anchors(path) else None


def is_stale(name: str, folders: set[str], files: list[Path]) -> bool:
    first, slash, _ = name.partition("/")
    if slash:
        return first in folders and not any(ROOT.glob(name))
    return name.endswith(SUFFIXES) and not any(file.match(name) for file in files)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="default: the README and docs/")
    pages = parser.parse_args().pages or all_pages()
    folders = source_folders()
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]
    faults = []
    for page in pages:
        text = page.read_text()
        prose = BLOCK.sub(blank, text)
        found = [(line, judge_link(page, link))
                 for line, link in with_lines(r"\]\((?!\w+:)([^)]*)\)", re.sub(r"`[^`]*`", blank, prose))]
        found += [(line, f"no source file is named {name}")
                  for line, name in with_lines(r"`([a-z][a-z0-9_*/.-]*)`", prose)
                  if f"file={name}" not in text and is_stale(name, folders, files)]
        faults += [f"{os.path.relpath(page)}:{line}: error: {fault}" for line, fault in found if fault]
    print(*faults, f"{len(pages)} pages, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
