"""The declared types of Cython expressions, from parse trees alone: far quicker than translating the modules."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from Cython.Compiler import ExprNodes, Nodes

ARRAY, POINTER, FUNCTION = "array", "pointer", "function"
_LAYERS = {Nodes.CArrayDeclaratorNode: ARRAY, Nodes.CPtrDeclaratorNode: POINTER, Nodes.CFuncDeclaratorNode: FUNCTION}


class Type(NamedTuple):
    """An array of pointers to int is ("int", (POINTER, ARRAY)). An unknown type has neither part."""

    name: str = ""
    layers: tuple[str, ...] = ()

    @property
    def kind(self) -> str | None:
        return self.layers[-1] if self.layers else None


def walk(node: Any) -> Iterator[Any]:
    yield node
    for attribute in node.child_attrs or ():
        children = getattr(node, attribute, None)
        for child in children if isinstance(children, list) else [children]:
            if isinstance(child, Nodes.Node):
                yield from walk(child)


def _base_type(node: Any) -> Type:
    if isinstance(node, Nodes.TemplatedTypeNode):  # int[3] table
        element = _base_type(node.base_type_node)
        return Type(element.name, (*element.layers, ARRAY))
    return _base_type(node.base_type) if hasattr(node, "base_type") else Type(node.name or "")


def _declared(base_type: Any, declarator: Any) -> tuple[str, Type]:
    name, layers = _base_type(base_type)
    while type(declarator) in _LAYERS:
        layers, declarator = (*layers, _LAYERS[type(declarator)]), declarator.base
    return getattr(declarator, "name", ""), Type(name, layers)


@dataclass
class Scope:
    values: ChainMap[str, Type] = field(default_factory=ChainMap)
    aliases: ChainMap[str, Type] = field(default_factory=ChainMap)
    structs: ChainMap[str, dict[str, Type]] = field(default_factory=ChainMap)

    def inner(self) -> Scope:
        return Scope(self.values.new_child(), self.aliases.new_child(), self.structs.new_child())

    def declare(self, node: Any) -> None:
        """Add what a module or a function's body declares, but not what the functions in it do."""
        if isinstance(node, Nodes.CVarDefNode):
            self.values.update(_declared(node.base_type, each) for each in node.declarators)
        elif isinstance(node, Nodes.CFuncDefNode):
            self.values.update([_declared(node.base_type, node.declarator)])
        elif isinstance(node, Nodes.CTypeDefNode):
            self.aliases.update([_declared(node.base_type, node.declarator)])
        elif isinstance(node, Nodes.CStructOrUnionDefNode) and node.attributes:
            self.structs[node.name] = dict(
                _declared(member.base_type, each) for member in node.attributes for each in member.declarators
            )
        elif isinstance(node, Nodes.StatListNode):
            for statement in node.stats:
                self.declare(statement)
        elif isinstance(node, Nodes.CDefExternNode):
            self.declare(node.body)

    def inside(self, function: Any) -> Scope:
        scope = self.inner()
        for parameter in walk(function.declarator):
            if isinstance(parameter, Nodes.CArgDeclNode):
                scope.values.update([_declared(parameter.base_type, parameter.declarator)])
        scope.declare(function.body)
        return scope

    def resolve(self, declared: Type) -> Type:
        if declared.name not in self.aliases:
            return declared
        name, layers = self.resolve(self.aliases[declared.name])
        return Type(name, layers + declared.layers)

    def type_of(self, node: Any) -> Type:
        if isinstance(node, ExprNodes.NameNode):
            return self.resolve(self.values.get(node.name, Type()))
        if isinstance(node, ExprNodes.AttributeNode):
            return self.resolve(self.structs.get(self.type_of(node.obj).name, {}).get(node.attribute, Type()))
        if isinstance(node, ExprNodes.TypecastNode):
            return self.resolve(_declared(node.base_type, node.declarator)[1])
        if isinstance(node, ExprNodes.IndexNode | ExprNodes.CallNode):
            name, layers = self.type_of(node.base if isinstance(node, ExprNodes.IndexNode) else node.function)
            return Type(name, layers[:-1])
        if isinstance(node, ExprNodes.AddNode | ExprNodes.SubNode | ExprNodes.AmpersandNode):
            operand = node.operand if isinstance(node, ExprNodes.AmpersandNode) else node.operand1
            return Type(self.type_of(operand).name, (POINTER,))
        return Type()
