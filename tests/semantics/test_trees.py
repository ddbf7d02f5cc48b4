"""The walk and the transform."""

from msgspec.structs import replace

from laurus_dsl.lint.meaning import meaning
from laurus_dsl.semantics import query as q
from laurus_dsl.semantics.checker import check
from laurus_dsl.semantics.trees import transform, walk
from laurus_dsl.syntax.parser import parse
from support.books import SCHEMA


def typed(text):
    return check(parse(text), SCHEMA)[0].lexical


def test_a_walk_gives_each_node_before_its_children():
    root = typed("-tag:c +(tag:a tag:b)^2")

    def names(nodes):
        return [getattr(node, "token", type(node).__name__) for node in nodes]

    assert names(walk(root)) == ["Bool", "Boost", "Bool", "a", "b", "c"]
    assert names(walk(root, q.positive_children)) == ["Bool", "Boost", "Bool", "a", "b"]


def test_a_transform_keeps_each_clause_in_its_role_and_shares_what_is_unchanged():
    def rename(node):
        return replace(node, token="z") if getattr(node, "token", "") == "a" else node

    root = typed("+tag:a^2 +(tag:b tag:c) tag:d -tag:a")
    changed = transform(root, rename)
    assert meaning(changed) == meaning(typed("+tag:z^2 +(tag:b tag:c) tag:d -tag:z"))
    assert changed.must[1] is root.must[1]
