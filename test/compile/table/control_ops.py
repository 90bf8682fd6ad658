"""The ops of scf, cf and func. Neighbouring invocations take different paths."""

from itertools import product

import edges
from formats import I8, I32, I64, INDEX
from row import Row

SMALL = [-3, 0, 1, 2, 5]


def row(name, operands, results, text, model, *numbers, symbols=""):
    """Returns a row in which each of `numbers` lists the values of one operand."""
    inputs = list(product(*map(edges.patterns, operands, numbers)))
    return Row(name, operands, results, text, model, inputs, is_elementwise=False, symbols=symbols)


def counted_loop(t, is_unsigned):
    text = f"""%one = arith.constant 1 : $0
        %r0, %r1 = scf.for {"unsigned" * is_unsigned} %n = %a to %b step %c
            iter_args(%trips = %one, %last = %c) -> ($0, $0) : $0 {{
          %more = arith.addi %trips, %one : $0
          scf.yield %more, %n : $0, $0
        }}"""

    def model(*bounds):
        low, high, step = map(t.bits if is_unsigned else int, bounds)
        steps = range(low, high, step)
        # The counter must not wrap on its way past the bound.
        if steps[20:] or (steps and steps[-1] + step > (t.bits(-1) if is_unsigned else t.most)):
            return None
        return [1 + len(steps), steps[-1] if steps else step]

    ends = [0, -4, 5, t.least, t.least + 6, t.most - 5, t.most]
    return row(
        "scf.for" + " unsigned" * is_unsigned, [t] * 3, [t, t], text, model, ends, ends, [1, 3]
    )


def switch(t):
    """Two cases share a block, and one shares the default's with another argument."""
    text = f"""%r0 = scf.execute_region -> i32 {{
          %ten = arith.constant 10 : i32
          cf.switch %a : $0, [default: ^done(%ten : i32), 1: ^done(%b : i32), -3: ^double,
                              {t.least}: ^double]
        ^double:
          %twice = arith.addi %b, %b : i32
          cf.br ^done(%twice : i32)
        ^done(%result: i32):
          scf.yield %result : i32
        }}"""

    def model(a, b):
        return {1: b, -3: 2 * b, t.least: 2 * b}.get(a, 10)

    return row("cf.switch", [t, I32], [I32], text, model, [*SMALL, t.least, 2**32 + 1], [7])


def structured():
    for t in [I8, I32, I64, INDEX]:
        yield from (counted_loop(t, is_unsigned) for is_unsigned in (False, True))

    text = """%is_less = arith.cmpi slt, %a, %b : i32
        %r0, %r1 = scf.if %is_less -> (i32, i32) {
          scf.yield %a, %b : i32, i32
        } else {
          scf.yield %b, %a : i32, i32
        }"""
    yield row("scf.if", [I32] * 2, [I32] * 2, text, lambda a, b: sorted([a, b]), SMALL, SMALL)

    text = """%zero = arith.constant 0 : $0
        %r0, %r1 = scf.while (%x = %a, %y = %b) : ($0, $0) -> ($0, $0) {
          %goes_on = arith.cmpi ne, %y, %zero : $0
          scf.condition(%goes_on) %y, %x : $0, $0
        } do {
        ^bb0(%divisor: $0, %dividend: $0):
          %rest = arith.remui %dividend, %divisor : $0
          scf.yield %divisor, %rest : $0, $0
        }"""

    def euclid(a, b):
        return euclid(b, a % b) if b else [0, a]

    for t in [I8, I64]:
        yield row("scf.while", [t] * 2, [t] * 2, text, euclid, [0, 12, 89, 126], [0, 18, 55])

    text = """%r0 = scf.index_switch %a -> index
        case -3 { scf.yield %b : index }
        case 2 { %twice = arith.addi %b, %b : index
                 scf.yield %twice : index }
        default { scf.yield %a : index }"""

    def cases(a, b):
        return {-3: b, 2: 2 * b}.get(a, a)

    yield row("scf.index_switch", [INDEX] * 2, [INDEX], text, cases, SMALL, [7])

    text = """%two = arith.constant 2 : index
        %three = arith.constant 3 : index
        %r0 = scf.parallel (%m, %n) = (%a, %a) to (%b, %three) step (%two, %three)
            init (%b) -> index {
          %term = arith.subi %m, %n : index
          scf.reduce(%term : index) {
          ^bb0(%x: index, %y: index):
            %sum = arith.addi %x, %y : index
            scf.reduce.return %sum : index
          }
        }"""

    def total(a, b):
        return b + sum(m - n for m, n in product(range(a, b, 2), range(a, 3, 3)))

    yield row("scf.parallel", [INDEX] * 2, [INDEX], text, total, SMALL, SMALL)

    text = """%sum = memref.alloca() : memref<index>
        memref.store %b, %sum[] : memref<index>
        scf.forall (%m, %n) = (%a, 1) to (%b, 4) step (2, 2) {
          %term = arith.muli %m, %n : index
          %old = memref.load %sum[] : memref<index>
          %new = arith.addi %old, %term : index
          memref.store %new, %sum[] : memref<index>
        }
        %r0 = memref.load %sum[] : memref<index>"""

    def in_order(a, b):
        return b + sum(m * n for m, n in product(range(a, b, 2), [1, 3]))

    yield row("scf.forall", [INDEX] * 2, [INDEX], text, in_order, SMALL, SMALL)


def unstructured():
    yield from map(switch, [I8, I32, I64])

    symbols = """func.func @_root(%square: i32, %limit: i32) -> (i32, i32) {
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          cf.br ^test(%zero : i32)
        ^test(%n: i32):
          %product = arith.muli %n, %n : i32
          %is_found = arith.cmpi sge, %product, %square : i32
          cf.cond_br %is_found, ^found, ^next
        ^found:
          return %n, %product : i32, i32
        ^next:
          %more = arith.addi %n, %one : i32
          %goes_on = arith.cmpi slt, %more, %limit : i32
          cf.cond_br %goes_on, ^test(%more : i32), ^missed
        ^missed:
          return %limit, %zero : i32, i32
        }"""

    def root(square, limit):
        return next(([n, n * n] for n in range(max(limit, 1)) if n * n >= square), [limit, 0])

    signature, numbers = "(i32, i32) -> (i32, i32)", ([-1, 3, 9, 50], [0, 3, 9])
    calls = {"func.call": f"%r0, %r1 = func.call @_root(%a, %b) : {signature}"}
    calls["func.call_indirect"] = f"""%f = func.constant @_root : {signature}
        %r0, %r1 = func.call_indirect %f(%a, %b) : {signature}"""
    for name, text in calls.items():
        yield row(name, [I32] * 2, [I32] * 2, text, root, *numbers, symbols=symbols)

    text = """%holds = arith.cmpi slt, %a, %b : i32
        cf.assert %holds, "out of order"
        %r0 = arith.subi %b, %a : i32"""
    yield row("cf.assert", [I32] * 2, [I32], text, lambda a, b: b - a, SMALL, [6])

    symbols = """func.func @_gap(%low: i32, %high: i32) -> i32 {
          %holds = arith.cmpi slt, %low, %high : i32
          cf.cond_br %holds, ^ordered, ^never
        ^never:
          ub.unreachable
        ^ordered:
          %gap = arith.subi %high, %low : i32
          return %gap : i32
        }"""
    text = "%r0 = func.call @_gap(%a, %b) : (i32, i32) -> i32"
    yield row(
        "ub.unreachable", [I32] * 2, [I32], text, lambda a, b: b - a, SMALL, [6], symbols=symbols
    )


def rows():
    yield from structured()
    yield from unstructured()
