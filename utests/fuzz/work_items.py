"""The shape of a launch, and the operations across a thread, a sub-group or a work-group.

The size of a sub-group differs between targets, so its operations are used only in ways that give
the same for any multiple of 8.
"""

from dataclasses import dataclass
from math import prod
from random import Random

from expressions import Expressions, Place
from tree import INT, UINT, ULONG, Node, Type

ATOMICS = ("add", "sub", "xor", "or", "min", "max")  # each has a counter to itself


@dataclass(frozen=True)
class Shape:
    local_size: tuple[int, ...]
    group_counts: tuple[int, ...]
    offset: tuple[int, ...]

    @property
    def group_size(self) -> int:
        return prod(self.local_size)

    @property
    def item_count(self) -> int:
        return self.group_size * prod(self.group_counts)

    def padded(self) -> "Shape":
        ones = (1,) * (3 - len(self.offset))
        return Shape(self.local_size + ones, self.group_counts + ones, self.offset + (0,) * len(ones))

    def linear(self, pick: Random, index: str, size: str, has_intrinsics: bool) -> str:
        def query(name: str, axis: int) -> str:
            is_intrinsic = pick.random() < 0.5 and has_intrinsics
            return f"__gen_ocl_get_{name}{axis}()" if is_intrinsic else f"get_{name}({axis})"

        *inner, outermost = range(len(self.offset))
        text = query(index, outermost)
        for axis in reversed(inner):
            text = f"({text}) * {query(size, axis)} + {query(index, axis)}"
        return text

    def declare_ids(self, pick: Random, has_intrinsics: bool) -> str:
        whole = "get_global_id(0)" if self.offset == (0,) else f"group * {self.group_size} + local_id"
        return (f"uint local_id = {self.linear(pick, 'local_id', 'local_size', has_intrinsics)};\n"
                f"uint group = {self.linear(pick, 'group_id', 'num_groups', has_intrinsics)};\n"
                f"uint id = {whole};\n")

    def places(self, pick: Random) -> list[Place]:
        shared = pick.choice(["local_size", "global_size", "num_groups", "global_offset", "group_id"])
        axis = lambda: pick.choice([*range(len(self.offset)), pick.randrange(3), "small % 3"])
        return [Place("id", UINT, is_writable=False), Place("local_id", UINT, is_writable=False),
                Place(f"get_global_id({axis()})", ULONG, is_writable=False),
                Place(f"get_{shared}({axis()})", ULONG, is_uniform=True, is_writable=False)]


def random_shape(pick: Random, is_small: bool) -> Shape:
    shapes = [(16,), (21,), (32,), (8, 2), (3, 5), (2, 4, 2)]
    if not is_small:
        shapes += [(48,), (64,), (75,), (96,), (8, 8), (16, 3), (1, 32), (6, 8), (4, 4, 4), (5, 3, 3)]
    size = pick.choice(shapes)
    counts = [1] * len(size)
    for _ in range(1 if is_small or prod(size) > 48 else pick.randint(1, 2)):
        counts[pick.randrange(len(size))] += 1
    is_moved = pick.random() < 0.25
    return Shape(size, tuple(counts), tuple(is_moved * pick.randrange(1000) for _ in size))


def thread_operation(values: Expressions, width: int) -> Node:
    pick = values.random
    stride = lambda: pick.choice([0, 1, 2, 4, 8, 16])
    region = f"{pick.randrange(8)}, {stride()}, {pick.choice([1, 2, 4, 8])}, {stride()}"
    sources = pick.choice(["$0", "$0, $1", "$0, $1", "$1, 7, $0"])
    block = pick.choice([f"blocks + (id & -{width})", f"local_blocks + (local_id & -{width})"])
    operands = [values.expression(INT), values.expression(INT), values.test()]
    if pick.random() < 0.2:
        return Node(f"__gen_ocl_obwrite({block}, $0);", operands)
    form = pick.choice([
        f"__gen_ocl_region({region}, {sources})", "__gen_ocl_any((int)$2)", "__gen_ocl_all((int)$2)",
        f"__gen_ocl_rgather((ushort)((uint)$1 % 56), {sources})", f"__gen_ocl_obread({block})",
        f"__gen_ocl_obread(words + {pick.choice(['small % 8', 'group', 3])} * 4)"])
    return Node("hash = hash * 5 + $0;", [Node(form, operands)])


def sub_group_operation(values: Expressions, shape: Shape) -> Node:
    pick = values.random
    kind = Type(pick.choice([32, 32, 64]), pick.choice(["signed", "unsigned"]))
    name = pick.choice(["add", "min", "max"])
    leader = "if (lane == 0) atomic_"
    forms = [f"uint all = sub_group_reduce_{name}((uint)x);\n"
             f"{leader}{name}(counters + {ATOMICS.index(name)}, all);",
             f"uint any = sub_group_any((int)$2) != 0, all = sub_group_all((int)$2) != 0;\n"
             f"{leader}or(counters + {ATOMICS.index('or')}, (any | !all << 1) << {pick.randrange(31)});",
             "hash += sub_group_broadcast(x, 0) == intel_sub_group_shuffle(x, 0u);"]
    if name != "add":
        forms.append(f"hash += {name}(sub_group_scan_exclusive_{name}(x), x) - "
                     f"sub_group_scan_inclusive_{name}(x);")
    if shape.group_size % 8 == 0:
        forms += ["hash += intel_sub_group_shuffle(x, first | $1 & 7);",
                  f"hash += intel_sub_group_shuffle_xor(x, {pick.randrange(8)}u);",
                  "hash += sub_group_scan_inclusive_add(x);\n"
                  "hash -= intel_sub_group_shuffle(sub_group_scan_exclusive_add(x), first);",
                  "hash += as_ulong2(sub_group_ballot((int)$2)).x >> first & 0xff;"]
    return Node(f"{{\n{kind} x = $0 >> 8;\nuint lane = get_sub_group_local_id(), first = lane & ~7u;\n"
                f"{pick.choice(forms)}\n}}",
                [values.expression(kind), values.expression(UINT), values.test()])


def work_group_operation(values: Expressions) -> Node:
    pick = values.random
    scope = pick.choice(["reduce", "scan_inclusive", "scan_exclusive"])
    kind = Type(pick.choice([32, 64]), pick.choice(["signed", "unsigned"]))
    return Node(f"hash = hash * 5 + work_group_{scope}_{pick.choice(['add', 'min', 'max'])}"
                f"(({kind})($0 >> 8));", [values.expression(kind)])
