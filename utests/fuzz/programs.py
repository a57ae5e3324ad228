"""Random OpenCL C programs whose results do not depend on the implementation.

Loops have small bounds and each goto burns fuel, so a program ends. Barriers and cross-lane
intrinsics stand only where every work-item arrives. Work-items write only memory that they own
(see memory.py), except by atomics that commute.
"""

from dataclasses import dataclass, replace
from random import Random

from accesses import Accesses
from expressions import INPUT_SIZE, TABLE_SIZE, Expressions, Place
from memory import Family
from tree import INT, UCHAR, UINT, ULONG, Argument, Feature, Node, Type, block, indent, sealed
from work_items import (ATOMICS, Shape, random_shape, sub_group_operation, thread_operation,
                        work_group_operation)

INPUTS = "global const uchar *bytes, constant uint *words, global const ulong *longs"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@dataclass(frozen=True)
class Scope:
    depth: int = 0
    is_convergent: bool = False  # every work-item of the group gets here together
    jumps: tuple[str, ...] = ()  # the statements that may leave it


@dataclass(frozen=True)
class PointerParameter:
    family: Family
    space: str
    view: str  # the type of the struct that holds the pointers, if there is one


@dataclass(frozen=True)
class Function:
    name: str
    parameters: list[Type]
    pointers: list[PointerParameter]


class Generator:
    def __init__(self, seed: int, allowed: Feature) -> None:
        self.random = pick = Random(seed)
        self.allowed = allowed
        widths = pick.choice([(32,), (32, 64), (8, 16, 32), (8, 16, 32, 64), (8, 16, 32, 64)])
        counts = pick.choice([(1,), (1,), (1, 1, 1, 2, 3, 4), (1, 1, 1, 1, 2, 3, 4, 8, 16)])
        types = [Type(bits, kind, count) for bits in widths for kind in ("signed", "unsigned")
                 for count in counts if bits * count <= 512]
        if pick.random() < 0.35:
            float_widths = pick.choice([(32,), (32,), (16,), (16, 32), (32, 64), (16, 32, 64)])
            offered = {16: Feature.HALF in allowed, 32: True, 64: Feature.DOUBLE in allowed}
            types += [Type(bits if offered[bits] else 32, "float", count) for bits in float_widths
                      for count in counts if count <= 4]
        self.values = Expressions(pick, types)
        self.expression = self.values.expression
        self.condition = self.values.test
        has_large_rows = pick.random() < 0.2
        self.shape = random_shape(pick, is_small=has_large_rows)
        self.group_size = self.shape.group_size
        self.has_generic_pointers = pick.random() < 0.3 and Feature.GENERIC_POINTERS in allowed
        self.has_sub_groups = self.has_generic_pointers and pick.random() < 0.7
        has_threads = self.group_size % 16 == 0 and pick.random() < 0.25 and Feature.INTRINSICS in allowed
        self.thread_width = pick.choice([8, 16]) * has_threads
        self.memory = Accesses(self.values, self.shape, self.has_generic_pointers, has_large_rows)
        self.memory.has_long_atomics = pick.random() < 0.2 and Feature.LONG_ATOMICS in allowed
        # Schedulers work within a block, so some programs have few.
        self.branching = pick.choice([0, 0.1, 0.3, 0.5])
        self.memory_share = pick.choice([0.1, 0.3, 0.6])
        self.tables: list[Place] = []
        self.fields = [Place(f"f{index}", self.values.any_type(), pick.choice([0, 0, 0, 3]))
                       for index in range(pick.choice([1, 1, 2, 2, 4]))]
        self.functions: list[Function] = []
        self.declarations: list[Node] = []
        self.name_count = 0
        self.budget = 0
        self.is_in_kernel = False

    def new_name(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def target(self) -> tuple[Node, Place]:
        place = self.random.choice([place for place in self.values.places if place.is_writable])
        self.values.uniform_only = place.is_uniform
        return replace(self.values.access(place, 1), type=None), place

    def assign(self, source: Node) -> Node:
        target, place = self.target()
        return Node("$0 = $1;", [target, self.values.convert(source, place.type)])

    def assignment(self) -> Node:
        target, place = self.target()
        if place.type.count > 1 and self.random.random() < 0.3:
            value = self.expression(place.type.element, place.is_uniform)
            return Node(f"$0.s{self.random.randrange(place.type.count):x} = $1;", [target, value])
        operator = "=" if place.type.kind == "float" else self.random.choice(["=", "^=", "^="])
        return Node(f"$0 {operator} $1;", [target, self.expression(place.type, place.is_uniform)])

    def swap(self) -> Node:
        first, place = self.target()
        other = self.random.choice([other for other in self.values.places
                                    if other.is_writable and other.type == place.type])
        form = self.random.choice([
            f"{{ {place.type} *a = &$0, *b = &$1, t = *a; *a = *b; *b = t; }}",
            f"{{ {place.type} *p = $2 ? &$0 : &$1; *p = $3; }}"])
        if {place.space, other.space} != {"private"}:
            form = "if ($2) $0 = $1; else $1 = $3;"
        return Node(form, [first, replace(self.values.access(other, 1), type=None),
                           self.condition(), self.expression(place.type)])

    def call(self) -> Node:
        memory = self.memory
        functions = [function for function in self.functions
                     if all(memory.rows_for(pointer.family, pointer.space)
                            for pointer in function.pointers)]
        if not functions:
            return self.assignment()
        function = self.random.choice(functions)
        self.budget -= 3
        arguments = [self.expression(parameter) for parameter in function.parameters]
        arguments += [Node(f"({pointer.view})$0", [memory.view(pointer.family, pointer.space)])
                      if pointer.view else memory.pointer(pointer.family, pointer.space)
                      for pointer in function.pointers]
        listed = "".join(f", ${index}" for index in range(len(arguments)))
        first, second = self.random.choices(["r", "s"], k=2)
        return Node(f"{{ ulong got = {function.name}(bytes, words, longs, &{first}, {second}{listed}); "
                    "hash = hash * 3 + got; }", arguments)

    def sweep(self) -> Node:
        """A counted loop whose addresses are affine, as unrolling and address folding like them."""
        pick = self.random
        self.budget -= 1
        buffer = pick.choice(["bytes", "words", "longs"])
        kind = pick.choice(["int", "int", "uint", "long", "size_t", "short"])
        count = pick.choice([str(pick.randint(1, 19)), f"({kind})($0 % 20)"])
        step = pick.randint(1, 3)
        head = pick.choice([f"{kind} k = 0; k < {count}; k += {step}", f"{kind} k = {count}; k > 0; k--",
                            f"{kind} k = 0; k != {count}; k++", f"int k = -3; k <= (int){count}; k++"])
        element = pick.choice([f"{buffer}[k * {step} + base + {pick.randrange(9)}]",
                               f"({buffer} + 90)[(int)k - base]", f"({buffer} + base)[2 * k + 6]",
                               f"{buffer}[(uchar)(k + base * 9)]", "table[(k + base) & 7]"])
        action = pick.choice([f"hash = hash * 7 + {element};", f"hash ^= {element} + $2;",
                              f"if ({element} & 1) {pick.choice(['break', 'continue'])}; hash += k;",
                              f"copy[k & 7] += {element};", "copy[(k + 1) & 7] = copy[k & 7] * 3 + 1;"])
        return Node(f"{{ int base = 10 + $1 % 50; uint copy[8] = {{1, 2, 3}};\n"
                    f"for ({head}) {{ {action} }}\nhash += copy[2] + copy[base & 7]; }}",
                    [self.expression(UINT, pick.random() < 0.5) for _ in range(3)])

    def recurrence(self) -> Node:
        """A loop whose new values are computed while the old ones are still to be read."""
        pick, values = self.random, self.values
        self.budget -= 1
        kind = pick.choice([each for each in values.types if each.kind == "float"] or values.types).element
        first = [self.expression(kind) for _ in range(2)]
        places, values.places = values.places, [Place(name, kind) for name in ("x", "y", "old")]
        steps = [Node(values.idiom(kind), [values.leaf(kind, 0) for _ in range(3)], kind)
                 if pick.random() < 0.6 else self.expression(kind) for _ in range(2)]
        values.places = places
        order = pick.choice(["old = x; x = next; y = $3;", "x = $3; old = next;", "old = y; y = x; x = next;"])
        return Node(f"{{\n{kind} x = $0, y = $1, old = x;\n{self.memory.unrolling()}"
                    f"for (uint k = $4 % 5; k; k--) {{\n{kind} next = $2;\n{values.digest('old', kind)}\n"
                    f"{order}\n}}\n{values.digest('x', kind)}\n}}",
                    [*first, *steps, self.expression(UINT, pick.random() < 0.5)])

    def chase(self) -> Node:
        """Follows a ring of the work-item's own nodes, so that a load gives the next address."""
        pick = self.random
        self.budget -= 1
        name, space = self.new_name("node"), pick.choice(["local", "private"]) if self.is_in_kernel else "private"
        node = f"{space} struct {name}"
        fields = pick.sample([f"{node} *next;", "uint value;", f"{pick.choice(['uint', 'uchar'])} mark;"], 3)
        count, own = (3 * self.group_size, "3 * local_id") if space == "local" else (3, "0")
        self.declarations.append(Node(f"{node} {{ {' '.join(fields)} }} {name}[{count}];"))
        steps = pick.sample(["at = at->next;", "hash = hash * 3 + at->value;",
                             pick.choice(["", "hash += at->mark;", "at->value += at->next->mark;"])], 3)
        return Node(f"{{\n{node} *at = {name} + {own};\nfor (int k = 0; k < 3; k++) "
                    "{ at[k].next = at + (k + 1) % 3; at[k].value = hash + k; at[k].mark = k; }\n"
                    f"at += $0 % 3;\n{self.memory.unrolling()}"
                    f"for (uint k = $1 % 6; k; k--) {{ {' '.join(steps)} }}\n}}",
                    [self.expression(UINT), self.expression(UINT, pick.random() < 0.5)])

    def idiom(self) -> Node:
        form = self.random.choice([
            "{ union { ulong l; uint i[2]; ushort s[4]; uchar c[8]; } u = {hash};\n"
            "u.c[$0 & 7] = $1; u.s[1] += u.i[$1 & 1]; hash = u.l; }",
            "{ bool flag = $2; for (uint k = $0 & 3; k; k--) flag = flag != $3; hash += flag; }",
            "if (($2 && ++hash & 1) || ($3 && hash-- & 2)) hash ^= $0;",
            "{ uint a = $0, b = $1 | 1; hash += a / b; hash ^= (ulong)(a % b) << 20; }",
            "{ long a = hash >> ($0 & 63), b = -(long)$1 - 2; hash += (ulong)(a / b) * 3 + a % b; }",
            "{ uint4 v = (uint4)($0, $1, 3, hash); v[$1 & 3] = 9; v.odd = v.lo; hash += v[$0 & 3]; }",
            "{ uint a = $0, b = $1, c = 5; for (uint k = hash & 3; k--;) { uint t = a; a = b; b = c; "
            "c = t; } hash += a - 2 * b; }",
            "hash += as_uint(shuffle2(as_uchar4($0), as_uchar4((uint)hash), "
            f"as_uchar4({self.random.choice(['$1', f'{self.random.getrandbits(32)}u'])})));"])
        return Node(form, [self.expression(UINT), self.expression(UINT), self.condition(),
                           self.condition()])

    def count_atomically(self) -> Node:
        slot = self.random.randrange(len(ATOMICS))
        if self.random.random() < 0.7 and self.memory.has_long_atomics:
            return Node(f"atom_{ATOMICS[slot]}(long_counters + {slot}, $0);", [self.expression(ULONG)])
        return Node(f"atomic_{ATOMICS[slot]}(counters + {slot}, $0);", [self.expression(UINT)])

    def survey(self, family: Family, is_opening: bool = False) -> Node:
        """Reads the rows of other work-items. At the opening, none has yet written a global one."""
        pick, values, memory = self.random, self.values, self.memory
        arrays = [name for name in family.shared_arrays
                  if not is_opening or family.arrays[name] == "global"]
        others = memory.other_rows(family, arrays)
        rows = memory.rows
        owned = [row.place for row in rows if row.family is family]
        memory.rows = [row for row in rows if row.family is not family]
        values.places = [place for place in values.places if place not in owned] + others
        reads = [self.assign(values.access(place, 1)) for place in others]
        reads += self.statements(Scope(2)).children
        pick.shuffle(reads)
        memory.rows = rows
        values.places = [place for place in values.places if place not in others] + owned
        return Node(f"{'' if is_opening else family.barrier}\n$0{family.barrier}", [sealed(reads)])

    def share_rows(self) -> Node:
        family = self.random.choice(self.memory.families)
        roll = self.random.random()
        if roll < 0.3:
            return self.memory.hand_over(family)
        if roll < 0.55:
            return self.memory.permute(self.memory.hand_over(family))
        if roll < 0.75:
            return self.survey(family)
        counter = self.new_name("arrived")
        self.declarations.append(Node(f"local uint {counter};"))
        return self.memory.cooperate(family, counter)

    def exchange(self) -> Node:
        pick = self.random
        if self.thread_width and pick.random() < 0.5:
            return thread_operation(self.values, self.thread_width)
        if self.has_sub_groups and pick.random() < 0.5:
            return sub_group_operation(self.values, self.shape)
        if self.has_generic_pointers and pick.random() < 0.2:
            return work_group_operation(self.values)
        if pick.random() < 0.75:
            return self.share_rows()
        name = self.new_name("shared")
        if pick.random() < 0.3:
            self.declarations.append(Node(f"local uint {name};"))
            return Node(f"if (local_id == 0) {name} = 7;\n{BARRIER}\n"
                        f"if ($0) atomic_{pick.choice(ATOMICS)}(&{name}, $1);\n{BARRIER}\n"
                        f"hash += {name};\n{BARRIER}", [self.condition(), self.expression(UINT)])
        shared = self.values.any_type()
        self.declarations.append(Node(f"local {shared} {name}[{self.group_size}];"))
        read = Node(f"{name}[(local_id + $0) % {self.group_size}]", [self.expression(UINT)], shared)
        return Node(f"{name}[local_id] = $0;\n{BARRIER}\n$1\n{BARRIER}",
                    [self.expression(shared), self.assign(read)])

    def counter(self) -> str:
        name = self.new_name("i")
        kind = self.random.choice([INT, INT, UINT, UCHAR, ULONG])
        self.declarations.append(Node(f"{kind} {name} = 0;"))
        self.values.places.append(Place(name, kind, is_uniform=True, is_writable=False))
        return name

    def loop(self, scope: Scope) -> Node:
        pick = self.random
        name = self.counter()
        outer = tuple(jump for jump in scope.jumps if jump not in ("break;", "continue;"))
        body = self.statements(Scope(scope.depth + 1, jumps=(*outer, "break;", "continue;")))
        limit = pick.choice([str(pick.randint(1, 5)), "($1 & 3)", "($1 % 5)"])
        label = self.new_name("inside")
        form = pick.choice([
            f"for ({name} = 0; {name} < {limit}; {name}++) {{\n$0}}",
            f"for ({name} = {limit}; {name} > 0; {name}--) {{\n$0}}",
            f"{name} = 0;\ndo {{\n$0}} while (++{name} < {limit});",
            f"{name} = 0;\nwhile ($2 && {name}++ < 3) {{\n$0}}",
            f"{name} = 0;\nif ($2) goto {label};\nfor (; {name} < {limit}; {name}++) {{\n"
            f"hash += {name} + 1;\n{label}:;\n$0}}"])
        return Node(form, [body, self.expression(UINT, pick.random() < 0.4), self.condition()])

    def switch(self, scope: Scope) -> Node:
        pick = self.random
        labels = [f"case {case}:" for case in pick.sample(range(8), pick.randint(1, 5))]
        labels.insert(pick.randint(0, len(labels)), pick.choice(["default:", "case 100:"]))
        inner = Scope(scope.depth + 2, jumps=(*scope.jumps, "break;"))
        text = "".join(f"{label};\n${index + 1}{pick.choice(['break;', 'break;', ''])}\n"
                       for index, label in enumerate(labels))
        return Node(f"switch ($0 & 7) {{\n{text}}}", [self.expression(UINT, pick.random() < 0.3),
                                                      *(self.statements(inner) for _ in labels)])

    def maze(self, scope: Scope) -> Node:
        labels = [self.new_name("label") for _ in range(self.random.randint(2, 4))]
        gotos = tuple(f"if (fuel) {{ fuel--; goto {label}; }}" for label in labels)
        inner = Scope(scope.depth + 2, jumps=scope.jumps + gotos)
        parts = [block([*self.statements(inner).children, self.jump(gotos)]) for _ in labels]
        text = "$0" + "".join(f"{label}:;\n${index + 1}" for index, label in enumerate(labels))
        return Node(text, [block([self.jump(gotos)]), *parts])

    def jump(self, jumps: tuple[str, ...]) -> Node:
        return Node(f"if ($0) {{ {self.random.choice(jumps)} }}", [self.condition()])

    def convergent_statement(self, scope: Scope) -> Node:
        if scope.depth >= 2 or self.random.random() < 0.75:
            return self.exchange()
        name = self.counter()
        inner = Scope(scope.depth + 1, is_convergent=True)
        form = self.random.choice([f"for ({name} = 0; {name} < (small & 1) + 2; {name}++) {{\n$0}}",
                                   "if ((small + group) & 1) {\n$0}"])
        return Node(form, [block([*self.statements(inner).children, self.exchange()])])

    def statement(self, scope: Scope) -> Node:
        pick = self.random
        self.budget -= 1
        if scope.is_convergent and pick.random() < 0.25:
            return self.convergent_statement(scope)
        if scope.depth < 4 and self.budget > 0 and pick.random() < self.branching:
            builder = pick.choice([self.loop, self.loop, self.switch, self.maze, None, None, None])
            if builder:
                return builder(scope)
            inner = Scope(scope.depth + 1, jumps=scope.jumps)
            return Node(pick.choice(["if ($0) {\n$1}", "if ($0) {\n$1} else {\n$2}"]),
                        [self.condition(), self.statements(inner), self.statements(inner)])
        if self.memory.rows and pick.random() < self.memory_share:
            self.budget -= 1
            return self.memory.statement()
        roll = pick.random()
        if roll < 0.15 and scope.jumps:
            return self.jump(scope.jumps)
        if roll > 0.95 and self.is_in_kernel:
            return self.count_atomically()
        if 0.8 < roll < 0.82:
            return Node(pick.choice(["r = s;", "s = r;", "r = $0 ? r : s;"]), [self.condition()])
        return pick.choice([self.call, self.call, self.swap, self.sweep, self.idiom, self.recurrence,
                            self.chase, *8 * [self.assignment]])()

    def statements(self, scope: Scope) -> Node:
        return block([self.statement(scope) for _ in range(self.random.randint(1, 3))])

    def body(self, scope: Scope, budget: int) -> Node:
        self.budget = budget
        statements = []
        while self.budget > 0:
            statements.append(self.statement(scope))
        return block(statements)

    def initial_value(self, place: Place) -> Node:
        self.values.uniform_only = place.is_uniform
        return self.random.choice([self.values.load, self.values.make])(place.type, 1)

    def table(self, space: str, element: Type, length: int) -> tuple[Place, Node]:
        place = Place(self.new_name("table"), element, length, is_uniform=True, space=space,
                      is_writable=space == "private" and self.random.random() < 0.3)
        listed = ", ".join(str(self.values.constant(element)) for _ in range(length))
        return place, Node(f"{space} {element} {place.name}[{length}] = {{{listed}}};")

    def declare_variables(self, count: int) -> list[Node]:
        """Returns the statements that give them their first values."""
        pick = self.random
        starts = []
        if pick.random() < 0.25:
            place, declaration = self.table("private", self.values.any_type(), pick.choice([4, 9, 20]))
            self.values.places.append(place)
            self.declarations.append(declaration)
        for _ in range(count):
            length = pick.choice([2, 3, 5, 8, 17]) if pick.random() < 0.12 else 0
            place = Place(self.new_name("v"), self.values.any_type(), length, pick.random() < 0.25)
            self.declarations.append(Node(f"{place.type} {place.name}[{length}] = {{0}};" if length
                                          else f"{place.type} {place.name} = 0;"))
            element = f"[{pick.randrange(length)}]" if length else ""
            starts.append(Node(f"{place.name}{element} = $0;", [self.initial_value(place)]))
            self.values.places.append(place)
        return starts

    def record_places(self, *names: str) -> list[Place]:
        return [replace(field, name=f"{name}.{field.name}") for name in names for field in self.fields]

    def digests(self, places: list[Place]) -> Node:
        """A global place needs none, as the test compares its buffer."""
        def digest(place: Place) -> Node:
            if not place.length:
                return Node(self.values.digest(place.name, place.type))
            element = place.forms[0].replace("$0", "k") if place.forms else f"{place.name}[k]"
            return Node(f"for (int k = 0; k < {place.length}; k++) "
                        f"{{ {self.values.digest(element, place.type)} }}")

        return block([digest(place) for place in places
                      if place.is_writable and place.space != "global"])

    def pointer_parameters(self) -> tuple[list[PointerParameter], str]:
        pick, memory = self.random, self.memory
        families = pick.choices(memory.families, k=pick.choice([0, 1, 2, 2]))
        pointers, listed = [], ""
        for family in families:
            name, space, view = self.new_name("row"), memory.any_space(family, is_kept=False), ""
            if pick.random() < 0.25:
                view = memory.add_view(family, space, name)
            else:
                memory.add_pointer(family, space, name)
            is_restrict = families.count(family) == 1 and pick.random() < 0.5
            listed += f", {view or f'{space} {family.element} *' + 'restrict' * is_restrict} {name}"
            pointers.append(PointerParameter(family, space, view))
        return pointers, listed

    def function(self) -> Node:
        pick = self.random
        name = self.new_name("function")
        parameters = [Place(self.new_name("p"), self.values.any_type(), is_uniform=True)
                      for _ in range(pick.randint(1, 3))]
        self.values.places = parameters + self.record_places("s", "(*out)") + self.tables
        self.memory.rows = []
        self.declarations = []
        pointers, listed_pointers = self.pointer_parameters()
        starts = self.declare_variables(pick.randint(1, 3))
        body = self.body(Scope(1, jumps=("return hash;", "*out = r; return 1;")), pick.randint(2, 5))
        self.functions.append(Function(name, [place.type for place in parameters], pointers))
        listed = "".join(f", {place.type} {place.name}" for place in parameters)
        return Node(f"{pick.choice(['static', '__attribute__((noinline))'])} ulong {name}({INPUTS}, "
                    f"struct record *out, struct record s{listed}{listed_pointers}) {{\n"
                    "ulong hash = 0;\nuint fuel = 4;\nstruct record r = s;\n$0$1$2$3return hash;\n}",
                    [block(self.declarations), block(starts), body, self.digests(parameters)])

    def opening(self) -> list[Node]:
        """What comes before any global write, where a compiler takes the most liberties with loads."""
        family = self.random.choice(self.memory.families)
        return self.random.choice([lambda: [], lambda: [self.survey(family, is_opening=True)],
                                   lambda: [self.memory.permute()],
                                   lambda: [self.memory.permute(self.memory.hand_over(family))]])()

    def arguments(self) -> list[Argument]:
        pick = self.random
        numbers = lambda kind, count: [self.values.number(kind.bits) for _ in range(count)]
        items = self.shape.item_count
        listed = [Argument("global ulong *", "out", ULONG, [0], items, is_output=True),
                  Argument("global uint *", "counters", UINT, numbers(UINT, len(ATOMICS)),
                           len(ATOMICS), is_output=True),
                  Argument("global ulong *", "long_counters", ULONG, numbers(ULONG, len(ATOMICS)),
                           len(ATOMICS), is_output=True),
                  Argument("global const uchar *", "bytes", UCHAR, numbers(UCHAR, 61), INPUT_SIZE),
                  Argument("constant uint *", "words", UINT, numbers(UINT, 61), INPUT_SIZE),
                  Argument("global const ulong *", "longs", ULONG, numbers(ULONG, 61), INPUT_SIZE),
                  Argument("uint", "small", UINT, [pick.randrange(100)]),
                  Argument("ulong", "large", ULONG, numbers(ULONG, 1)), *self.memory.arguments()]
        if self.thread_width:
            listed.append(Argument("global int *", "blocks", INT, numbers(INT, 13), items,
                                   is_output=True))
        return pick.sample(listed, len(listed))

    def kernel(self, arguments: list[Argument]) -> Node:
        pick, values = self.random, self.values
        self.is_in_kernel = True
        self.memory.rows = []
        values.places = [*self.shape.places(pick), *self.tables,
                         Place("small", UINT, is_uniform=True, is_writable=False),
                         Place("large", ULONG, is_uniform=True, is_writable=False)]
        self.declarations = self.memory.declare_arrays()
        heading = ""
        if self.thread_width:
            heading = f"__gen_ocl_force_simd{self.thread_width}();\n"
            self.declarations.append(Node(f"local int local_blocks[{self.group_size}] "
                                          "__attribute__((aligned(16)));\nlocal_blocks[local_id] = id;"))
            values.places += [Place("blocks[id]", INT, space="global"),
                              Place("local_blocks[local_id]", INT, space="local")]
        starts = self.declare_variables(pick.choice([2, 2, 3, 3, 3, 4, 4, 6, 6, 10, 16, 40]))
        values.places += self.record_places("r", "s")
        digests = self.digests(values.places)
        self.declarations += [self.memory.declare_pointer(self.new_name("pointer"))
                              for _ in range(pick.choice([0, 0, 1, 2, 3]))]
        starts += self.opening()
        body = self.body(Scope(is_convergent=True), pick.choice([5, 5, 8, 8, 12, 12, 16, 32]))
        ending = self.body(Scope(jumps=("out[id] = hash; return;",)), pick.choice([0, 0, 0, 5]))
        size = f"__attribute__((reqd_work_group_size{self.shape.padded().local_size}))\n"
        listed = ",\n".join(f"{argument.declared_type} {argument.name}" for argument in arguments)
        return Node(
            f"{pick.choice(['', '', size])}kernel void run({listed}) {{\n{heading}"
            f"{self.shape.declare_ids(pick, Feature.INTRINSICS in self.allowed)}uint fuel = 9;\n"
            "ulong hash = 0;\nstruct record r = {0}, s = {0};\n$0$1$2$3$4out[id] = hash;\n}",
            [block(self.declarations), block(starts), body, digests, ending])


@dataclass
class Program:
    tree: Node
    shape: Shape
    options: list[str]
    arguments: list[Argument]
    source: str = ""

    def __post_init__(self) -> None:
        self.write_source()

    def write_source(self) -> None:
        """To be called after each change to the tree."""
        self.source = indent(str(self.tree))

    @property
    def features(self) -> Feature:
        """Those that it uses and that one of our targets lacks."""
        none = Feature(0)
        return ((Feature.DOUBLE if "double" in self.source else none)
                | (Feature.LONG_ATOMICS if "atom_" in self.source else none))


def generate(seed: int, allowed: Feature) -> Program:
    generator = Generator(seed, allowed)
    pick, values = generator.random, generator.values
    tables = [generator.table("constant", values.any_type(), pick.choice([2, 5, 16]))
              for _ in range(pick.randrange(3))]
    generator.tables = [place for place, _ in tables]
    arguments = generator.arguments()
    functions = [generator.function() for _ in range(pick.choice([0, 0, 0, 0, 0, 1, 1, 1, 2, 3]))]
    functions.append(generator.kernel(arguments))
    fields = "".join(f"{field.type} {field.name}{f'[{field.length}]' if field.length else ''};\n"
                     for field in generator.fields)
    words = ", ".join(f"{values.number(32)}u" for _ in range(TABLE_SIZE))
    heading = [f"struct record {{\n{fields}}};",
               "struct __attribute__((packed, may_alias)) packed { char c; int i; long l; };",
               f"constant short table[8] = {{{str(pick.sample(range(-999, 999), 8))[1:-1]}}};",
               f"constant uint word_table[] = {{{words}}};", *values.helpers.values()]
    tree = Node("#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n$0",
                [block([*map(Node, heading), *(table for _, table in tables), *functions])])
    options = ["-cl-std=CL2.0" if generator.has_generic_pointers else "-cl-std=CL1.2", "-w"]
    return Program(tree, generator.shape, options, arguments)
