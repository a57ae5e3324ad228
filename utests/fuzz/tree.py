"""The types of OpenCL C, and programs as trees that stay valid when a part is cut away."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Flag, auto

INTEGER_NAMES = {8: "char", 16: "short", 32: "int", 64: "long"}
FLOAT_NAMES = {16: "half", 32: "float", 64: "double"}


class Feature(Flag):
    """What some implementation lacks."""

    DOUBLE = auto()
    LONG_ATOMICS = auto()
    HALF = auto()
    GENERIC_POINTERS = auto()  # and the rest of OpenCL C 2.0
    INTRINSICS = auto()


ALL_FEATURES = ~Feature(0)


@dataclass(frozen=True)
class Type:
    bits: int
    kind: str  # signed, unsigned or float
    count: int = 1

    def __str__(self) -> str:
        if self.kind == "float":
            name = FLOAT_NAMES[self.bits]
        else:
            name = ("u" if self.kind == "unsigned" else "") + INTEGER_NAMES[self.bits]
        return name + (str(self.count) if self.count > 1 else "")

    def but(self, **changes: int | str) -> "Type":
        return replace(self, **changes)

    @property
    def element(self) -> "Type":
        return self.but(count=1)

    @property
    def unsigned(self) -> "Type":
        return self.but(kind="unsigned")


INT = Type(32, "signed")
UINT = Type(32, "unsigned")
ULONG = Type(64, "unsigned")
UCHAR = Type(8, "unsigned")


@dataclass
class Argument:
    """A kernel's argument: a buffer if it has a length, which its values fill by repeating."""

    declared_type: str
    name: str
    element: Type
    values: list[int]
    length: int = 0
    is_output: bool = False


@dataclass
class Node:
    """Text in which $0, $1... stand for children. An expression has a type; a statement has none.

    The text itself guards against undefined behaviour, whatever its children are.
    """

    text: str
    children: list["Node"] = field(default_factory=list)
    type: Type | None = None
    is_block: bool = False  # its children are statements, any of which may go

    def __str__(self) -> str:
        if self.is_block:
            return "".join(f"{child}\n" for child in self.children)
        first, *rest = self.text.split("$")
        return first + "".join(f"{self.children[int(part[0])]}{part[1:]}" for part in rest)

    def walk(self) -> Iterator["Node"]:
        """Breadth first. A node's children are read only after the caller has seen it."""
        queue = [self]
        for node in queue:
            yield node
            queue += node.children


def block(statements: list[Node]) -> Node:
    return Node("", statements, is_block=True)


def sealed(statements: list[Node]) -> Node:
    """A block that a reduction never lifts out of the statement around it."""
    return Node("$0", [block(statements)])


def indent(source: str) -> str:
    lines = []
    depth = 0
    for line in filter(None, map(str.strip, source.splitlines())):
        lines.append("  " * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"
