"""The complex dialect. A complex operand or result is two floats of the row.

An op that works on each part alone is exact for all edge values. For the others MLIR defines no
special values, so they get finite ones: both sides of each branch cut, and sizes whose squares
leave the type's range. Their error is measured against the size of the whole result.
"""

import cmath
import math
import operator
from fractions import Fraction
from itertools import product

import edges
from float_ops import EXACT, within
from formats import F16, F32, F64, I1, I32, I64, Near
from row import Row

ULPS = 10


def exact_division(a, b):
    p, q, r, s = map(Fraction, (a.real, a.imag, b.real, b.imag))
    return complex((p * r + q * s) / (r * r + s * s), (q * r - p * s) / (r * r + s * s))


def expm1(z):
    real = math.expm1(z.real) * math.cos(z.imag) - 2 * math.sin(z.imag / 2) ** 2
    return complex(real, math.exp(z.real) * math.sin(z.imag))


def log1p(z):
    if abs(z) > 0.25:
        return cmath.log(complex(1 + z.real, z.imag))
    real = math.log1p(z.real * (2 + z.real) + z.imag**2) / 2
    return complex(real, math.atan2(z.imag, 1 + z.real))


def atan2(a, b):
    return -1j * cmath.log((b + 1j * a) / cmath.sqrt(a * a + b * b))


#: These are also tried on huge and tiny operands.
SCALING = {
    "sqrt": cmath.sqrt,
    "rsqrt": lambda z: 1 / cmath.sqrt(z),
    "log": cmath.log,
    "log1p": log1p,
    "sign": lambda z: z / abs(z) if z else z,
}
PERIODIC = {name: getattr(cmath, name) for name in ["exp", "sin", "cos", "tan", "tanh"]}
PERIODIC["expm1"] = expm1


def row(name, t, arity, model, inputs, result=None, syntax=None, extra=()):
    """Returns the row of a complex op. `result` is the type of a result that is not complex."""
    pair = f"complex<{t}>"
    lines = [f"%x = complex.create %a, %b : {pair}", f"%y = complex.create %c, %d : {pair}"][:arity]
    syntax = syntax or f"{', '.join(['%x', '%y'][:arity])} : {pair}"
    lines.append(f"{'%r0' if result else '%z'} = complex.{name} {syntax}")
    if not result:
        lines += [f"%r0 = complex.re %z : {pair}", f"%r1 = complex.im %z : {pair}"]
    operands, results = [t] * 2 * arity + list(extra), [result] if result else [t, t]
    return Row(
        f"complex.{name}", operands, results, "\n".join(lines), model, inputs, is_elementwise=False
    )


def roughly(t, function, arity, ulps=ULPS):
    def model(*values):
        numbers = [complex(*values[2 * n : 2 * n + 2]) for n in range(arity)]
        try:
            z = function(*numbers, *values[2 * arity :])
        except (ValueError, ZeroDivisionError, OverflowError):
            return None
        if not abs(z) < t.most:
            return None
        return [Near(part, ulps * t.ulp(abs(z))) for part in (z.real, z.imag)]

    return model


def exact_rows(t):
    pairs = list(product(edges.few(t), repeat=2))
    quads = [a + b for a, b in product(pairs[::3], pairs[::4])] + [a + a for a in pairs]
    add, subtract = EXACT["arith.addf"][1], EXACT["arith.subf"][1]
    yield row("re", t, 1, lambda a, b: a, pairs, t)
    yield row("im", t, 1, lambda a, b: b, pairs, t)
    yield row("neg", t, 1, lambda a, b: [-a, -b], pairs)
    yield row("conj", t, 1, lambda a, b: [a, -b], pairs)
    yield row("add", t, 2, lambda a, b, c, d: [add(a, c), add(b, d)], quads)
    yield row("sub", t, 2, lambda a, b, c, d: [subtract(a, c), subtract(b, d)], quads)
    yield row("eq", t, 2, lambda a, b, c, d: a == c and b == d, quads, I1)
    yield row("neq", t, 2, lambda a, b, c, d: a != c or b != d, quads, I1)
    syntax = f"[0.1 : {t}, -0.0 : {t}] : complex<{t}>"
    yield row("constant", t, 0, lambda: [0.1, -0.0], [()], syntax=syntax)
    if whole := {F16: I32, F32: I64}.get(t):
        numbers = [(a, b) for a, b in pairs if t.bits(math.nan) not in (a, b)]

        def join(a, b):
            return t.bits(a) | t.bits(b) << t.width

        def split(a):
            return [t.value(whole.bits(a) >> shift & (1 << t.width) - 1) for shift in (0, t.width)]

        yield row("bitcast", t, 1, join, numbers, whole, f"%x : complex<{t}> to {whole}")
        inputs = [(a | b << t.width,) for a, b in numbers]
        syntax = f"%a : {whole} to complex<{t}>"
        yield row("bitcast", t, 0, split, inputs, syntax=syntax, extra=[whole])


def rounded_rows(t):
    def pairs_of(numbers):
        return list(product(edges.patterns(t, numbers), repeat=2))

    tiny, huge = t.least_normal**0.75, t.most**0.75
    ordinary = pairs_of([0.0, -0.0, 1, -1, 0.3, -0.7, 2.5, -4, t.ulp(1) * 3])
    extreme = pairs_of([tiny, -3 * tiny]) + pairs_of([huge, -3 * huge, 1])
    special = list(product(edges.few(t), repeat=2))
    for name, function in SCALING.items():
        yield row(name, t, 1, roughly(t, function, 1), ordinary + extreme)
    for name, function in PERIODIC.items():
        steep = pairs_of([200, -200, 0.5]) if name.startswith("tan") else []
        yield row(name, t, 1, roughly(t, function, 1), ordinary + steep)
    everything = ordinary + extreme + special
    ulps = ULPS if t != F16 else 2 * F16.ulp(1) / F32.ulp(1)
    yield row("abs", t, 1, within(t, ulps, math.hypot), everything, t)
    yield row("angle", t, 1, within(t, ulps, lambda a, b: math.atan2(b, a)), everything, t)

    quads = [a + b for a, b in product(ordinary[::5], ordinary[::7])]
    scaled = [a + b for a, b in product(extreme, repeat=2)]
    yield row("mul", t, 2, roughly(t, operator.mul, 2), quads)
    yield row("div", t, 2, roughly(t, exact_division, 2), quads + scaled)
    # The exponential multiplies the error of the logarithm by the size of its argument.
    general = [a + b for a, b in product(pairs_of([0.3, -0.7, 2.5]), pairs_of([0.4, -1.25]))]
    yield row("pow", t, 2, roughly(t, operator.pow, 2, 4 * ULPS), general)
    yield row("atan2", t, 2, roughly(t, atan2, 2, 4 * ULPS), general)
    inputs = [(*z, I32.bits(n)) for z in pairs_of([1, -0.7, 2.5, 0]) for n in (0, 1, 2, 5, -1, -3)]
    model, syntax = roughly(t, operator.pow, 1, 4 * ULPS), f"%x, %c : complex<{t}>, i32"
    yield row("powi", t, 1, model, inputs, syntax=syntax, extra=[I32])


def rows():
    for t in [F16, F32, F64]:
        yield from exact_rows(t)
        yield from rounded_rows(t)
