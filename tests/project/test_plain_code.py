"""The rules for names and plain code that a program can check."""

import ast
from collections import Counter

from tests.support.places import ROOT


def trees():
    """Yields one file's tree at a time. All of them together would slow down every garbage collection."""
    for path in ROOT.glob("tbdesk/**/*.py"):
        yield path.relative_to(ROOT), ast.parse(path.read_text())


def test_class_names_are_unique():
    names = Counter(
        node.name.lstrip("_")
        for path, tree in trees()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
        and not path.name.startswith("twin")  # It repeats the names of the kernel's interface.
    )
    assert [name for name, count in names.items() if count > 1] == []


def is_product_with_a_boolean(node):
    """Finds a text or a list times a condition. Arithmetic on NumPy masks is fine."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    is_text = isinstance(node.left, ast.Constant) and isinstance(node.left.value, str)
    is_sequence = is_text or isinstance(node.left, ast.JoinedStr | ast.List | ast.Tuple)
    return is_sequence and (
        isinstance(node.right, ast.Compare) or ast.unparse(node.right).startswith(("bool(", "not ", "is_", "has_"))
    )


def test_no_boolean_is_multiplied_in_place_of_an_if():
    assert is_product_with_a_boolean(ast.parse('"s" * (count != 1)', mode="eval").body)
    places = ((path, node) for path, tree in trees() for node in ast.walk(tree))
    assert [f"{path}:{node.lineno}" for path, node in places if is_product_with_a_boolean(node)] == []
