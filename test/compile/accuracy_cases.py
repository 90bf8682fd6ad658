"""The operands that each float op is tried on, and its right results.

The C library's doubles are the reference, so an f64 figure includes that library's own error.
Multiply-adds and conversions are compared with exact fractions.
"""

import ctypes
import ctypes.util
import itertools
import math
import operator
import re
import struct
from dataclasses import dataclass
from fractions import Fraction
from math import copysign, inf, isfinite, isnan, nan, pi
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[2] / "docs/math.md"
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
MODES = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
ARITH = {"addf", "subf", "mulf", "divf", "remf", "negf"}
ARITH |= {"maximumf", "minimumf", "maxnumf", "minnumf"}
#: The C library is off by 7 ulp for this double. The cosine is mpmath's.
HARDEST, HARDEST_COSINE = math.ldexp(6381956970095103, 797), -4.687165924254628e-19
LETTERS = {"f16": "e", "f32": "f", "f64": "d", "i32": "i", "i64": "q"}


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    bias: int

    @property
    def least_normal(self):
        return 2.0 ** (1 - self.bias)

    @property
    def greatest(self):
        return (2 - 2.0 ** (1 - self.precision)) * 2.0**self.bias

    def ulp(self, x):
        exponent = math.frexp(max(abs(x), self.least_normal))[1]
        return math.ldexp(1, exponent - self.precision)

    def nearest(self, x):
        letter = LETTERS[self.name]
        try:
            return struct.unpack(letter, struct.pack(letter, x))[0]
        except OverflowError:
            return copysign(inf, x)

    def round(self, x, mode="to_nearest_even"):
        """Rounds a fraction, which must not be zero, to this format."""
        exponent = x.numerator.bit_length() - x.denominator.bit_length()
        exponent -= abs(x) < Fraction(2) ** exponent
        step = Fraction(2) ** (max(exponent, 1 - self.bias) + 1 - self.precision)
        is_inward = mode in ("toward_zero", "downward" if x > 0 else "upward")
        nearest = {MODES[0]: round, MODES[4]: lambda n: math.floor(n + Fraction(1, 2))}
        size = nearest.get(mode, math.floor if is_inward else math.ceil)(abs(x) / step) * step
        size = float(size) if size <= self.greatest else self.greatest if is_inward else inf
        return size if x > 0 else -size

    def flushed(self, x):
        is_lost = self.name != "f16" and isinstance(x, float) and abs(x) < self.least_normal
        return copysign(0, x) if is_lost else x


F16, F32, F64 = FORMATS = Format("f16", 11, 15), Format("f32", 24, 127), Format("f64", 53, 1023)


def libm(name):
    function = getattr(LIBM, name)
    function.restype = ctypes.c_double
    return lambda *operands: function(*map(ctypes.c_double, operands))


def cbrt(x):
    """Returns the cube root. The library's may be off by 4 ulp, so a Newton step corrects it."""
    if not x or not isfinite(x):
        return x
    root = Fraction(libm("cbrt")(x))
    return float((2 * root + Fraction(x) / root**2) / 3)


def divide(a, b):
    return a / b if b else a * copysign(inf, b)


def extreme(choose):
    return lambda *pair: nan if any(map(isnan, pair)) else choose(pair, key=with_sign)


def with_sign(x):
    return x, copysign(1, x)


def rounded_once(form, exact, on_doubles):
    def reference(*operands):
        result = all(map(isfinite, operands)) and exact(*map(Fraction, operands))
        return form.round(result) if result else on_doubles(*operands)

    return reference


def reference_for(op, form):
    renamed = {"remf": "fmod", "absf": "fabs", "roundeven": "rint", "maxnumf": "fmax"}
    renamed |= {"minnumf": "fmin", "powf": "pow", "fpowi": "pow"}
    own = {
        "addf": operator.add,
        "subf": operator.sub,
        "mulf": operator.mul,
        "divf": divide,
        "negf": operator.neg,
        "fma": rounded_once(form, lambda a, b, c: a * b + c, libm("fma")),
        "maximumf": extreme(max),
        "minimumf": extreme(min),
        "clampf": lambda x, least, most: extreme(max)(extreme(min)(x, most), least),
        "rsqrt": lambda x: divide(1, libm("sqrt")(x)),
        "cbrt": cbrt,
        "cos": lambda x: HARDEST_COSINE if abs(x) == HARDEST else libm("cos")(x),
        "tan": lambda x: libm("sin")(x) / HARDEST_COSINE if abs(x) == HARDEST else libm("tan")(x),
    }
    return own.get(op) or libm(renamed.get(op, op))


def edges(form):
    """Returns a format's edge values. The first eight are also tried in every combination
    of three.
    """
    tiny, epsilon = form.least_normal, form.ulp(1)
    sizes = [0.0, 1.0, inf, form.greatest, 2.0, 3.0, 0.5, 2.5, tiny, tiny * epsilon, tiny * 0.75]
    sizes += [1 + epsilon, 1 - epsilon / 2, 0.5 - epsilon / 4, 1 / epsilon + 1, pi, pi / 2, 1000.0]
    # These are the nearest of all to a multiple of pi / 2, in f32 and in f64.
    sizes += [math.ldexp(16367173, 72), HARDEST, 161 * pi / 2]
    return [form.nearest(sign * size) for size in sizes for sign in (1, -1)] + [nan]


def sample(form, rng):
    """Returns a random number from a range where some function changes its method or loses
    digits.
    """
    reach = form.bias + form.precision
    kinds = [
        lambda: math.ldexp(rng.uniform(1, 2), rng.randint(-reach, form.bias)),
        lambda: 2 ** rng.uniform(-12, 24),
        lambda: rng.uniform(0, 1),
        lambda: rng.uniform(0, 5),
        lambda: rng.uniform(0, 30),
        lambda: rng.uniform(0, reach) * rng.choice([1, math.log(2)]),
        lambda: 1 + rng.uniform(-1, 1) * 2.0 ** -rng.randint(0, form.precision),
        lambda: rng.randint(1, 2 ** rng.randint(1, 24)) * pi / 2,
        lambda: rng.randint(0, 40) / 2,
    ]
    return form.nearest(rng.choice(kinds)() * rng.choice([1, -1]))


def sparse(form, rng, exponent):
    """Returns a number with few bits set. Sums and products of such numbers are often ties."""
    bits = {0} | {rng.randrange(form.precision) for _ in range(rng.randint(0, 2))}
    exponent = min(exponent, form.bias)
    return form.nearest(math.ldexp(sum(2.0**-bit for bit in bits), exponent) * rng.choice([1, -1]))


def hard_case(op, form, rng):
    """Returns operands that are hard for `op`, and that independent samples would seldom give."""
    a, b = sample(form, rng), sample(form, rng)
    if op == "fma" and rng.random() < 0.3:
        return a, b, form.nearest(-a * b)
    if op == "fma":
        exponent = rng.choice([0, form.bias, -form.bias - rng.randint(0, form.precision)])
        distance = rng.randint(-3 * form.precision, form.precision + 6)
        exponents = exponent // 2, exponent - exponent // 2, exponent + distance
        return tuple(sparse(form, rng, it) for it in exponents)
    if op == "powf" and a and isfinite(a) and abs(a) != 1:
        return abs(a), form.nearest(rng.uniform(-form.bias, form.bias) / math.log2(abs(a)))
    return a, b


def operands_for(op, form, count, rng):
    special = edges(form)
    if op == "fpowi":
        rows = list(itertools.product(special, [0, 1, -1, 2, 3, -3, 2**31 - 1, -(2**31)]))
        return rows + [(sample(form, rng), rng.randint(-40, 40)) for _ in range(count)]
    if op in ("fma", "clampf"):
        arity, special = 3, [*special[:8], nan]
    else:
        arity = 2 if op in [*ARITH, "copysign", "powf", "atan2"] and op != "negf" else 1
    rows = list(itertools.product(special, repeat=arity))
    rows += [tuple(sample(form, rng) for _ in range(arity)) for _ in range(count)]
    if op in ("fma", "powf"):
        rows += [hard_case(op, form, rng) for _ in range(count)]
    if op == "divf":
        rows = [(a, b) for a, b in rows if not 2.0 ** (form.bias - 1) < abs(b) < inf]
    return rows


@dataclass
class Case:
    op: str
    label: str
    #: Makes %r from %x0 and so on. `{0}` is the type of %x0, and `{r}` that of %r.
    text: str
    types: list
    form: Format
    rows: list
    reference: object
    bound: str = "0"
    lanes: int = 1

    def buffers(self):
        """Returns a buffer for each operand, and one for the results."""
        columns = [*zip(*self.rows, strict=True), [7.0] * len(self.rows)]
        return [
            struct.pack(f"<{len(column)}{LETTERS[ty]}", *column)
            for column, ty in zip(columns, [*self.types, self.form.name], strict=True)
        ]

    def results(self, buffers):
        return struct.unpack(f"<{len(self.rows)}{LETTERS[self.form.name]}", buffers[-1])


def documented_bounds():
    for line in MANUAL.read_text().splitlines():
        cells = line.replace("\\|", "").split("|")[1:-1]
        if len(cells) == 5:
            for op in re.findall("`(.+?)`", cells[0]):
                yield from zip([op] * 3, FORMATS, map(str.strip, cells[1:4]), strict=True)


def function_cases(count, rng):
    for op, form, bound in documented_bounds():
        rows = operands_for(op, form, count, rng)
        types = [form.name, "i32"] if op == "fpowi" else [form.name] * len(rows[0])
        operands = ", ".join(f"%x{number}" for number in range(len(types)))
        text = {
            "clampf": "math.clampf %x0 to [%x1, %x2] : {0}",
            "fpowi": "math.fpowi %x0, %x1 : {0}, {1}",
        }.get(op, f"{'arith' if op in ARITH else 'math'}.{op} {operands} : {{0}}")
        yield Case(op, form.name, f"%r = {text}", types, form, rows, reference_for(op, form), bound)
        if op == "powf":
            powers = itertools.product(range(-40, 41), range(1, form.precision))
            rows = [(x / 2, float(n)) for x, n in powers if abs(x) ** n < 2**form.precision]
            yield Case(op, f"{form.name} exact", f"%r = {text}", types, form, rows, math.pow)


def unfolded_cases(lanes):
    """Yields the expressions that a driver would simplify, if it were free to."""
    for form in FORMATS:
        big = 1.5 / form.ulp(1)

        def rounded(x, form=form, big=big):
            return form.nearest(form.nearest(x + big) - big)

        fused = "%s = arith.addf %x0, %c fastmath<contract> : {0} %r = arith.subf %s, %c"
        forms = [
            ("x - x", 0.0, "%r = arith.subf %x0, %x0", lambda x: x - x),
            ("x / x", 0.0, "%r = arith.divf %x0, %x0", lambda x: divide(x, x)),
            ("x * 0", 0.0, "%r = arith.mulf %x0, %c", lambda x: x * 0),
            ("x + 0", 0.0, "%r = arith.addf %x0, %c", lambda x: x + 0),
            ("-0 * x", -0.0, "%r = arith.mulf %c, %x0", lambda x: -0.0 * x),
            ("0 / x", 0.0, "%r = arith.divf %c, %x0", lambda x: divide(0.0, x)),
            ("x / 0", 0.0, "%r = arith.divf %x0, %c", lambda x: divide(x, 0.0)),
            ("x - -0", -0.0, "%r = arith.subf %x0, %c", lambda x: x + 0),
            ("0 - x", 0.0, "%r = arith.subf %c, %x0", lambda x: 0 - x),
            ("max(x, 0)", 0.0, "%r = arith.maximumf %x0, %c", lambda x: extreme(max)(x, 0.0)),
            ("x + c - c", big, f"{fused} fastmath<contract>", rounded),
            ("x ^ 0", 0.0, "%r = math.powf %x0, %c", lambda x: 1.0),
            ("x ^ 2", 2.0, "%r = math.powf %x0, %c", lambda x: x * x),
        ]
        rows = [(x,) for x in edges(form) if not 1000 < abs(x) < inf]
        for label, constant, text, reference in forms:
            constant = f"{constant:f}" if lanes == 1 else f"dense<{constant:f}>"
            text = f"%c = arith.constant {constant} : {{0}} {text} : {{0}}"
            bound = "2.5" if "/" in label else "0.5"
            label = f"{form.name} {label}"
            yield Case("unfolded", label, text, [form.name], form, rows.copy(), reference, bound)


def near_tie(form, rng):
    """Returns a fraction at or very near the midpoint of two numbers of this format."""
    x = sample(form, rng)
    x = x if isfinite(x) else form.greatest
    nudge = rng.choice([0, 1, -1]) * Fraction(1, 2 ** rng.randint(1, 42))
    return Fraction(x) + Fraction(form.ulp(x)) * (Fraction(1, 2) + nudge)


def conversion_cases(count, rng):
    for (wide, form), mode in itertools.product([(F32, F16), (F64, F16), (F64, F32)], MODES):
        values = edges(wide) + edges(form) + [sample(wide, rng) for _ in range(count // 4)]
        values += [wide.nearest(float(near_tie(form, rng))) for _ in range(count // 2)]

        def narrow(x, form=form, mode=mode):
            return form.round(Fraction(x), mode) if x and isfinite(x) else x

        label, text = (
            f"{wide.name} {form.name} {mode}",
            f"%r = arith.truncf %x0 {mode} : {{0}} to {{r}}",
        )
        yield Case("truncf", label, text, [wide.name], form, [(x,) for x in values], narrow)
    for op, bits, form in itertools.product(["sitofp", "uitofp"], [32, 64], FORMATS):
        values = [0, 1, -1, 2 ** (bits - 1), 2 ** (bits - 1) - 1, 65519, 65520]
        for _ in range(count // 2):
            top = rng.randrange(bits)
            tie = (2 * rng.getrandbits(form.precision) + 1) << top >> form.precision
            values.append((tie + rng.choice([0, 1, -1])) * rng.choice([1, -1]))
        rows = [((n + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1),) for n in values]

        def convert(n, form=form, modulus=2**bits if op == "uitofp" else None):
            return form.round(Fraction(n % modulus if modulus else n)) if n else 0.0

        label, text = f"i{bits} {form.name}", f"%r = arith.{op} %x0 : {{0}} to {{r}}"
        yield Case(op, label, text, [f"i{bits}"], form, rows, convert)
