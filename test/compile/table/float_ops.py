"""The float ops of arith and math. An exact op's model gives the unrounded answer, as a Fraction.

The others take Python's f64 answer, and allow the error of `ULPS`. Special values are exact.
"""

import math
from fractions import Fraction
from itertools import product
from math import copysign, inf, isfinite, isinf, isnan, nan

import edges
from formats import F32, F64, FLOATS, I1, I8, I32, I64, Either, Near
from integer_ops import ORDERS
from row import Row, plain

#: In units in the last place of the type that the op is computed in, f32 or f64. accuracy.py
#: measures each op against its own bound in docs/math.md.
ULPS, DIVISION_ULPS, ROOT_ULPS = 16, 3, 7


def exactly(operation):
    """Returns the exact model of `operation`. Python's floats handle NaN, infinities and signed
    zeros.
    """

    def model(*values):
        if all(map(isfinite, values)) and (result := operation(*map(Fraction, values))):
            return result
        return operation(*values)

    return model


def fused(a, b, c):
    if isfinite(a) and isfinite(b) and not isfinite(c):
        return c
    return exactly(lambda a, b, c: a * b + c)(a, b, c)


def divide(a, b):
    return a * copysign(inf, b) if b == 0 else a / b


def remainder(a, b):
    return nan if isinf(a) or b == 0 else math.fmod(a, b)


def signed_order(value):
    return value, copysign(1, value)


def propagating(choose):
    return lambda a, b: nan if isnan(a) or isnan(b) else choose(a, b, key=signed_order)


def ignoring_nan(choose):
    """Returns the model of minnumf or maxnumf. MLIR lets those give either of two zeros."""
    return lambda a, b: b if isnan(a) else a if isnan(b) else Either([choose(a, b), choose(b, a)])


def among_zeros(t, model):
    """A device that takes both operands for zeros may give either, as it was."""
    return lambda a, b: Either([a, b]) if t.flushed(a) == t.flushed(b) == 0 else model(a, b)


def to_whole(rounding):
    return lambda a: copysign(rounding(Fraction(a)), a) if isfinite(a) else a


def clamp(a, low, high):
    """MLIR does not say what a NaN or crossed bounds give, nor which of two zeros."""
    if isnan(a) or not low <= high:
        return None
    return Either(x for x in (a, low, high) if x == min(max(a, low), high))


EXACT = {
    "arith.addf": (2, exactly(lambda a, b: a + b)),
    "arith.subf": (2, exactly(lambda a, b: a - b)),
    "arith.mulf": (2, exactly(lambda a, b: a * b)),
    "arith.remf": (2, remainder),
    "arith.maximumf": (2, propagating(max)),
    "arith.minimumf": (2, propagating(min)),
    "arith.maxnumf": (2, ignoring_nan(max)),
    "arith.minnumf": (2, ignoring_nan(min)),
    "arith.negf": (1, lambda a: -a),
    "math.absf": (1, abs),
    "math.copysign": (2, copysign),
    "math.ceil": (1, to_whole(math.ceil)),
    "math.floor": (1, to_whole(math.floor)),
    "math.trunc": (1, to_whole(math.trunc)),
    "math.roundeven": (1, to_whole(round)),
    "math.round": (1, to_whole(lambda a: math.floor(abs(a) + Fraction(1, 2)))),
}


def total(function, poles=(), is_odd=False):
    """Returns IEEE 754's answer where Python raises. `poles` has pairs of argument and answer."""

    def model(a):
        try:
            return function(a)
        except OverflowError:
            return copysign(inf, a) if is_odd else inf
        except ValueError:
            return dict(poles).get(a, nan)

    return model


def cube_root(a):
    if a == 0 or not isfinite(a):
        return a
    guess = Fraction(copysign(abs(a) ** (1 / 3), a))
    return float((2 * guess + Fraction(a) / guess**2) / 3)


def power(a, b):
    sign = copysign(1, a) if isfinite(b) and abs(b) % 2 == 1 else 1
    if isfinite(a) and a < 0 and not isinf(b) and abs(b) % 1:
        return nan
    try:
        return sign * math.pow(abs(a), b)
    except (OverflowError, ValueError):
        return sign * inf


FUNCTIONS = {
    name: total(getattr(math, name))
    for name in [
        "acos",
        "acosh",
        "asin",
        "asinh",
        "atan",
        "cos",
        "cosh",
        "erf",
        "erfc",
        "exp",
        "expm1",
        "sin",
        "tan",
        "tanh",
    ]
}
FUNCTIONS |= {name: total(getattr(math, name), [(0, -inf)]) for name in ["log", "log2", "log10"]}
FUNCTIONS |= {
    "atanh": total(math.atanh, [(1, inf), (-1, -inf)]),
    "log1p": total(math.log1p, [(-1, -inf)]),
    "sinh": total(math.sinh, is_odd=True),
    "exp2": total(lambda a: math.pow(2, a)),
    "cbrt": cube_root,
    "rsqrt": total(lambda a: divide(1, math.sqrt(a))),
}


def within(t, ulps, function):
    working = F64 if t == F64 else F32

    def model(*values):
        result = function(*values)
        is_special = any(value == 0 or not isfinite(value) for value in values)
        if result == 0 or not isfinite(result) or (is_special and result % 1 == 0):
            return result
        return Near(result, ulps * working.ulp(result))

    return model


def exponential(t, function):
    """The error that Vulkan allows the device's instruction grows with the argument."""
    return lambda a: within(t, 3 + 2 * abs(a), function)(a)


def predicates():
    relations = ORDERS | {"eq": lambda a, b: a == b, "ne": lambda a, b: a != b}

    def compare(relation, if_unordered):
        return lambda a, b: if_unordered if isnan(a) or isnan(b) else relation(a, b)

    models = {f"o{name}": compare(relation, False) for name, relation in relations.items()}
    models |= {f"u{name}": compare(relation, True) for name, relation in relations.items()}
    models |= {"ord": compare(lambda a, b: True, False), "uno": compare(lambda a, b: False, True)}
    return models | {"true": lambda a, b: True, "false": lambda a, b: False}


def fma_inputs(t):
    """Adds the error of a product, and a product on a tie that only a tiny addend breaks."""
    inputs = edges.combinations([t] * 3)
    inputs += [(a, b, t.bits(-t.value(a) * t.value(b))) for a, b in edges.scattered([t, t], 16)]
    tiny = [sign * max(t.ulp(1) ** 5, t.ulp(0)) for sign in (1, -1)]
    ties = product([1 + t.ulp(1), 1 + 3 * t.ulp(1)], [1.5], tiny)
    return inputs + [tuple(map(t.bits, values)) for values in ties]


def rows_of(t):
    for name, (arity, model) in EXACT.items():
        if name == "math.copysign" and t.nans == "sign":
            # This format's one NaN has no sign to copy.
            yield plain(name, t, arity, lambda a, b: None if isnan(b) else copysign(a, b))
        else:
            yield plain(name, t, arity, among_zeros(t, model) if name.endswith("numf") else model)
    yield plain("math.fma", t, 3, fused, inputs=fma_inputs(t))
    yield Row("math.clampf", [t] * 3, [t], "%r0 = math.clampf %a to [%b, %c] : $0", clamp)
    for name, model in predicates().items():
        yield Row(
            f"arith.cmpf {name}", [t, t], [I1], f"%r0 = arith.cmpf {name}, %a, %b : $0", model
        )
    classes = {"isnan": isnan, "isinf": isinf, "isfinite": isfinite}
    classes["isnormal"] = lambda a: t.least_normal <= abs(a) < inf
    for name, model in classes.items():
        yield Row(f"math.{name}", [t], [I1], f"%r0 = math.{name} %a : $0", model)

    yield plain("arith.divf", t, 2, within(t, DIVISION_ULPS, divide))
    yield plain("math.sqrt", t, 1, within(t, ROOT_ULPS, total(math.sqrt)))
    models = {name: within(t, ULPS, function) for name, function in FUNCTIONS.items()}
    if t != F64:
        models |= {name: exponential(t, FUNCTIONS[name]) for name in ["exp", "exp2"]}
    for name, model in models.items():
        yield plain(f"math.{name}", t, 1, model)
    text = "%r0, %r1 = math.sincos %a : $0"
    yield Row("math.sincos", [t], [t, t], text, lambda a: [models["sin"](a), models["cos"](a)])
    yield plain("math.atan2", t, 2, within(t, ULPS, math.atan2))
    yield plain("math.powf", t, 2, within(t, ULPS, power))
    for exponent in [I8, I32, I64] if t == F32 else [I32]:
        text = "%r0 = math.fpowi %a, %b : $0, $1"
        yield Row("math.fpowi", [t, exponent], [t], text, within(t, ULPS, power))


def rows():
    for t in FLOATS:
        yield from rows_of(t)
