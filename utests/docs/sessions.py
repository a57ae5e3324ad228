#!/usr/bin/env python3
"""Runs the commands that Markdown pages show, and compares what they print with what is shown.

Each page has a folder and a shell of its own. The folder holds links to the build and to the project's
bench/, examples/, kernels/ and utests/, and the built `cruller` is on the path. A block is one of:

    ```c file=NAME           is written to NAME at that point. The paragraph before it must give
                             `NAME`, since a rendered page hides this line.
    ```console               has commands after "$ ", each followed by its output and its errors
    ```console figures=any   is the same, but any number matches any other
    ```sh run-by=FILE,...    has commands too slow to run here. Those files, of a test or of ./dev, run
                             them, and so must hold each program, option, variable and plain word.
    ```cmake from=FILE       is an excerpt of that file
    ```text, ```c            holds no commands

"..." matches any text in a line, and alone on a line any lines. A command must succeed, unless it
shows "error:" or the next one is `echo $?`.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
END = "\x1e"  # follows each command's output, with its status


@dataclass
class Step:
    command: str
    start: int  # the page's first line of output, from 0
    shown: list[str] = field(default_factory=list)
    has_any_figures: bool = False
    is_shown: bool = True


def all_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read_session(lines: list[str], start: int, has_any_figures: bool) -> list[Step]:
    steps: list[Step] = []
    for number, line in enumerate(lines, start + 1):
        if steps and not steps[-1].shown and steps[-1].command.endswith("\\"):
            steps[-1].command += "\n" + line
            steps[-1].start = number
        elif line.startswith("$ ") or not steps:
            steps.append(Step(line.removeprefix("$ "), number, has_any_figures=has_any_figures))
        else:
            steps[-1].shown.append(line)
    return steps


def read_heading(block: re.Match[str]) -> tuple[str, dict[str, str]]:
    """A block's language and settings."""
    language, *words = block[1].split() or [""]
    return language, dict(word.partition("=")[::2] for word in words)


def key_words(commands: str) -> set[str]:
    """The programs, options, variables and plain words. Numbers and files are the reader's choice."""
    commands = re.sub(r"(^|\s)#.*", "", commands.replace("\\\n", " "))
    programs = re.findall(r"^\s*(?:\w+=\S*\s+)*(\S+)", commands, re.MULTILINE)
    words = re.findall(r"(?<![^\s(])(-*[a-z][\w-]*(?![^\s)=])|-*\w+(?==))", commands)
    return {*(Path(program).name for program in programs), *words}


def judge_block(block: re.Match[str]) -> str | None:
    """Why nothing tests it, or a reader could not follow it."""
    language, settings = read_heading(block)
    names = settings.get("run-by") or settings.get("from")
    paragraph = block.string[:block.start()].rstrip().rpartition("\n\n")[2]
    if "file" in settings and f"`{settings['file']}`" not in paragraph:
        return f"the paragraph before this block does not name `{settings['file']}`"
    if not names:
        is_sound = "file" in settings or language in ("console", "text", "c")
        return None if is_sound else "nothing tests this block; see --help"
    paths = [ROOT / name for name in names.split(",")]
    if not all(path.is_file() for path in paths):
        return f"there is no {names}"
    text = "".join(path.read_text() for path in paths)
    if "from" in settings:
        return None if block[2] in text else f"this is not in {names}"
    missing = sorted(word for word in key_words(block[2])
                     if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
    return f"{names} does not run this: it lacks {', '.join(missing)}" if missing else None


def find_untested(page: str) -> list[tuple[int, str]]:
    """The line of each such block, and why."""
    faults = [(block.start(), fault) for block in BLOCK.finditer(page) if (fault := judge_block(block))]
    prose = BLOCK.sub(lambda block: re.sub(".", "x", block[0]), page)
    faults += [(match.start(), "a block must be fenced with ```, at the start of its line")
               for match in re.finditer(r"(?<=\n\n)(    |\t)|^ *(```|~~~)", prose, re.MULTILINE)]
    return [(page.count("\n", 0, offset) + 1, fault) for offset, fault in sorted(faults)]


def read_steps(page: str) -> list[Step]:
    steps = []
    for block in BLOCK.finditer(page):
        language, settings = read_heading(block)
        start = page.count("\n", 0, block.start(2))
        if "file" in settings:
            command = f"install -D -m 644 /dev/stdin '{settings['file']}' <<'```'\n{block[2]}```"
            steps.append(Step(command, start, is_shown=False))
        elif language == "console":
            steps += read_session(block[2].splitlines(), start, settings.get("figures") == "any")
    return steps


def run_steps(steps: list[Step], build: Path) -> list[tuple[str, int]]:
    """The output and the status of each."""
    script = f"end() {{ printf '{END}%s{END}' $1; return $1; }}\n"
    script += "".join(f"{step.command}\nend $?\n" for step in steps)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "build").symlink_to(build)
        for name in ("bench", "examples", "kernels", "utests"):
            Path(folder, name).symlink_to(ROOT / name)
        environment = {**os.environ, "PATH": f"{build}:{os.environ['PATH']}", "XDG_CACHE_HOME": folder}
        parts = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, text=True,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT, check=False).stdout.split(END)
    if len(parts) != 2 * len(steps) + 1:
        sys.exit(f"the shell ended at `{steps[len(parts) // 2].command}`: {parts[-1]}")
    return list(zip(parts[::2], map(int, parts[1::2])))


def matches(step: Step, output: str) -> bool:
    def normal(line: str) -> str:
        if step.has_any_figures:
            return " ".join(re.sub(r"\d+(\.\d+)?", "0", line).split())
        return line.rstrip()

    pattern = "".join("(?:.*\n)*" if line.strip() == "..." else
                      ".*".join(map(re.escape, normal(line).split("..."))) + "\n"
                      for line in step.shown)
    return bool(re.fullmatch(pattern, "".join(normal(line) + "\n" for line in output.splitlines())))


def check_page(path: Path, build: Path, updates: bool) -> tuple[int, int]:
    """The number of commands, and of those that failed."""
    page = path.read_text()
    lines = page.splitlines()
    steps = read_steps(page)
    results = run_steps(steps, build) if steps else []
    failures = 0
    for index, (step, (output, status)) in reversed(list(enumerate(zip(steps, results)))):
        may_fail = "error:" in output or [step.command for step in steps[index + 1:index + 2]] == ["echo $?"]
        is_as_shown = matches(step, output)
        if updates and step.is_shown and not is_as_shown:
            lines[step.start:step.start + len(step.shown)] = output.splitlines()
        elif not is_as_shown or (status and not may_fail):
            failures += 1
            print(f"{path}:{step.start}: `{step.command}` gave status {status}",
                  *list(difflib.unified_diff(step.shown, output.splitlines(), lineterm=""))[2:], sep="\n")
    if updates:
        path.write_text("\n".join(lines) + "\n")
    return sum(step.is_shown for step in steps), failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="*", type=Path, help="default: the README and docs/")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--update", action="store_true", help="rewrite each output that differs")
    parser.add_argument("--no-run", action="store_true", help="only look for blocks that nothing tests")
    arguments = parser.parse_args()
    pages = arguments.pages or all_pages()
    untested = [f"{page}:{line}: {fault}" for page in pages for line, fault in find_untested(page.read_text())]
    for fault in untested:
        print(fault)
    if arguments.no_run:
        return 1 if untested else 0
    total, failures = map(sum, zip(*(check_page(page, arguments.build.resolve(), arguments.update)
                                     for page in pages)))
    print(f"{total - failures} passed, {failures + len(untested)} failed")
    return 1 if failures or untested or not total else 0


if __name__ == "__main__":
    sys.exit(main())
