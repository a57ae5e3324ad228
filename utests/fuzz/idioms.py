"""The ways of writing arithmetic that the optimiser and the back ends look for, and near misses.

Each is an expression of a, b and c, which have the wanted type, and of x, y and z, which are the
same values as uint or ulong. It is defined for all of them: OpenCL masks a shift's count.
"""

from random import Random

from tree import Type


def byte_shuffle(pick: Random, bits: int) -> str:
    sources = pick.choice(["x", "x", "xy", "xyz"])
    parts = []
    for to in range(0, bits, 8):
        source, start = pick.choice(sources), pick.randrange(0, bits, 8)
        moved = f"{source} << {to - start}" if to > start else f"{source} >> {start - to}"
        parts.append(pick.choice([f"(({source} >> {start} & 0xff) << {to})",
                                  f"({moved} & {0xff << to:#x}u)", f"({moved} & {0xff << to:#x}u)",
                                  f"({source} & {0xffff << to & (1 << bits) - 1:#x}u)", "0"]))
    pick.shuffle(parts)
    return pick.choice([" | ", " | ", " ^ ", " + "]).join(parts)


def rotation(pick: Random, wanted: Type, bits: int) -> str:
    count = pick.choice([pick.randrange(wanted.bits), 8, wanted.bits // 2])
    rest = wanted.bits - count + (pick.random() < 0.1)
    join, other = pick.choice("||^+"), pick.choice("xxy")
    return pick.choice([f"(x << {count}) {join} (({wanted.unsigned}){other} >> {rest})",
                        f"(x << z) {join} ({other} >> ({bits} - z))", f"(x >> z) {join} (x << -z)",
                        f"((ulong)x << 32 | (uint)y) >> {pick.choice([count, '(z & 31)'])}"])


def bit_field(pick: Random, bits: int) -> str:
    width = pick.choice([pick.randrange(1, bits), 1, 8, 16, 24])
    start = pick.choice([pick.randrange(bits), 0, 8, 16, 24, bits - width])
    mask = f"{(1 << width) - 1:#x}u"
    field = f"{((1 << width) - 1 << start) % (1 << bits):#x}u"
    signed = Type(bits, "signed")
    return pick.choice([
        f"x >> {start} & {mask}", f"({signed})x >> {start} & {mask}", f"x << {start} >> {bits - width}",
        f"({signed})(x << {start}) >> {bits - width}", f"x & ~{field} | y << {start} & {field}",
        f"(x & {field}) >> {start}", "x >> y & (1u << z) - 1", f"(x & {field}) != 0 ? y : z",
        "(x ^ y) & z ^ y", "x & z | y & ~z", "x & y | z & (x | y)", "x & ~y", "x | ~y", "x ^ ~y",
        "x ^ y ^ z", "x & y | z", "x | y | z", "(x ^ y) + z", f"x << {start} | y", "x & x - 1", "x & -x",
        f"(x >> {start} & 0xff) {pick.choice('+-*&|')} (y >> 16 & 0xffff)",
        f"({signed})(char)(x >> {start}) * (short)(y >> 16)"])


def bound(pick: Random, wanted: Type) -> str:
    low, high = (f"({wanted}){value}" for value in pick.choices(
        [0, 1, -1, 7, 127, -128, 255, 32767, -32768, 65535, pick.randint(-999, 999)], k=2))
    first, second = pick.choices(["min", "max"], k=2)
    order = pick.choice(["<", "<=", ">", ">="])
    return pick.choice([
        f"min(max(a, {low}), {high})", f"max(min(a, {high}), {low})", f"{first}({second}(a, b), c)",
        f"a < {low} ? {low} : a > {high} ? {high} : a", f"a {order} b ? a : b", f"a {order} b ? b : a",
        f"a {order} {low} ? a : {high}", "max(min(a, b), min(max(a, b), c))", "a < 0 ? -x : x",
        "a > b ? x - y : y - x", "a > b ? x - y : 0", f"a >= {low} && a <= {high}",
        f"x + {pick.randint(-9, 9)} {order} y", f"({wanted})(x ^ 1UL << {wanted.bits - 1}) {order} b"])


def product(pick: Random, bits: int) -> str:
    power = lambda: 1 << pick.randrange(bits - 1)
    factor = pick.choice([power() + power(), power() - 1, power(), pick.randrange(1 << 16)])
    addend = pick.randint(-20, 20)
    if pick.random() < 0.4:
        # Multipliers have short forms, so these widths lie on both sides of each one's limit.
        factors = [pick.choice([f"({name} & {(1 << width) - 1:#x}u)", f"(uint)((int){name} >> {32 - width})"])
                   for name, width in zip("xy", pick.choices([8, 15, 16, 17, 17, 24, 25, 32], k=2))]
        return " * ".join(factors) + pick.choice(["", " + z"])
    return pick.choice([
        f"x * {factor}u + y", f"(x << {pick.randint(1, 5)}) + y", f"(x + y) << {pick.randrange(bits)}",
        "x + y + z", "x * y + z", f"(x + y + {addend}) * {factor}u", f"(x + {addend}) * y ^ x * y",
        "(x & 0xffffff) * (y & 0xffffff) + z", "x * (b < c)",
        "mad24((uint)x >> 8, (uint)y >> 8, (uint)z)", "mul24((int)x >> 9, (int)y >> 24)",
        "x + (b < c)", "x - (b == c)", "x & -(b > c)"])


def halves(pick: Random) -> str:
    count = pick.choice([32, 32, 31, 33, pick.randrange(64)])
    whole = pick.choice([
        "(ulong)x << 32 | (uint)y", "upsample((uint)x, (uint)y)", "as_ulong((uint2)((uint)x, (uint)y))",
        "(ulong)(uint)x * (uint)y + z", "(long)(int)x * (int)y", "(ulong)(uint)x + (uint)y",
        "(long)(int)x - (int)y", f"z + ((ulong)(int)x << {pick.randrange(5)})", "(ulong)x * y",
        f"(ulong)((uint)x + {pick.randint(-9, 9)}) + y", "x + y + (ulong)(x + y < x)"])
    return pick.choice([f"(ulong)({whole}) >> {count}", f"(long)({whole}) >> {count}", whole,
                        f"(ulong)({whole}) << {count}", f"(long)({whole}) < (int)z",
                        f"(uint)({whole}) ^ (ulong)({whole}) >> 32", f"(ulong)({whole}) > (uint)z"])


def integer_idiom(pick: Random, wanted: Type) -> str:
    """The body of a function."""
    bits = max(wanted.bits, 32)
    value = pick.choice([lambda: byte_shuffle(pick, bits), lambda: rotation(pick, wanted, bits),
                         lambda: bit_field(pick, bits), lambda: bit_field(pick, bits),
                         lambda: bound(pick, wanted), lambda: product(pick, bits),
                         lambda: halves(pick)])()
    return f"{Type(bits, 'unsigned')} x = a, y = b, z = c;\nreturn {value};"


def float_idiom(pick: Random, wanted: Type) -> str:
    low, high = (f"({wanted}){value}f" for value in
                 pick.choice([(0.0, 1.0), (0.0, 1.0), (-1.0, 1.0), (2.0, 255.0), (4.0, 0.5)]))
    first, second = pick.choices(["fmin", "fmax"], k=2)
    order = pick.choice(["<", "<=", ">", ">=", "==", "!="])
    source = pick.choice(["a", "a * b", "a - b", "-a", f"a * ({wanted})0.015625f", "fma(a, b, c)"])
    return "return " + pick.choice([
        f"fmin(fmax({source}, {low}), {high})", f"fmax(fmin({source}, {high}), {low})",
        f"clamp(({wanted})({source}), fmin({low}, {high}), fmax({low}, {high}))",
        f"{first}({second}(a, b), c)", f"a {order} b ? a : b", f"!(a {order} b) ? b : c",
        f"a != a || b != b || a {order} b ? c : a", f"a == a && a {order} {low} ? b : c",
        f"fabs(a) {order} ({wanted})INFINITY ? b : c", "fma(-a, fabs(b), -c)", "a * b + c",
        "-fabs(a) - b", f"a < {low} ? {low} : a > {high} ? {high} : a", "a - floor(a)"]) + ";"
