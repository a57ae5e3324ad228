"""Random OpenCL C programs whose results do not depend on the implementation.

Loops have small bounds and each goto burns fuel, so a program ends. Barriers and cross-lane
intrinsics stand only where every work-item arrives. Work-items write only memory of their own,
except between two barriers, or by atomics that commute.
"""

from dataclasses import dataclass, replace
from random import Random

from expressions import INPUT_SIZE, Expressions, Place
from tree import INT, UCHAR, UINT, ULONG, Node, Type, block, indent

OWN_WORDS = 4  # of global memory for each work-item, and as many of local
OWN_BYTES = 24
GROUPS = 2
ATOMICS = ("add", "sub", "xor", "or", "min", "max")  # each has a counter to itself
INPUTS = "global const uchar *bytes, constant uint *words, global const ulong *longs"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@dataclass(frozen=True)
class Scope:
    depth: int = 0
    is_convergent: bool = False  # every work-item of the group gets here together
    jumps: tuple[str, ...] = ()  # the statements that may leave it


@dataclass(frozen=True)
class Function:
    name: str
    result: Type
    parameters: list[Type]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = pick = Random(seed)
        widths = pick.choice([(32,), (32, 64), (8, 16, 32), (8, 16, 32, 64), (8, 16, 32, 64)])
        counts = pick.choice([(1,), (1,), (1, 1, 1, 2, 3, 4), (1, 1, 1, 1, 2, 3, 4, 8, 16)])
        types = [Type(bits, kind, count) for bits in widths for kind in ("signed", "unsigned")
                 for count in counts if bits * count <= 512]
        if pick.random() < 0.35:
            float_widths = (32, 64) if seed % 2 else (32,)
            types += [Type(bits, "float", count) for bits in float_widths for count in counts
                      if count <= 4]
        self.values = Expressions(pick, types)
        self.group_size = pick.choice([16, 21, 32, 48, 64, 75, 96])
        self.has_generic_pointers = pick.random() < 0.2
        self.thread_width = pick.choice([8, 16]) * (self.group_size % 16 == 0 and pick.random() < 0.3)
        self.branching = pick.choice([0.1, 0.3, 0.5])
        self.fields = [Place(f"f{index}", self.values.any_type(), pick.choice([0, 0, 0, 3]))
                       for index in range(pick.randint(1, 4))]
        self.functions: list[Function] = []
        self.declarations: list[Node] = []
        self.name_count = 0
        self.budget = 0
        self.is_in_kernel = False

    def new_name(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def expression(self, wanted: Type, is_uniform: bool = False) -> Node:
        self.values.uniform_only = is_uniform
        return self.values.make(wanted, self.random.choice([1, 1, 2, 2, 3]))

    def condition(self) -> Node:
        self.values.uniform_only = self.random.random() < 0.3
        return self.values.condition(self.random.choice([1, 1, 2]))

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
        if "own" in place.name + other.name:
            form = "if ($2) $0 = $1; else $1 = $3;"
        return Node(form, [first, replace(self.values.access(other, 1), type=None),
                           self.condition(), self.expression(place.type)])

    def call(self) -> Node:
        if not self.functions:
            return self.assignment()
        function = self.random.choice(self.functions)
        self.budget -= 3
        arguments = [self.expression(parameter) for parameter in function.parameters]
        listed = "".join(f", ${index}" for index in range(len(arguments)))
        first, second = self.random.choices(["r", "s"], k=2)
        text = f"{function.name}(bytes, words, longs, &{first}, {second}{listed})"
        result = self.values.convert(Node(text, arguments, function.result), ULONG)
        return Node("{ ulong got = $0; hash = hash * 3 + got; }", [result])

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
            "{ uint a = $0, n = $1 & 31; hash += a << n | a >> (32 - n) % 32; }"])
        return Node(form, [self.expression(UINT), self.expression(UINT), self.condition(),
                           self.condition()])

    def memory_statement(self) -> Node:
        pick = self.random
        slot = pick.randrange(len(ATOMICS))
        count = pick.choice([2, 3, 4, 8, 16])
        word = f"own_{pick.choice(['global', 'local'])} + $1 % {OWN_WORDS}"
        forms = [f"atomic_{ATOMICS[slot]}(counters + {slot}, $0);",
                 f"hash += atomic_{pick.choice([*ATOMICS, 'and', 'xchg'])}({word}, $0);",
                 f"hash += atomic_cmpxchg({word}, $2 ? own_global[1] : 0, $0);",
                 f"vstore{count}($3, 0, own_bytes + $1 % {OWN_BYTES - count + 1});",
                 "((global struct packed *)(own_bytes + $1 % 8))->l = $0 * 0x100000003UL;",
                 "hash += ((global struct packed *)(own_bytes + $1 % 8))->i;"]
        if self.has_generic_pointers:
            forms += 3 * ["{ uint spare = $1, *a = &spare, *b = own_local, *c = own_global;\n"
                          "uint *p = $2 ? a : $1 & 1 ? b : c; *p += $0; hash += spare; }"]
        return Node(pick.choice(forms), [self.expression(UINT), self.expression(UINT),
                                         self.condition(), self.expression(UCHAR.but(count=count))])

    def exchange(self) -> Node:
        pick = self.random
        if self.thread_width and pick.random() < 0.6:
            stride = lambda: pick.choice([0, 1, 2, 4, 8, 16])
            region = f"{pick.randrange(8)}, {stride()}, {pick.choice([1, 2, 4, 8])}, {stride()}"
            form = pick.choice([f"__gen_ocl_region({region}, $0, $1)", "__gen_ocl_any((int)$2)",
                                "__gen_ocl_rgather((ushort)((uint)$1 % 40), $0, $1)",
                                "__gen_ocl_all((int)$2)"])
            operands = [self.expression(INT), self.expression(INT), self.condition()]
            return Node("hash = hash * 5 + $0;", [Node(form, operands)])
        if self.has_generic_pointers and pick.random() < 0.5:
            scope = pick.choice(["reduce", "scan_inclusive", "scan_exclusive"])
            kind = Type(pick.choice([32, 64]), pick.choice(["signed", "unsigned"]))
            return Node(f"hash = hash * 5 + work_group_{scope}_{pick.choice(['add', 'min', 'max'])}"
                        f"(({kind})($0 >> 8));", [self.expression(kind)])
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
        if scope.depth >= 2 or self.random.random() < 0.6:
            return self.exchange()
        name = self.counter()
        inner = Scope(scope.depth + 1, is_convergent=True)
        form = self.random.choice([f"for ({name} = 0; {name} < (small & 1) + 2; {name}++) {{\n$0}}",
                                   "if ((small + get_group_id(0)) & 1) {\n$0}"])
        return Node(form, [block([*self.statements(inner).children, self.exchange()])])

    def statement(self, scope: Scope) -> Node:
        pick = self.random
        self.budget -= 1
        if scope.is_convergent and pick.random() < 0.12:
            return self.convergent_statement(scope)
        if scope.depth < 4 and self.budget > 0 and pick.random() < self.branching:
            builder = pick.choice([self.loop, self.loop, self.switch, self.maze, None, None, None])
            if builder:
                return builder(scope)
            inner = Scope(scope.depth + 1, jumps=scope.jumps)
            return Node(pick.choice(["if ($0) {\n$1}", "if ($0) {\n$1} else {\n$2}"]),
                        [self.condition(), self.statements(inner), self.statements(inner)])
        roll = pick.random()
        if roll < 0.15 and scope.jumps:
            return self.jump(scope.jumps)
        if roll > 0.85 and self.is_in_kernel:
            return self.memory_statement()
        if 0.8 < roll < 0.82:
            return Node(pick.choice(["r = s;", "s = r;", "r = $0 ? r : s;"]), [self.condition()])
        return pick.choice([self.call, self.swap, self.sweep, self.idiom, *8 * [self.assignment]])()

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

    def declare_variables(self, count: int) -> list[Node]:
        """Returns the statements that give them their first values."""
        pick = self.random
        starts = []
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
        return block([Node(f"for (int k = 0; k < {place.length}; k++) "
                           f"{{ {self.values.digest(f'{place.name}[k]', place.type)} }}"
                           if place.length else self.values.digest(place.name, place.type))
                      for place in places if place.is_writable])

    def function(self) -> Node:
        pick = self.random
        parameters = [Place(self.new_name("p"), self.values.any_type(), is_uniform=True)
                      for _ in range(pick.randint(1, 3))]
        function = Function(self.new_name("function"), ULONG, [place.type for place in parameters])
        self.values.places = parameters + self.record_places("s", "(*out)")
        self.declarations = []
        starts = self.declare_variables(pick.randint(1, 3))
        body = self.body(Scope(1, jumps=("return hash;", "*out = r; return 1;")), pick.randint(2, 8))
        self.functions.append(function)
        listed = "".join(f", {place.type} {place.name}" for place in parameters)
        return Node(f"{pick.choice(['static', 'static', '__attribute__((noinline))'])} ulong "
                    f"{function.name}({INPUTS}, struct record *out, struct record s{listed}) {{\n"
                    "ulong hash = 0;\nuint fuel = 4;\nstruct record r = s;\n$0$1$2$3return hash;\n}",
                    [block(self.declarations), block(starts), body, self.digests(parameters)])

    def kernel(self) -> Node:
        pick = self.random
        self.is_in_kernel = True
        self.declarations = []
        self.values.places = [
            Place("id", UINT, is_writable=False), Place("local_id", UINT, is_writable=False),
            Place("get_global_id(0)", ULONG, is_writable=False),
            Place("get_group_id(0)", ULONG, is_uniform=True, is_writable=False),
            Place("small", UINT, is_uniform=True, is_writable=False),
            Place("large", ULONG, is_uniform=True, is_writable=False)]
        starts = self.declare_variables(pick.choice([3, 6, 10, 16, 40]))
        self.values.places += [*self.record_places("r", "s"), Place("own_local", UINT, OWN_WORDS)]
        digests = self.digests(self.values.places)
        self.values.places += [Place("own_global", UINT, OWN_WORDS),
                               Place("own_bytes", UCHAR, OWN_BYTES)]
        body = self.body(Scope(is_convergent=True), pick.choice([8, 20, 40]))
        ending = self.body(Scope(jumps=("out[id] = hash; return;",)), pick.choice([0, 6]))
        size = f"__attribute__((reqd_work_group_size({self.group_size}, 1, 1)))\n"
        width = f"__gen_ocl_force_simd{self.thread_width}();\n" if self.thread_width else ""
        return Node(
            f"{pick.choice(['', '', size])}kernel void run(global ulong *out, global uint *all_words, "
            f"global uchar *all_bytes, global uint *counters,\n{INPUTS}, uint small, ulong large) {{\n"
            f"{width}local uint all_local[{self.group_size * OWN_WORDS}];\n"
            "uint id = get_global_id(0), local_id = get_local_id(0), fuel = 9;\n"
            f"global uint *own_global = all_words + id * {OWN_WORDS};\n"
            f"global uchar *own_bytes = all_bytes + id * {OWN_BYTES};\n"
            f"local uint *own_local = all_local + local_id * {OWN_WORDS};\n"
            f"for (int k = 0; k < {OWN_WORDS}; k++) own_local[k] = id + k;\n"
            "ulong hash = 0;\nstruct record r = {0}, s = {0};\n$0$1$2$3$4out[id] = hash;\n}",
            [block(self.declarations), block(starts), body, digests, ending])


@dataclass
class Program:
    tree: Node
    group_size: int
    options: list[str]
    inputs: list[tuple[Type, list[int]]]  # buffers; the first four are also outputs
    small: int
    large: int

    @property
    def source(self) -> str:
        return indent(str(self.tree))


def generate(seed: int) -> Program:
    generator = Generator(seed)
    pick = generator.random
    functions = [generator.function() for _ in range(pick.choice([0, 0, 1, 2, 3]))]
    functions.append(generator.kernel())
    fields = "".join(f"{field.type} {field.name}{f'[{field.length}]' if field.length else ''};\n"
                     for field in generator.fields)
    heading = ["#pragma OPENCL FP_CONTRACT OFF", f"struct record {{\n{fields}}};",
               "struct __attribute__((packed, may_alias)) packed { char c; int i; long l; };",
               f"constant short table[8] = {{{str(pick.sample(range(-999, 999), 8))[1:-1]}}};",
               *generator.values.helpers.values()]
    tree = Node(heading[0] + "\n$0", [block([*map(Node, heading[1:]), *functions])])
    items = GROUPS * generator.group_size
    number = generator.values.number
    inputs = [(kind, [0] * count) for kind, count in
              [(ULONG, items), (UINT, items * OWN_WORDS), (UCHAR, items * OWN_BYTES)]]
    inputs += [(kind, [number(kind.bits) for _ in range(count)]) for kind, count in
               [(UINT, len(ATOMICS)), (UCHAR, INPUT_SIZE), (UINT, INPUT_SIZE), (ULONG, INPUT_SIZE)]]
    options = ["-cl-std=CL2.0" if generator.has_generic_pointers else "-cl-std=CL1.2", "-w"]
    return Program(tree, generator.group_size, options, inputs, pick.randrange(100), number(64))
