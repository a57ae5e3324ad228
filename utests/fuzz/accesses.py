"""Statements that work on the rows of memory.py, in the patterns that passes reorder and join."""

from expressions import Place
from memory import Family, Memory, Row
from tree import UINT, Node, block, sealed
from work_items import ATOMICS


class Accesses(Memory):
    has_long_atomics = False

    def two_rows(self) -> tuple[Row, Row]:
        """They may well be the same memory."""
        first = self.random.choice(self.rows)
        return first, self.random.choice([first, *self.rows_for(first.family, "generic")])

    def operands(self) -> list[Node]:
        """$0 and $1 are numbers, and $2 is a condition."""
        values = self.values
        return [values.expression(UINT, self.random.random() < 0.4), values.expression(UINT),
                values.test()]

    def repoint(self) -> Node:
        variables = [row for row in self.rows if row.is_variable]
        if not variables:
            return self.burst()
        row = self.random.choice(variables)
        name = row.place.name
        other = self.random.choice([other.place.name for other in variables if other.family is row.family
                                    and other.place.space == row.place.space])
        if other != name and self.random.random() < 0.4:
            return Node(f"{{ {row.pointer_type}t = {name}; {name} = {other}; {other} = t; }}")
        is_kept = row.place.space != "private"
        return Node(f"{name} = $0;", [self.pointer(row.family, row.place.space, is_kept)])

    def through_pointer(self) -> Node:
        pick = self.random
        row = pick.choice(self.rows)
        family = row.family
        space = "generic" if self.has_generic_pointers and pick.random() < 0.6 else row.place.space
        slot = pick.randrange(family.slots)
        target, known = f"p[{(slot - family.anchor) * family.slot_stride}]", self.at(row, slot)
        action = pick.choice([f"{known} = $0; {target} = $1; hash += {known};",
                              f"hash += {known}; {target} ^= $1; hash = hash * 3 + {known};",
                              f"hash += {target}; {known} = $1; hash = hash * 3 + {target};",
                              f"p = $2 ? p : 0; if (p) {target} ^= $1; hash += {known};"])
        return Node(f"{{\n{space} {family.element} *p = $3;\n{action}\n}}",
                    [*self.operands(), self.pointer(family, space)])

    def atomic(self, row: Row, slot: str) -> str:
        pick = self.random
        place = self.at(row, slot)
        kind = row.family.element
        name = pick.choice([*ATOMICS, "and", "xchg", "cmpxchg", "inc", "dec"])
        operands = {"inc": "", "dec": "", "cmpxchg": f", ({kind})(hash & 1 ? {place} : 1), ({kind})9"}
        stem = "atomic" if kind.bits == 32 else "atom"
        call = f"{stem}_{name}(&{place}{operands.get(name, f', ({kind})hash')})"
        if pick.random() < 0.4 and self.has_generic_pointers and name in ATOMICS and kind.bits == 32:
            order = pick.choice(["relaxed", "acq_rel"])
            call = (f"atomic_fetch_{name}_explicit((atomic_{kind} *)&{place}, ({kind})hash, "
                    f"memory_order_{order}, memory_scope_work_group)")
        statement = pick.choice([f"{call};", f"{{ {kind} old = {call}; hash += old; }}"])
        is_offered = kind.bits == 32 or (kind.bits == 64 and self.has_long_atomics)
        if is_offered and row.place.space in ("global", "local"):
            return statement
        return f"hash += (*(volatile {row.pointer_type})&{place} ^= 5);"

    def burst(self) -> Node:
        """Loads and stores of neighbouring slots, with nothing between them."""
        pick = self.random
        rows = self.two_rows()
        family = rows[0].family
        span = min(family.slots, pick.choice([2, 4, 8, 12]))
        start = pick.choice([str(pick.randint(0, family.slots - span)),
                             f"$0 % {family.slots - span + 1}"])
        lines = []
        for _ in range(pick.randint(2, 5)):
            row = pick.choice(rows)
            length = pick.randint(1, min(span, 4))
            first = pick.randint(0, span - length)
            slots = [f"start + {first + step}" for step in range(length)][::pick.choice([1, 1, -1, 2])]
            form = pick.choice(["sum = sum * 3 + @;", "sum = sum * 3 + @;", "@ = sum++;", "@ = value;",
                                "@ ^= value;", "@ = 0;", None])
            lines += ([form.replace("@", self.at(row, slot)) for slot in slots] if form
                      else [self.atomic(row, slots[0])])
        return Node(f"{{\n{pick.choice(['int', 'uint', 'size_t'])} start = {start};\n"
                    "ulong value = $1, sum = 1;\n$2hash += sum;\n}",
                    [*self.operands()[:2], sealed([*map(Node, lines)])])

    def permute(self, middle: Node | None = None) -> Node:
        """Holds much of a row in registers, and writes it back in another order."""
        pick = self.random
        source, target = self.two_rows()
        family = source.family
        width = pick.choice([count for count in (1, 1, 2, 3, 4, 4, 8, 16)
                             if count == 1 or (family.slot_stride == 1 and 2 * count <= family.slots)])
        count = min(family.slots // width, pick.choice([3, 8, 24, 48]))
        kind = family.element.but(count=width)
        order = pick.choice([[*reversed(range(count))], pick.sample(range(count), count)])
        loads, stores = [], []
        for index, other in enumerate(order):
            old, new = self.at(source, index * width), self.at(target, index * width)
            value = f"held{other} ^ ({family.element}){index + 1}"
            loads.append(f"{kind} held{index} = {old if width == 1 else f'vload{width}(0, &{old})'};")
            stores.append(f"{new} = {value};" if width == 1 else f"vstore{width}({value}, 0, &{new});")
        return Node("{\n$0}", [sealed([*map(Node, loads), middle or block([]), *map(Node, stores)])])

    def unrolling(self) -> str:
        return self.random.choice(["", "", "", "#pragma unroll\n", "#pragma unroll 1\n",
                                   f"#pragma unroll {self.random.randint(2, 5)}\n"])

    def loop_body(self, family: Family, target: str, source: str, fixed: str) -> str:
        wide = family.element.unsigned.but(bits=max(family.element.bits, 32))
        return self.random.choice([
            f"{target} = {source};", f"{target} = ({wide}){source} * 3 + value;",
            f"{target} ^= {fixed}; hash += {source};", f"{fixed} = ({wide}){fixed} + {source};",
            f"hash = hash * 7 + {source};", f"if ({source} & 1) {target} = value++;",
            f"if (({source} & 7) == 0) break; {target} = value;",
            f"{{ {family.element} t = {target}; {target} = {source}; {source} = t; }}",
            f"{target} = value; value += {source};"])

    def counted_loop(self) -> Node:
        pick = self.random
        rows = self.two_rows()
        family = rows[0].family
        scale = pick.choice([1, 1, 1, 2, 3])
        most = pick.randint(1, min((family.slots - 1) // scale + 1, 33))
        kind = pick.choice(["int", "int", "uint", "long", "size_t", "short", "uchar"])
        low = pick.choice([0, 0, 0, 5, *([-3] if kind in ("int", "long", "short") else [])])
        count = pick.choice([str(most), f"$0 % {most + 1}"])
        head = pick.choice([f"k = {low}; k < end; k += {pick.choice([1, 1, 2, 3])}",
                            f"k = {low}; k != end; k++", f"k = end; k-- > {low};",
                            f"k = {low}; k + 1 <= end; k++"])
        spare = family.slots - 1 - (most - 1) * scale
        slot = lambda: pick.choice([f"k * {scale} + {pick.randint(0, spare) - low * scale}",
                                    f"{family.slots - 1 - pick.randint(0, spare)} - (k - {low}) * {scale}"])
        body = self.loop_body(family, self.at(rows[0], slot()), self.at(rows[1], slot()),
                              self.at(pick.choice(rows), pick.randrange(family.slots)))
        return Node(f"{{\n{kind} end = (int)({count}) + {low};\nuint value = $1;\n{self.unrolling()}"
                    f"for ({kind} {head}) {{\n{body}\n}}\nhash += value;\n}}", self.operands())

    def pointer_loop(self) -> Node:
        """Its pointers stop on a slot of the row, also after the last trip."""
        pick = self.random
        row = pick.choice(self.rows)
        family, space = row.family, row.place.space
        most = pick.randint(1, min(family.slots - 1, 20))
        direction = pick.choice([1, 1, -1])
        step = direction * family.slot_stride
        starts = [(pick.randint(0, family.slots - 1 - most) + (most if direction < 0 else 0)
                   - family.anchor) * family.slot_stride for _ in range(2)]
        body = self.loop_body(family, "*p", "*q", self.at(row, pick.randrange(family.slots)))
        test = pick.choice(["count--", "p != end", "p < end" if step > 0 else "p > end"])
        if test == "count--" and pick.random() < 0.5:
            body += f"\n{pick.choice(['', 'if (value & 2) '])}{{ end = p; p = q; q = end; }}"
        return Node(f"{{\nint count = {pick.choice([str(most), f'$0 % {most + 1}'])};\nuint value = $1;\n"
                    f"{row.pointer_type}p = $3 + {starts[0]}, *q = $4 + {starts[1]}, "
                    f"*end = p + count * {step};\n{self.unrolling()}"
                    f"for (; {test}; p += {step}, q += {step}) {{\n{body}\n}}\nhash += value + (ulong)*p;\n}}",
                    [*self.operands(), self.pointer(family, space), self.pointer(family, space)])

    def reshaped(self) -> Node:
        """An access of another size than the elements'."""
        pick = self.random
        source, target = self.two_rows()
        family = source.family
        if family.slot_stride != 1:
            return self.burst()
        element, size = family.element, family.slots * family.element.bits // 8
        count = pick.choice([count for count in (2, 3, 4, 8, 16) if count <= family.slots])
        starts = family.slots - count + 1
        old, new = f"&{self.at(source, f'$0 % {starts}')}", f"&{self.at(target, f'$1 % {starts}')}"
        first, space = f"&{self.at(target, 0)}", target.place.space
        forms = [f"vstore{count}(vload{count}(0, {old}) ^ $3, 0, {new});",
                 f"vstore{count}($3, $1 % {family.slots // count}, {first});",
                 f"hash += vload{count}($0 % {family.slots // count}, {first}).s{pick.randrange(count):x};",
                 f"(({space} uchar *){first})[$0 % {size}] ^= $1;",
                 f"hash += (({space} char *){first})[{pick.randrange(size)}];",
                 f"{{ struct run {{ {element} e[{count}]; }} t = *({source.place.space} struct run *){old}; "
                 f"*({space} struct run *){new} = t; }}"]
        if count in (2, 4) and family.slots % count == 0:
            vector = f"(({space} {element}{count} *){first})[$0 % {family.slots // count}]"
            forms += [f"{vector} ^= $3;", f"{vector}.y = $1;", f"{vector}.lo = {vector}.hi;"]
        if size >= 16:
            packed = f"(({space} struct packed *)(({space} char *){first} + $0 % {size - 12}))"
            forms += [f"{packed}->l = $1 * 0x100000003UL;", f"hash += {packed}->i;"]
        if element.bits == 16:
            forms += [f"vstore_half((int)$1 * 0x1p-{pick.randint(8, 40)}f, 0, ({space} half *){new});",
                      f"hash += convert_int_sat(vload_half(0, ({source.place.space} half *){old}) * 64);"]
        return Node(pick.choice(forms),
                    [*self.operands(), self.values.expression(element.but(count=count))])

    def statement(self) -> Node:
        return self.random.choice([self.repoint, self.through_pointer, self.burst, self.burst,
                                   self.permute, self.counted_loop, self.counted_loop,
                                   self.pointer_loop, self.reshaped, self.reshaped])()

    def other_rows(self, family: Family, arrays: list[str]) -> list[Place]:
        """For reading, while no work-item writes to the family."""
        size = self.shape.group_size
        shared = [str(self.random.randrange(size)), f"small % {size}"]
        rows = [*shared, f"(local_id + 1) % {size}", f"{size - 1} - local_id", "local_id / 2",
                f"max((int){family.owner} - 1, 0)"]
        return [self.array_place(family, array, row, is_writable=False, is_uniform=row in shared)
                for array in arrays for row in self.random.sample(rows, 2)]

    # All work-items of the group must reach the statements below together.

    def hand_over(self, family: Family) -> Node:
        pick = self.random
        size, owner = self.shape.group_size, family.owner
        moves = [f"({owner} + {pick.randrange(1, size)}) % {size}", f"{size - 1} - {owner}",
                 f"({owner} + small) % {size}", f"local_id ^ {int(size % 2 == 0)}"]
        moved = "".join(f"{row.place.name} += (next - (int){owner}) * {family.row_stride};\n"
                        for row in self.rows if row.family is family and row.is_variable)
        return Node(f"{{\n{family.barrier}\nint next = {pick.choice(moves)};\n{moved}{owner} = next;\n}}")

    def cooperate(self, family: Family, counter: str) -> Node:
        """A stencil, a reduction, a scan, or a sum by whichever work-item comes last."""
        pick = self.random
        size, barrier = self.shape.group_size, family.barrier
        array, slot = pick.choice(family.shared_arrays), str(pick.randrange(family.slots))
        of = lambda row: self.element(family, array, row, slot)
        around = " + ".join(f"(ulong){of(f'local_id + {step}')} * {step + 3}" for step in range(-2, 3))
        fence = f"mem_fence(CLK_LOCAL_MEM_FENCE | {family.fences});"
        return Node(pick.choice([
            f"{{\n{barrier}\nulong sum = local_id >= 2 && local_id < {size - 2} ? {around} : 1;\n"
            f"{barrier}\n{of(family.owner)} = sum;\n}}",
            f"{barrier}\n{self.unrolling()}for (uint step = 64; step; step /= 2) {{\n"
            f"if (local_id < step && local_id + step < {size}) {of('local_id')} ^= "
            f"{of('local_id + step')};\n{barrier}\n}}",
            f"{barrier}\n{self.unrolling()}for (int step = 1; step < {size}; step *= 4) {{\n"
            f"ulong left = local_id >= step ? {of('local_id - step')} : 0;\n{barrier}\n"
            f"{of('local_id')} ^= left * 3;\n{barrier}\n}}",
            f"if (local_id == 0) {counter} = 0;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
            f"{of(family.owner)} = $0;\n{fence}\nif (atomic_inc(&{counter}) == {size - 1}) {{\n{fence}\n"
            f"uint sum = 0;\nfor (int k = 0; k < {size}; k++) sum = sum * 3 + (uint){of('k')};\n"
            f"atomic_add(counters, sum);\n}}\nbarrier(CLK_LOCAL_MEM_FENCE | {family.fences});"]),
            [self.values.expression(UINT)])
