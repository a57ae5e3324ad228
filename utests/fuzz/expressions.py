"""Random expressions. None has a side effect, or undefined behaviour for any operands."""

from dataclasses import dataclass, field
from random import Random

from idioms import float_idiom, integer_idiom
from tree import INT, UCHAR, UINT, ULONG, Node, Type

INPUT_SIZE = 256  # elements of each input buffer
TABLE_SIZE = 48  # of word_table


@dataclass(frozen=True)
class Place:
    """A variable, or an array if it has a length."""

    name: str
    type: Type
    length: int = 0
    is_uniform: bool = False  # only ever given values that all work-items share
    is_writable: bool = True
    space: str = "private"
    forms: tuple[str, ...] = ()  # the ways to write element $0, if not name[$0]


@dataclass
class Expressions:
    random: Random
    types: list[Type]
    places: list[Place] = field(default_factory=list)
    helpers: dict[str, str] = field(default_factory=dict)
    uniform_only: bool = False

    def expression(self, wanted: Type, is_uniform: bool = False) -> Node:
        self.uniform_only = is_uniform
        return self.make(wanted, self.random.choice([1, 1, 2, 2, 3]))

    def test(self) -> Node:
        """A condition, which is 0 or 1."""
        self.uniform_only = self.random.random() < 0.3
        return self.condition(self.random.choice([1, 1, 2]))

    def helper(self, result: object, parameters: str, body: str) -> str:
        name = f"helper{len(self.helpers)}"
        self.helpers[name] = f"static {result} {name}({parameters}) {{\n{body}\n}}"
        return name

    def any_type(self) -> Type:
        return self.random.choice(self.types)

    def scalar_type(self) -> Type:
        chosen = self.any_type().element
        return INT if chosen.kind == "float" else chosen

    def number(self, bits: int) -> int:
        pick = self.random
        power = 1 << pick.choice([pick.randrange(bits), bits - 1, bits // 2])
        value = pick.choice([pick.randrange(4), pick.randrange(70), power, power - 1, power + 1,
                             pick.getrandbits(bits), pick.getrandbits(pick.randint(1, bits))])
        return pick.choice([value, value, -value]) % (1 << bits)

    def constant(self, wanted: Type) -> Node:
        if wanted.kind == "float":
            value = self.random.choice([0, 0.5, 1, 2, 4, -1, -2, 0.15625, 1000.25, -3e9])
            return Node(f"({wanted})(({wanted.element}){float(value)}f)", type=wanted)
        return Node(f"({wanted})(({wanted.element}){self.number(wanted.bits):#x}UL)", type=wanted)

    def index(self, length: int, depth: int) -> Node:
        if self.random.random() < 0.4:
            return Node(str(self.random.randrange(length)))
        return Node(f"$0 % {length}", [self.make(self.random.choice([UINT, UCHAR, ULONG]), depth)])

    def access(self, place: Place, depth: int) -> Node:
        if place.length:
            form = self.random.choice(place.forms or [f"{place.name}[$0]"])
            return Node(form, [self.index(place.length, depth)], place.type)
        return Node(place.name, type=place.type)

    def convert(self, source: Node, wanted: Type) -> Node:
        have = source.type
        if have.count != wanted.count and have.count > 1:
            lanes = "".join(f"{self.random.randrange(have.count):x}" for _ in range(wanted.count))
            have = have.but(count=wanted.count)
            source = Node(f"($0).s{lanes}", [source], have)
        if have == wanted:
            return source
        if have.count != wanted.count:
            return Node(f"({wanted})($0)", [self.convert(source, wanted.element)], wanted)
        saturates = wanted.kind != "float" and (have.kind == "float" or self.random.random() < 0.05)
        if saturates or wanted.count > 1:
            return Node(f"convert_{wanted}{'_sat' if saturates else ''}($0)", [source], wanted)
        return Node(f"({wanted})($0)", [source], wanted)

    def leaf(self, wanted: Type, depth: int) -> Node:
        places = [place for place in self.places if place.is_uniform or not self.uniform_only]
        if not places or self.random.random() < 0.15:
            return self.constant(wanted)
        matching = [place for place in places if place.type == wanted]
        place = self.random.choice(matching if matching and self.random.random() < 0.6 else places)
        if place.length and depth < -1:
            return self.constant(wanted)
        return self.convert(self.access(place, depth - 1), wanted)

    def condition(self, depth: int) -> Node:
        pick = self.random
        roll = pick.random()
        if roll < 0.25 and depth > 0:
            return Node(pick.choice(["($0 && $1)", "($0 || $1)", "($0 != $1)", "(!$0 & $1)"]),
                        [self.condition(depth - 1), self.condition(depth - 1)])
        if roll < 0.5:
            return Node(f"(($0 & {1 << pick.randrange(5)}) != 0)",
                        [self.make(self.scalar_type(), depth - 1)])
        compared = self.any_type().element
        return Node(f"($0 {pick.choice(['<', '<=', '>', '>=', '==', '!='])} $1)",
                    [self.make(compared, depth - 1), self.make(compared, depth - 1)])

    def divisor(self, wanted: Type, depth: int) -> Node:
        name = f"divisor_{wanted}"
        self.helpers[name] = (f"static {wanted} {name}({wanted} d) {{\nreturn d == ({wanted})0 || "
                              f"d == ({wanted})-1 ? ({wanted})3 : d;\n}}\n")
        source = self.constant(wanted) if self.random.random() < 0.4 else self.make(wanted, depth)
        return Node(f"{name}($0)", [source])

    def float_form(self, wanted: Type) -> str:
        forms = ["($0 + $1)", "($0 - $1)", "($0 * $1)", "fma($0, $1, $2)", "(-$0)", "fabs($0)",
                 "fmin($0, $1)", "fmax($0, $1)", "floor($0)", "ceil($0)", "trunc($0)", "rint($0)"]
        if wanted.bits == 64:
            forms += ["($0 / (fabs($1) + 0.25))", "sqrt(fabs($0))"]
        return self.random.choice(forms)

    def integer_form(self, wanted: Type) -> str:
        pick = self.random
        roll = pick.random()
        unsigned = wanted.unsigned
        if roll < 0.4:
            # Signed overflow is undefined, also after a scalar's promotion to int.
            operator = pick.choice(["+", "+", "-", "*", "<<"])
            if wanted.count > 1:
                return f"as_{wanted}(as_{unsigned}($0) {operator} as_{unsigned}($1))"
            wide = unsigned.but(bits=max(wanted.bits, 32))
            return f"({wanted})(({wide})$0 {operator} ({wide})$1)"
        if roll < 0.65:
            shift = f"({wanted})({pick.randrange(wanted.bits)})"
            form = pick.choice(["$0 & $1", "$0 | $1", "$0 ^ $1", "$0 ^ $1", "~$0", "$0 >> $1",
                                f"$0 >> {shift}"])
            return f"({wanted})({form})"
        if roll < 0.75 and wanted.count > 1:
            return pick.choice([f"as_{wanted}($0 < $1)", f"as_{wanted}($0 == $1)",
                                "($0 >= $1 ? $2 : $0)"])
        if roll < 0.75 and wanted.bits >= 32:
            half = Type(wanted.bits // 2, "signed")
            return f"({wanted})(({wanted.but(kind='signed')})({half})$0 * ({half})$1 - (char)$2)"
        return pick.choice(["min($0, $1)", "max($0, $1)", "mul_hi($0, $1)", "rotate($0, $1)",
                            "add_sat($0, $1)", "sub_sat($0, $1)", "hadd($0, $1)", "clz($0)",
                            "popcount($0)", f"as_{wanted}(abs($0))", "bitselect($0, $1, $2)",
                            "rhadd($0, $1)", f"as_{wanted}(abs_diff($0, $1))", "mad_sat($0, $1, $2)",
                            f"clamp($0, ({wanted})({pick.randrange(9)}), ({wanted})(100))",
                            f"rotate($0, ({wanted})({pick.randrange(wanted.bits)}))"])

    def idiom(self, wanted: Type) -> str:
        body = (float_idiom if wanted.kind == "float" else integer_idiom)(self.random, wanted)
        return self.helper(wanted, f"{wanted} a, {wanted} b, {wanted} c", body) + "($0, $1, $2)"

    def reinterpret(self, wanted: Type, depth: int) -> Node:
        size = wanted.bits * wanted.count
        sources = [Type(bits, "unsigned", size // bits) for bits in (8, 16, 32, 64)
                   if size // bits in (1, 2, 4, 8, 16) and wanted.count != 3]
        source = self.random.choice(sources or [wanted])
        return Node(f"as_{wanted}($0)", [self.make(source, depth)], wanted)

    def load(self, wanted: Type, depth: int) -> Node:
        buffer, element = self.random.choice([("bytes", UCHAR), ("words", UINT), ("longs", ULONG)])
        if buffer == "words" and self.random.random() < 0.3:
            buffer = f"(words[{self.random.randrange(9)}] & 1 ? words + 7 : word_table)"
        loader = f"vload{wanted.count}(0, {buffer} + $0)" if wanted.count > 1 else f"{buffer}[$0]"
        loaded = Node(loader, [self.index(TABLE_SIZE - 16, depth)], element.but(count=wanted.count))
        return self.convert(loaded, wanted)

    def make(self, wanted: Type, depth: int) -> Node:
        pick = self.random
        roll = pick.random()
        if depth <= 0 or roll < 0.1:
            return self.leaf(wanted, depth)
        depth -= 1
        if roll < 0.18:
            choices = [self.make(wanted, depth), self.make(wanted, depth)]
            return Node(f"({wanted})($2 ? $0 : $1)", [*choices, self.condition(depth)], wanted)
        if roll < 0.26:
            return self.convert(self.make(self.any_type(), depth), wanted)
        if roll < 0.32:
            return self.load(wanted, depth)
        if wanted.count == 1 and roll > 0.8:
            form = self.idiom(wanted)
        elif wanted.kind == "float":
            form = self.float_form(wanted)
        elif roll < 0.35:
            return self.reinterpret(wanted, depth)
        elif roll < 0.38 and wanted.count == 1:
            return Node(f"({wanted}){pick.choice(['', '-'])}$0", [self.condition(depth)], wanted)
        elif roll < 0.46 and wanted.count * wanted.bits <= 128:
            return Node(f"({wanted})($0 {pick.choice('/%')} $1)",
                        [self.make(wanted, depth), self.divisor(wanted, depth)], wanted)
        else:
            form = self.integer_form(wanted)
        operands = [self.make(wanted, depth) for index in range(3) if f"${index}" in form]
        return Node(form, operands, wanted)

    def digest(self, name: str, of: Type) -> str:
        """A statement that mixes a value into `hash`. NaNs are all alike, and so are zeros."""
        if of.count > 4:
            return (f"for (int lane = 0; lane < {of.count}; lane++) "
                    f"{self.digest(f'{name}[lane]', of.element)}")
        parts = [name] if of.count == 1 else [f"{name}.s{lane:x}" for lane in range(of.count)]
        if of.kind == "float":
            parts = [f"({part} == {part} ? as_{of.element.unsigned}({part} + 0) : 1)"
                     for part in parts]
        return " ".join(f"hash = hash * 33 + {part};" for part in parts)
