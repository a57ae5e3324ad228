"""Shrinks a program for as long as it still fails."""

from collections.abc import Callable, Iterator

from programs import Program
from tree import Node


def simpler_children(node: Node) -> Iterator[list[Node]]:
    """Yields lists to try as the node's children. It reads them afresh after each."""
    if node.is_block:
        size = max(len(node.children) // 2, 1)
        while size:
            for start in reversed(range(0, len(node.children), size)):
                yield node.children[:start] + node.children[start + size:]
            size //= 2
    for index, child in enumerate(node.children):
        if child.type and child.children:
            choices = [Node(f"({child.type})(1)", type=child.type),
                       *(part for part in child.children if part.type == child.type)]
        else:
            choices = [part for part in child.children if node.is_block and part.is_block]
        for choice in choices:
            if node.children[index] is child:
                yield [*node.children[:index], choice, *node.children[index + 1:]]


def reduce(program: Program, still_fails: Callable[[], bool]) -> None:
    source = None
    while source != program.source:
        source = program.source
        for node in program.tree.walk():
            for children in simpler_children(node):
                before, kept = program.source, node.children
                node.children = children
                program.write_source()
                if program.source == before or not still_fails():
                    node.children, program.source = kept, before
