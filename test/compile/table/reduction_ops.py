"""Ops that combine many values: vector reductions, scans and contractions, and atomics."""

import random
from functools import cache, reduce
from itertools import accumulate, product
from math import inf, nan

import edges
from float_ops import EXACT
from formats import BF16, F16, F32, F64, I1, I4, I8, I16, I32, I64, INDEX, Either
from integer_ops import binary_models
from packing import WORKGROUP
from row import Row, Vector, count_of, lane_of

#: The arith op that each of the vector dialect's kinds stands for.
INTEGER_KINDS = {"add": "addi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori"}
INTEGER_KINDS |= {name: name for name in ["minsi", "minui", "maxsi", "maxui"]}
FLOAT_KINDS = {"add": "addf", "mul": "mulf"}
FLOAT_KINDS |= {name: name for name in ["minimumf", "maximumf", "minnumf", "maxnumf"]}


def kinds_of(t):
    return FLOAT_KINDS if t.is_float else INTEGER_KINDS


@cache
def combiner(t, op):
    if not t.is_float:
        model = binary_models(t)[op]
        return lambda a, b: t.value(model(a, b))

    def combine(a, b):
        result = EXACT[f"arith.{op}"][1](a, b)
        return t.rounded(result[0] if isinstance(result, Either) else result)

    return combine


def inputs_for(types, op=""):
    """Returns operands whose sums and products are exact, as only vector.reduction fixes their
    order.
    """
    r = random.Random(str(types))
    # minnumf and maxnumf may give either zero.
    zeros = [-0.0] if op.endswith("numf") else [0.0, -0.0]
    pools = [
        [1, -1, 2, -0.5],
        [1, -2, *zeros],
        zeros,
        [-0.0],
        [1, -2, inf, -inf, nan],
        [nan, 1],
        [nan],
    ]

    def operand(t, pool):
        lane = lane_of(t)
        choices = edges.patterns(lane, pool) if lane.is_float else edges.some(lane)
        lanes = tuple(r.choices(choices, k=count_of(t)))
        return lanes if isinstance(t, Vector) else lanes[0]

    return [tuple(operand(t, pool) for t in types) for pool in pools * 6]


def rows_of(t, kind, op):
    combine = combiner(t, op)
    line, grid, pair, triple = (Vector(t, shape) for shape in [(5,), (2, 3), (2,), (3,)])

    def row(name, operands, results, text, model):
        inputs = inputs_for(operands, op)
        return Row(f"{name} {kind}", operands, results, text, model, inputs, is_elementwise=False)

    text = f"%r0 = vector.reduction <{kind}>, %a : $0 into $1"
    yield row("vector.reduction", [line], [t], text, lambda a: reduce(combine, a))
    if t not in (I8, I32, F32):
        return

    def masked(a, mask, start):
        return reduce(combine, (x for x, is_on in zip(a, mask, strict=True) if is_on), start)

    text = f"%r0 = vector.mask %b {{ vector.reduction <{kind}>, %a, %c : $0 into $2 }} : $1 -> $2"
    yield row("vector.reduction masked", [triple, Vector(I1, (3,)), t], [t], text, masked)

    def along_each(a, rows, columns):
        return [
            tuple(reduce(combine, a[3 * n : 3 * n + 3], rows[n]) for n in range(2)),
            tuple(reduce(combine, a[n::3], columns[n]) for n in range(3)),
        ]

    text = f"""%r0 = vector.multi_reduction <{kind}>, %a, %b [1] : $0 to $1
        %r1 = vector.multi_reduction <{kind}>, %a, %c [0] : $0 to $2"""
    yield row("vector.multi_reduction", [grid, pair, triple], [pair, triple], text, along_each)

    for is_inclusive in (True, False):

        def scan(a, starts, is_inclusive=is_inclusive):
            rows = [a[:3], a[3:]] if is_inclusive else [starts[:1] + a[:2], starts[1:] + a[3:5]]
            first, second = (tuple(accumulate(lanes, combine)) for lanes in rows)
            return [first + second, (first[-1], second[-1])]

        options = f"{{inclusive = {str(is_inclusive).lower()}, reduction_dim = 1 : i64}}"
        text = f"%r0, %r1 = vector.scan <{kind}>, %a, %b {options} : $0, $1"
        yield row("vector.scan", [grid, pair], [grid, pair], text, scan)

    times = combiner(t, kinds_of(t)["mul"])

    def outer(a, b, c):
        return tuple(map(combine, (times(x, y) for x, y in product(a, b)), c))

    def contraction(a, b, c):
        return tuple(reduce(combine, map(times, a[3 * n : 3 * n + 3], b), c[n]) for n in range(2))

    if not op.endswith("numf"):
        text = f"%r0 = vector.outerproduct %a, %b, %c {{kind = #vector.kind<{kind}>}} : $0, $1"
        yield row("vector.outerproduct", [pair, triple, grid], [grid], text, outer)
        maps = ", ".join(f"affine_map<(m, k) -> ({to})>" for to in ["m, k", "k", "m"])
        text = f"""%r0 = vector.contract {{indexing_maps = [{maps}], kind = #vector.kind<{kind}>,
            iterator_types = ["parallel", "reduction"]}} %a, %b, %c : $0, $1 into $2"""
        yield row("vector.contract", [grid, triple, pair], [pair], text, contraction)


def ordered_sum(t):
    """Without `reassoc`, the sum starts at the accumulator and takes the lanes in order."""
    inputs = [(bits[:4], bits[4]) for bits in edges.scattered([t] * 5, 48)]
    text = "%r0 = vector.reduction <add>, %a, %b : $0 into $1"

    def model(a, start):
        return reduce(combiner(t, "addf"), a, start)

    operands = [Vector(t, (4,)), t]
    return Row("vector.reduction in order", operands, [t], text, model, inputs, False)


def atomics(t):
    """Each invocation has its own element, and narrow ones share their word with a neighbour's."""
    models = binary_models(t) if not t.is_float else {n[6:]: m for n, (_, m) in EXACT.items()}
    shared = f"memref<{WORKGROUP}x{t}, 3>"

    def row(name, update, model):
        text = f"""%count = arith.constant {WORKGROUP} : index
            %mine = arith.remui %i, %count : index
            %m = memref.alloc() : {shared}
            memref.store %a, %m[%mine] : {shared}
            %r0 = {update}
            %r1 = memref.load %m[%mine] : {shared}"""
        inputs, needs = list(product(edges.few(t), repeat=2)), ("Int64Atomics",) * (t.width == 64)
        options = {"is_elementwise": False, "capabilities": needs}
        return Row(name, [t, t], [t, t], text, lambda a, b: [a, model(a, b)], inputs, **options)

    for op in [*kinds_of(t).values(), "assign"]:
        kind = op[:-1] if op[-2:] in ("si", "ui") else op
        update = f"memref.atomic_rmw {kind} %b, %m[%mine] : ($0, {shared}) -> $0"
        yield row(f"memref.atomic_rmw {kind}", update, models.get(op, lambda a, b: b))
    op = "subf" if t.is_float else "subi"
    update = f"""memref.generic_atomic_rmw %m[%mine] : {shared} {{
        ^bb0(%old: $0):
          %new = arith.{op} %old, %b : $0
          memref.atomic_yield %new : $0
        }}"""
    yield row("memref.generic_atomic_rmw", update, models[op])


def rows():
    for t in [I1, I4, I8, I16, I32, I64, INDEX, F16, BF16, F32, F64]:
        for kind, op in kinds_of(t).items():
            yield from rows_of(t, kind, op)
    yield from map(ordered_sum, [F16, F32])
    for t in [I8, I32, I64, F16, F32]:
        yield from atomics(t)
