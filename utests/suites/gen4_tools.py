"""Takes Ivy Bridge code through intel-gen4disasm and intel-gen4asm.

The two do not share a syntax, and the disassembler leaves some fields out. `expressible` clears or
replaces those first; Haswell has the same fields, and there iga64 checks them.
"""

import re
import struct
import subprocess
from pathlib import Path

NOT, JMPI, WAIT, SEND, MATH, MAD = 0x04, 0x20, 0x30, 0x31, 0x38, 0x5B
# Only the assembler knows these, so the disassembler is shown a `not`.
NEWER_OPCODES = {0x13: "f32to16", 0x14: "f16to32", 0x17: "bfrev", 0x4C: "fbl", 0x4D: "cbit"}
SHARED_FUNCTIONS = {"sampler": 2, "gateway": 3, "render": 5, "thread_spawner": 7, "data": 10}
OPTIONS = {"WE_normal": "", "WE_all": "nomask", "1Q": "", "1H": "", "2Q": "sechalf", "EOT": "",
           "AccWrEnable": "accwrctrl"}
IMMEDIATE, UV, F = 3, 4, 7


def mask(high: int, low: int) -> int:
    return (2 << high) - (1 << low)


def field(bits: int, high: int, low: int) -> int:
    return (bits & mask(high, low)) >> low


def expressible(bits: int) -> int:
    opcode = field(bits, 6, 0)
    if opcode == MAD:
        # Neither tool has a syntax for a replicated source, a place within a register or a flag.
        for start in (64, 85, 106):
            if field(bits, start, start):
                bits &= ~(mask(start, start) | mask(start + 11, start + 9))
        return bits & ~(mask(55, 53) | mask(34, 33))
    # A float is printed with too few digits, and a vector of unsigned nibbles as a byte.
    for file_bit, type_bit in ((37, 39), (42, 44)):
        if field(bits, file_bit + 1, file_bit) == IMMEDIATE and \
                field(bits, type_bit + 2, type_bit) in (UV, F):
            bits &= ~mask(type_bit + 2, type_bit)
    return bits


def significant(bits: int) -> int:
    """Without the fields that the hardware ignores and that the assembler fills in its own way."""
    opcode = field(bits, 6, 0)
    if opcode == MAD:
        return bits
    if field(bits, 33, 32) == 0 and field(bits, 60, 53) == 0:
        bits &= ~mask(36, 34)  # the type of a null destination
    if opcode in (SEND, WAIT):
        bits &= ~(mask(36, 34) | mask(41, 39) | mask(46, 44))
    if opcode == SEND and field(bits, 43, 42) != IMMEDIATE:
        bits &= ~mask(43, 42)
    if opcode == MATH and field(bits, 43, 42) == 0:
        bits &= ~mask(127, 96)  # the region of a null source
    if opcode in (JMPI, WAIT, SEND):
        bits &= ~(mask(9, 9) | mask(13, 12))  # the assembler drops NoMask and the quarter
    return bits


def for_assembler(line: str, bits: int) -> str:
    line = " ".join(line.split())
    text, options = re.fullmatch(r"(.*?) ?\{ (.*) \}", line).groups()
    options = " ".join(OPTIONS.get(option, option) for option in options.split())
    opcode = field(bits, 6, 0)
    if opcode == JMPI:
        # From 8-byte units after the jump to instructions from it.
        return re.sub(r"-?\d+$", lambda units: str(int(units[0]) // 2 + 1), text)
    if opcode == WAIT:
        return re.sub(r"wait\(1\) (n\d).*", r"wait \1", text)
    if opcode == SEND:
        head, name, payload, response = re.fullmatch(
            r"(.* g\d+)<0,1,0>UD (%s).*mlen (\d+) rlen (\d+)" % "|".join(SHARED_FUNCTIONS), text).groups()
        # Of the descriptor, only the lengths are printed for every shared function.
        descriptor = field(bits, 115, 96) | int(response) << 20 | int(payload) << 25
        operand = f"{descriptor:#x}UD" if field(bits, 43, 42) == IMMEDIATE else "a0<0,1,0>UD"
        text = f"{head} {SHARED_FUNCTIONS[name] | ('EOT' in line) << 5:#x} {operand}"
    elif opcode in NEWER_OPCODES:
        text = text.replace("not", NEWER_OPCODES[opcode], 1)
    text = re.sub(r"math (\w+)(.*)", r"math\2 \1", text).replace("<VxH,", "<")
    return f"{text} {{ {options} }}"


def run(program: str, source: Path, *options: str) -> str:
    result = subprocess.run([program, "-g", "7", *options, source], capture_output=True, text=True,
                            check=False)
    if result.returncode != 0 or result.stderr or "***" in result.stdout:
        raise ValueError(f"{program} says: {(result.stderr or result.stdout)[:600]}")
    return result.stdout


def joined(instructions: list[int]) -> bytes:
    return b"".join(significant(bits).to_bytes(16, "little") for bits in instructions)


def round_trip(code: bytes, folder: Path) -> tuple[bytes, bytes]:
    """Each distinct instruction, before and after. Raises ValueError if a tool objects."""
    instructions = sorted({expressible(int.from_bytes(code[start:start + 16], "little"))
                           for start in range(0, len(code), 16)})
    shown = [bits & ~mask(6, 0) | NOT if field(bits, 6, 0) in NEWER_OPCODES else bits
             for bits in instructions]
    (folder / "code").write_text("".join(
        "   { 0x%08x, 0x%08x, 0x%08x, 0x%08x },\n" % struct.unpack("<4I", bits.to_bytes(16, "little"))
        for bits in shown))
    lines = run("intel-gen4disasm", folder / "code").split(";\n")
    (folder / "text").write_text("".join(f"{for_assembler(line, bits)};\n"
                                         for line, bits in zip(lines, instructions)))
    again = [sum(int(word, 16) << 32 * index for index, word in enumerate(re.findall(r"0x\w+", line)))
             for line in run("intel-gen4asm", folder / "text", "-a").splitlines()]
    return joined(instructions), joined(again)
