"""Memory that work-items read and write in place, and the ways to point into it.

A family is a few arrays, in any spaces, with one element type and one layout. Each array has a row
of slots for each work-item. A work-item may do anything to the rows that it owns, through any
pointer, so the accesses overlap freely and never race. Rows change owners only at a barrier.
Every pointer that is kept points at the family's anchor slot of an owned row, so any may stand for
any other.
"""

from dataclasses import dataclass, field

from expressions import Expressions, Place
from tree import INT, Argument, Node, Type
from work_items import Shape

MOST_ELEMENTS = 5000  # of a buffer, each of which the test file lists
MOST_LOCAL_BYTES = 6144  # of an array
FAR_COUNT = 4


@dataclass(eq=False)
class Family:
    name: str
    element: Type
    slots: int
    anchor: int
    origin: int  # the index of slot 0 in row 0
    row_stride: int
    slot_stride: int
    tile: int  # the elements of one work-group
    arrays: dict[str, str] = field(default_factory=dict)  # the space of each, by name

    @property
    def owner(self) -> str:
        """The variable that says which row this work-item has."""
        return f"{self.name}_row"

    @property
    def shared_arrays(self) -> list[str]:
        return [name for name, space in self.arrays.items() if space != "private"]

    @property
    def fences(self) -> str:
        return " | ".join(sorted({f"CLK_{self.arrays[name].upper()}_MEM_FENCE"
                                  for name in self.shared_arrays}))

    @property
    def barrier(self) -> str:
        return f"barrier({self.fences});"


@dataclass(frozen=True)
class Row:
    """A way to reach an owned row."""

    family: Family
    place: Place
    is_variable: bool = False  # the place's name is a pointer that may be assigned

    @property
    def pointer_type(self) -> str:
        return f"{self.place.space} {self.family.element} *"


class Memory:
    def __init__(self, values: Expressions, shape: Shape, has_generic_pointers: bool,
                 is_large: bool) -> None:
        self.values = values
        self.random = pick = values.random
        self.shape = shape
        self.has_generic_pointers = has_generic_pointers
        # The kernel gets these at run time, for index terms that a constant then cancels.
        self.far = pick.choice([-1, 1]) * pick.choice([1 << 32, 1 << 31, 4000000000, 1 << 29, 3 << 40])
        self.near = pick.choice([-1, 1]) * pick.choice([1, 100, 4096, 70000, 1 << 28, 1 << 30])
        self.families = [self.random_family(name, is_large and name == "a")
                         for name in pick.choice(["a", "ab"])]
        self.rows: list[Row] = []  # those that the code being written may use

    def random_family(self, name: str, is_large: bool) -> Family:
        pick = self.random
        size = self.shape.group_size
        element = Type(pick.choice([8, 16, 32, 32, 32, 64]), pick.choice(["signed", "unsigned"]))
        slots = pick.choice([count for count in ([64, 100, 144] if is_large else [4, 7, 8, 16, 24])
                             if count * self.shape.item_count <= MOST_ELEMENTS])
        origin, row_stride, slot_stride = pick.choice([
            (0, slots, 1), (0, slots, 1), ((size - 1) * slots, -slots, 1), (0, 1, size),
            pick.choice([((slots - 1) * size, 1, -size), (slots - 1, slots, -1)])])
        family = Family(name, element, slots, pick.choice([0, 0, slots - 1, pick.randrange(slots)]),
                        origin, row_stride, slot_stride, size * slots)
        spaces = ["global"] * pick.randint(1, 2 if is_large else 3)
        if family.tile * element.bits // 8 <= MOST_LOCAL_BYTES:
            spaces = pick.choice([spaces, spaces, [*spaces[:2], "local"], ["local", "local"]])
        if slot_stride == 1 and not is_large and pick.random() < 0.3:
            spaces += ["private"] * pick.randint(1, 2)
        family.arrays = {f"{name}{index}": space for index, space in enumerate(spaces)}
        return family

    def arguments(self) -> list[Argument]:
        pick = self.random
        long = Type(64, "signed")
        listed = [Argument("long", "far", long, [self.far]), Argument("int", "near", INT, [self.near]),
                  Argument("global const long *", "fars", long, [self.far], FAR_COUNT)]
        for family in self.families:
            element = family.element
            listed.append(Argument("int", f"{family.name}_pitch", INT, [self.pitch(family)]))
            listed += [Argument(f"global {element} *{pick.choice(['', 'restrict'])}", name, element,
                                [pick.getrandbits(element.bits) for _ in range(53)],
                                self.shape.item_count * family.slots, is_output=True)
                       for name, space in family.arrays.items() if space == "global"]
        return listed

    def pitch(self, family: Family) -> int:
        return max(family.row_stride, family.slot_stride, key=abs)

    def term(self, family: Family, kind: str, value: str, stride: int) -> str:
        pick = self.random
        is_hidden = stride == self.pitch(family) and pick.random() < 0.3
        factor = f"{family.name}_pitch" if is_hidden else stride
        if pick.random() < 0.25:
            narrow = pick.choice([f"(int)({value}) * {factor}", f"mul24((int)({value}), {factor})"])
            return f"({kind})({narrow})"
        return f"({kind})({value})" + ("" if stride == 1 else f" * {factor}")

    def element(self, family: Family, array: str, row: str, slot: str = "$0") -> str:
        """One of the many ways to write a slot of any row. No pointer on the way leaves the array."""
        pick = self.random
        space = family.arrays[array]
        if space == "private":
            return f"{array}[{slot}]"
        kind = pick.choice(["int", "int", "uint", "long", "size_t"])
        terms = [self.term(family, kind, row, family.row_stride),
                 self.term(family, kind, slot, family.slot_stride)]
        terms += [str(family.origin)] * (family.origin != 0)
        if pick.random() < 0.3:
            pairs = [["near", str(-self.near)]]
            if kind in ("long", "size_t"):
                pairs += [["far", f"{-self.far}L"], [f"fars[id % {FAR_COUNT}]", f"{-self.far}L"],
                          [f"fars[id % {FAR_COUNT}]", "-far"],
                          ["(long)(uint)near", f"{-(self.near % (1 << 32))}L"]]
            terms += pick.choice(pairs)
        start = array
        if space == "global" and pick.random() < 0.3:
            start = f"({array} + group * {family.tile})"
        elif space == "global":
            terms.append(f"({kind})group * {family.tile}")
        pick.shuffle(terms)
        index = " + ".join(terms)
        forms = 3 * [f"{start}[{index}]"]
        forms.append(f"(*({space} {family.element} *)(({space} char *){start} + "
                     f"({index}) * {family.element.bits // 8}))")
        if kind in ("int", "long"):
            forms += [f"({start} + {family.tile})[{index} - {family.tile}]",
                      f"(*({start} + 3 - (3 - ({index}))))"]
        return pick.choice(forms)

    def array_place(self, family: Family, array: str, row: str, **traits: bool) -> Place:
        forms = tuple(self.element(family, array, row) for _ in range(self.random.randint(1, 3)))
        return Place(array, family.element, family.slots, space=family.arrays[array], forms=forms,
                     **traits)

    def add_row(self, row: Row) -> None:
        self.rows.append(row)
        self.values.places.append(row.place)

    def add_pointer(self, family: Family, space: str, name: str, is_variable: bool = True) -> None:
        forms = tuple(f"{name}[(({kind})($0) - {family.anchor}) * {family.slot_stride}]"
                      for kind in ("int", "long"))
        place = Place(name, family.element, family.slots, space=space, forms=forms)
        self.add_row(Row(family, place, is_variable))

    def add_view(self, family: Family, space: str, name: str) -> str:
        """Adds the pointers of a struct, and returns its type."""
        view = f"struct {family.name}_{space}_view"
        pointer = f"{space} {family.element} *"
        self.values.helpers[view] = f"{view} {{ char tag; {pointer}one; {pointer}two[2]; }};"
        for member in ("one", "two[0]", "two[1]"):
            self.add_pointer(family, space, f"{name}.{member}")
        self.add_pointer(family, space, f"{name}.two[{name}.tag & 1]", is_variable=False)
        return view

    def at(self, row: Row, slot: str | int) -> str:
        return self.random.choice(row.place.forms).replace("$0", str(slot))

    def any_space(self, family: Family, is_kept: bool) -> str:
        """A pointer that the kernel keeps moves when rows change owners, so it is never private."""
        if self.has_generic_pointers and self.random.random() < 0.5:
            return "generic"
        return family.arrays[self.random.choice(family.shared_arrays if is_kept else [*family.arrays])]

    def rows_for(self, family: Family, space: str) -> list[Row]:
        return [row for row in self.rows
                if row.family is family and space in (row.place.space, "generic")]

    def pointer(self, family: Family, space: str, is_kept: bool = False) -> Node:
        """A pointer to the anchor of some owned row, mostly chosen at run time."""
        pick = self.random
        kind = f"{space} {family.element} *"
        rows = [row for row in self.rows_for(family, space)
                if not is_kept or row.place.space != "private"]
        first, second = (f"({kind})&{self.at(row, family.anchor)}" for row in pick.choices(rows, k=2))
        roll = pick.random()
        if roll < 0.3:
            return Node(first)
        if roll < 0.65:
            form = pick.choice([f"($0 ? {first} : {second})", f"({kind}[]){{{first}, {second}}}[$0]"])
            return Node(form, [self.values.test()])
        self.values.helpers["hide"] = ("static size_t hide(size_t number) {\n"
                                       "volatile size_t hidden = number;\nreturn hidden;\n}")
        body = pick.choice(["a * c + b * !c", "a * c + hide(b) * (1 - c)", "a + (b - a) * c",
                            "a & -c | b & c - 1", "a ^ (a ^ b) & -c", "(c ? a : 0) + (c ? 0 : hide(b))",
                            "c ? hide(a) : b", "a + (b - a)", "c ? min(a, b) + max(a, b) - a : a"])
        name = self.values.helper("size_t", "size_t a, size_t b, size_t c", f"return {body};")
        return Node(f"({kind}){name}((size_t){first}, (size_t){second}, $0)", [self.values.test()])

    def view(self, family: Family, space: str, is_kept: bool = False) -> Node:
        return Node("{$0, $1, {$2, $3}}", [self.values.test(),
                                           *(self.pointer(family, space, is_kept) for _ in range(3))])

    def declare_arrays(self) -> list[Node]:
        """Each declaration also gives the first values, so that no reduction can part the two."""
        declarations = []
        for family in self.families:
            kind = self.random.choice(["int", "uint", "size_t"])
            declarations.append(Node(f"{kind} {family.owner} = local_id;"))
            for array, space in family.arrays.items():
                row = Row(family, self.array_place(family, array, family.owner))
                self.add_row(row)
                if space != "global":
                    length = family.tile if space == "local" else family.slots
                    declarations.append(Node(
                        f"{space} {family.element} {array}[{length}] __attribute__((aligned(32)));\n"
                        f"for (int k = 0; k < {family.slots}; k++) {self.at(row, 'k')} = id * 77 + k;"))
        return declarations

    def declare_pointer(self, name: str) -> Node:
        pick = self.random
        family = pick.choice(self.families)
        space = self.any_space(family, is_kept=True)
        kind = f"{space} {family.element} *"
        roll = pick.random()
        if roll < 0.25:
            first = self.view(family, space, is_kept=True)
            return Node(f"{self.add_view(family, space, name)} {name} = $0;", [first])
        first = self.pointer(family, space, is_kept=True)
        if roll < 0.35:
            self.add_pointer(family, space, f"{name}[local_id]")
            return Node(f"{kind}local {name}[{self.shape.group_size}];\n{name}[local_id] = $0;", [first])
        self.add_pointer(family, space, name)
        return Node(f"{kind}{name} = $0;", [first])
