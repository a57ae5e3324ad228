"""Arguments for hashcat's kernels, as rules for utests/compare/generate.c.

A fast hash's kernel writes only when it cracks, so one work-item's first candidate is the password
of the one digest that it is given.
"""

import hashlib
import struct
from itertools import groupby

PASSWORD = b"hashcat"
CRACKER = 5
# Work-items, all in one group, and the candidates or rounds of each. Tables in local memory need a
# large group to share them.
SIZES = {"bcrypt": (8, 1), "keepass": (256, 4), "whirlpool": (256, 4)}
USUAL_SIZES = (64, 16)
BITMAP_WORDS = 256
BITMAP_SHIFTS = (5, 13)
BASE_ON_THE_LEFT = 10001
# hashlib lacks these two. They are what `hashcat --example-hashes` gives for the password.
KECCAK = bytes.fromhex("203f88777f18bb4ee1226627b547808f38d90d3e106262b5de9ca943b57137b6")
WHIRLPOOL = bytes.fromhex("7ca8eaaaa15eaa4c038b4c47b9313e92")
MD_START = (0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0)
SHA512_START = (0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
                0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179)
MANGLING = [[b":"], [b"c"], [b"u"], [b"r"], [b"$1"], [b"$1", b"$2", b"$3"], [b"^x"], [b"d"], [b"sa@"],
            [b"c", b"$!"], [b"]"], [b"["], [b"T\2"], [b"{"], [b"D\3"], [b"i\2-"]]


def words(data: bytes, order: str = "<") -> list[int]:
    return list(struct.unpack(f"{order}{(len(data) + 3) // 4}I", data + bytes(-len(data) % 4)))


def less_start(digest: bytes, layout: str, start: tuple[int, ...]) -> list[int]:
    """The optimised kernels leave out the last addition of the starting state."""
    code = layout[-1]
    return words(b"".join(struct.pack("<" + code, (value - first) % 256 ** struct.calcsize(code))
                          for value, first in zip(struct.unpack(layout, digest), start)))


def candidate(text: bytes, end: bytes = b"", order: str = "<", length_word: int = 0) -> list[int]:
    """A pw_t: 64 words, then the length."""
    block = words((text + end).ljust(256, b"\0"), order)
    if length_word:
        block[length_word] = 8 * len(text)
    return [*block, len(text)]


def variant(text: bytes, number: int) -> bytes:
    return text[:-2] + bytes((text[-2] ^ number >> 4, text[-1] ^ number & 15))


# For each fast hash: its digest as the kernel holds it, and the form of its candidates.
FAST = {
    "md5": (less_start(hashlib.md5(PASSWORD).digest(), "<4I", MD_START), (b"\x80", "<", 14)),
    "md5-rules": (words(hashlib.md5(PASSWORD).digest()), ()),
    "sha1": (less_start(hashlib.sha1(PASSWORD).digest(), ">5I", MD_START), (b"\x80", ">", 15)),
    "sha256": (less_start(hashlib.sha256(PASSWORD).digest(), ">8I",
                          tuple(word >> 32 for word in SHA512_START)), ()),
    "sha512": (less_start(hashlib.sha512(PASSWORD).digest(), ">8Q", SHA512_START), (b"\x80", ">", 15)),
    "blake2b": (words(hashlib.blake2b(PASSWORD).digest()), ()),
    "keccak256": (words(KECCAK), (b"\x01",)),
    "whirlpool": (words(WHIRLPOOL, ">"), (b"\x80", ">")),
}
RANDOM = "0:0xffffffff"
SLOW = {
    # These two run for millions of instructions whatever their arguments.
    "scrypt": [("*_loop*", "#range", "*", "")],
    "keepass": [("*", "*", "esalt_bufs", f"1 0 0 {RANDOM}*36 64 {RANDOM}*64")],
    "wpa": [("*_comp", "#range", "*", ""),
            *((f"*_aux{version}", "*", "esalt_bufs", f"0*16 8 {RANDOM}*4 2 {RANDOM}*32 {version} "
               f"{RANDOM}*80 121 {RANDOM}*32 0*3 2 0 1 1") for version in (1, 2, 3)),
            ("*", "*", "esalt_bufs", f"{RANDOM}*2 0*14 8 {RANDOM}*4 1 {RANDOM}*200")],
}


def spelled(values: list[int]) -> str:
    return " ".join(f"{value}*{len(list(run))}" for value, run in groupby(values))


def rules(name: str, options: list[str]) -> str:
    digest, form = FAST.get(name, ([0] * 16, ()))
    base, suffix = (PASSWORD[:4], PASSWORD[4:]) if name == "sha256" else (PASSWORD, PASSWORD)
    items, rounds = SIZES.get(name, USUAL_SIZES)
    values = {
        "pws": [word for item in range(items)
                for word in candidate(variant(base, item ^ CRACKER), *form)],
        "combs_buf": [word for item in range(rounds)
                      for word in candidate(variant(suffix, item), b"\x80")],
        "rules_buf": [word for rule in MANGLING
                      for word in words(b"".join(step.ljust(4, b"\0") for step in rule).ljust(128, b"\0"))],
        "@(words_buf_r|bfs_buf)": [0, *(0x80 | item << 8 for item in range(1, rounds))],
        "digests_buf": digest,
        "salt_bufs": [*words(b"salt of 16 bytes".ljust(512, b"\0")), 16, 0, 1024, *[0] * 11],
        "kernel_param": [BITMAP_WORDS - 1, *BITMAP_SHIFTS, 0, 0, rounds, rounds, 1, 0,
                         BASE_ON_THE_LEFT, 0, 0, 0, 0, items, 0],
    }
    places = [int(option.split("=")[1]) for option in options if option.startswith("-DDGST_R")]
    for level, shift in enumerate(BITMAP_SHIFTS, 1):
        for letter, place in zip("abcd", places):
            bitmap = [0] * BITMAP_WORDS
            bitmap[(digest[place] >> shift) % BITMAP_WORDS] = 1 << digest[place] % 32
            values[f"bitmaps_buf_s{level}_{letter}"] = bitmap
    rows = [
        *SLOW.get(name, []),
        ("@(m01400_?08|m01400_?16|m06100_?16)", "#range", "*", ""),  # they are empty
        ("*", "#range", "*", f"{items} {items}"),
        ("*", "#once", "*", ""),
        ("*", "#size", "@(pws|tmps)", str(1 << 17)),
        ("*", "#size", "*", str(1 << 13)),
        *(("*", "*", argument, spelled(contents)) for argument, contents in values.items()),
        ("*", "*", "@(tmps|plains_buf)", RANDOM),
        ("*", "*", "*", "0"),
    ]
    return "".join("\t".join(row) + "\n" for row in rows)
