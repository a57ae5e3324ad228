"""Runs programs on the host, compiled without optimisation and, if asked, with traps on undefined
behaviour."""

import struct
import subprocess
import tempfile
from itertools import cycle, islice
from pathlib import Path

from programs import Program

HERE = Path(__file__).resolve().parent
CLANG = "clang-22"
TRAPS = "signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment,float-cast-overflow"
# The driver would start a process for each file, which takes as long as to compile it.
COMPILE = [CLANG, "-cc1", "-emit-obj", "-disable-llvm-verifier", "-discard-value-names", "-w",
           "-mrelocation-model", "pic", "-pic-level", "2", "-ffp-contract=off", "-cl-std=CL2.0",
           "-O0", "-finclude-default-header", "-fdeclare-opencl-builtins",
           "-isystem", "/usr/lib/llvm-22/lib/clang/22/include", "-include", str(HERE / "host_intrinsics.cl")]
PACKING = {8: "B", 16: "H", 32: "I", 64: "Q"}
ALIGNMENT = 128
TIMEOUT_SECONDS = 120

Outputs = dict[str, list[int]]  # by the name of the buffer


class InvalidProgram(Exception):
    pass


def run(command: list[str | Path], given: bytes = b"") -> bytes:
    result = subprocess.run(command, input=given, capture_output=True, timeout=TIMEOUT_SECONDS,
                            check=False)
    if result.returncode:
        raise InvalidProgram(f"{Path(command[0]).name} gave status {result.returncode} for "
                             f"{command[-1]}\n{result.stderr.decode()}")
    return result.stdout


class Launch:
    """A program's buffers, laid end to end, and the call that passes them."""

    def __init__(self, program: Program) -> None:
        memory = bytearray()
        passed, self.layouts = [], {}
        for argument in program.arguments:
            bits = argument.element.bits
            values = [value % (1 << bits) for value in argument.values]
            if not argument.length:
                passed.append(f"{values[0]}UL")
                continue
            layout = f"{argument.length}{PACKING[bits]}"
            passed.append(f"({argument.declared_type})(memory + {len(memory)})")
            if argument.is_output:
                self.layouts[argument.name] = layout, len(memory)
            memory += struct.pack(layout, *islice(cycle(values), argument.length))
            memory += bytes(-len(memory) % ALIGNMENT)
        shape = program.shape.padded()
        self.entry = f"void enter(size_t memory) {{ run({', '.join(passed)}); }}\n"
        self.input = struct.pack("9I", *shape.local_size, *shape.group_counts, *shape.offset) + memory

    def outputs(self, memory: bytes) -> Outputs:
        return {name: list(struct.unpack_from(layout, memory, start))
                for name, (layout, start) in self.layouts.items()}


class Host:
    """The built-ins are linked once, into a launcher that loads each program."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.launcher = self.folder / "host_launch"
        newest = max(path.stat().st_mtime for path in HERE.glob("host*"))
        if not self.launcher.exists() or self.launcher.stat().st_mtime < newest:
            self.build_launcher()

    def build_launcher(self) -> None:
        # Another run may share the folder, so the launcher appears only when it is whole.
        with tempfile.TemporaryDirectory(dir=self.folder) as work:
            built_ins, launcher = Path(work, "built_ins.o"), Path(work, "launcher")
            run([*COMPILE, "-o", built_ins, HERE / "host_builtins.cl"])
            # Programs take the conversions of half from libgcc_s.
            run([CLANG, "-O1", "-rdynamic", "-Wl,--no-as-needed", "-lgcc_s", "-o", launcher,
                 HERE / "host_launch.c", built_ins, "-lm"])
            launcher.replace(self.launcher)

    def run(self, programs: dict[str, Program], has_traps: bool = True) -> dict[str, Outputs]:
        """The traps double the cost."""
        launches = {name: Launch(program) for name, program in programs.items()}
        outputs = {}
        with tempfile.TemporaryDirectory(dir=self.folder) as work:
            paths = {name: Path(work, f"{name}.cl") for name in programs}
            for name, path in paths.items():
                path.write_text(programs[name].source + launches[name].entry)
            traps = [f"-fsanitize={TRAPS}", f"-fsanitize-trap={TRAPS}"] * has_traps
            run([*COMPILE, *traps, *paths.values()])
            for name, path in paths.items():
                linked = path.with_suffix(".so")
                run(["ld", "-shared", "-o", linked, path.with_suffix(".o")])
                outputs[name] = launches[name].outputs(run([self.launcher, linked], launches[name].input))
        return outputs
