"""Affine steps of a random program. An expression is its text and a function of two dimensions."""

import operator

from affine_ops import DIVISIONS
from arithmetic import pick, small, used
from formats import INDEX
from program import Choice, names, types
from regions import add, bound, braces, carried_types, finish, iterate, region

#: MLIR regroups an expression as it parses it. With operands below this, no grouping overflows.
LARGEST = 1 << 20


def dimension(r):
    number = r.randrange(2)
    return f"d{number}", lambda *dimensions: dimensions[number]


def with_constant(inner, name, operation, constant):
    text, model = inner
    return f"({text} {name} {constant})", lambda *d: operation(model(*d), constant)


def division(r, inner):
    return with_constant(inner, *r.choice(list(DIVISIONS.items())), r.choice([2, 3, 4, 5, 8]))


def expression(r, depth=3):
    kind = r.choice(["sum", "sum", "scale", "shift", "divide", "divide", "divide"])
    if depth == 0:
        return dimension(r)
    inner = expression(r, r.randrange(depth))
    if kind == "sum":
        (left, first), (right, second) = inner, expression(r, depth - 1)
        return f"({left} - {right})", lambda *d: first(*d) - second(*d)
    if kind == "divide":
        return division(r, inner)
    name, operation = ("*", operator.mul) if kind == "scale" else ("+", operator.add)
    return with_constant(inner, name, operation, r.choice([-7, -4, -1, 2, 3, 8]))


def mapping(expressions):
    return f"affine_map<(d0, d1) -> ({', '.join(text for text, _ in expressions)})>"


def apply(b):
    operands = [small(b, INDEX, 100) if b.r.random() < 0.6 else pick(b, INDEX) for _ in range(2)]
    name, choose, count = b.r.choice([("apply", min, 1)] * 3 + [("min", min, 2), ("max", max, 3)])

    def choice(expressions, largest):
        def model(*values):
            is_safe = all(abs(value) <= largest for value in values)
            return choose(function(*values) for _, function in expressions) if is_safe else None

        return Choice(f"affine.{name} {mapping(expressions)}({names(operands)})", operands, model)

    bold = [expression(b.r) for _ in range(count)]
    safe = [division(b.r, dimension(b.r)) for _ in range(count)]
    b.add(INDEX, choice(bold, LARGEST), choice(safe, -INDEX.least))


def dimensions(b):
    return [used(value) for value in b.r.choices([v for v in b.scope if v.is_affine], k=2)]


def residue(r, modulus):
    """Returns an expression from -1 up to `modulus` - 1, which cannot overflow."""
    inner = division(r, dimension(r)) if r.random() < 0.5 else dimension(r)
    return with_constant(with_constant(inner, "mod", operator.mod, modulus), "-", operator.sub, 1)


def for_loop(b):
    operands, step, results = dimensions(b), b.r.randint(1, 2), carried_types(b)
    low, highs = residue(b.r, 3), [residue(b.r, 6) for _ in range(b.r.randint(1, 2))]
    initial = [pick(b, t) for t in results]
    with b.nested([INDEX, *results]) as body:
        body.arguments[0].is_affine = True
        finish(b, results)

    def text():
        return (
            f"affine.for {body.arguments[0]} = {mapping([low])}({names(operands)}) "
            f"to min {mapping(highs)}({names(operands)}) step {step} "
            f"iter_args({bound(body.arguments[1:], initial)}) -> ({types(initial)}) "
            + braces(body, "affine.yield")
        )

    def model(values):
        start, *ends = (function(*map(values.get, operands)) for _, function in [low, *highs])
        return iterate(body, range(start, min(ends), step), initial, values)

    add(b, results, text, model)


def if_else(b):
    operands, results = dimensions(b), carried_types(b)
    relations = [("==", operator.eq), (">=", operator.ge), ("<=", operator.le)]
    constraints = [(residue(b.r, 3), b.r.choice(relations)) for _ in range(b.r.randint(1, 2))]
    first, second = region(b, results), region(b, results)

    def text():
        listed = ", ".join(f"{left} {relation} 0" for (left, _), (relation, _) in constraints)
        return (
            f"affine.if affine_set<(d0, d1) : ({listed})>({names(operands)}) "
            f"-> ({types(first.results)}) "
            f"{braces(first, 'affine.yield')} else {braces(second, 'affine.yield')}"
        )

    def model(values):
        point = [values[operand] for operand in operands]
        holds = all(relation(left(*point), 0) for (_, left), (_, relation) in constraints)
        return (first if holds else second).run(values)

    add(b, results, text, model)


STEPS = {apply: 6, for_loop: 1, if_else: 1}
