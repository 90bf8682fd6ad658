"""MLIR's number types, worked out on bit patterns with Python's integers alone.

A type turns bits into a *value* (a signed `int`, or a `float`, which holds every format exactly)
and judges bits against what is *wanted*: a number, which it wraps or rounds once, or a `Near` or
an `Either`. So `F16.accepts(0x3C00, Fraction(2049, 2048))`, as that tie rounds to the even 1.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import copysign, inf, nan

ROUNDINGS = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]


@dataclass(frozen=True)
class Near:
    """The rounding of any number within `error` of `value`."""

    value: float
    error: float


class Either(tuple):
    """Any one of several answers."""

    def __repr__(self):
        return " or ".join(map(repr, self))


@dataclass(frozen=True)
class Integer:
    name: str
    width: int
    is_float = False

    def __str__(self):
        return self.name

    @property
    def least(self):
        return -(1 << self.width - 1)

    @property
    def most(self):
        return (1 << self.width - 1) - 1

    def bits(self, number):
        """Returns the bits of an integer, which are also its unsigned reading."""
        return number & (1 << self.width) - 1

    def value(self, bits):
        return self.bits(bits - self.least) + self.least

    def accepts(self, bits, wanted):
        if isinstance(wanted, Either):
            return any(self.accepts(bits, one) for one in wanted)
        return bits == self.bits(wanted)

    def literal(self, bits):
        return str(bool(bits)).lower() if self.width == 1 else str(self.value(bits))


@dataclass(frozen=True)
class Float:
    name: str
    exponent: int
    fraction: int
    bias: int
    #: "ieee" has infinities. Otherwise NaN is all "ones", the "sign" bit alone, or "absent".
    nans: str = "ieee"
    is_float = True

    def __str__(self):
        return self.name

    @cached_property
    def width(self):
        return 1 + self.exponent + self.fraction

    @cached_property
    def sign(self):
        return 1 << self.width - 1

    @cached_property
    def last(self):
        """The bits of the largest finite value."""
        return self.sign - 1 - {"ieee": 1 << self.fraction, "ones": 1}.get(self.nans, 0)

    @cached_property
    def most(self):
        return self.value(self.last)

    @cached_property
    def least_normal(self):
        return 2.0 ** (1 - self.bias)

    @cached_property
    def may_flush(self):
        """Vulkan lets a device flush these types' subnormals. A bf16 subnormal is one of f32."""
        return self.exponent >= 8

    def flushed(self, value):
        is_flushed = self.may_flush and abs(value) < self.least_normal
        return copysign(0, value) if is_flushed else value

    def ulp(self, value):
        return 2.0 ** (math.frexp(max(abs(value), self.least_normal))[1] - 1 - self.fraction)

    def value(self, bits):
        code = bits & self.sign - 1
        exponent, fraction = divmod(code, 1 << self.fraction)
        if code > self.last or (self.nans == "sign" and bits == self.sign):
            size = inf if self.nans == "ieee" and not fraction else nan
        else:
            digits = fraction | bool(exponent) << self.fraction
            size = math.ldexp(digits, max(exponent, 1) - self.bias - self.fraction)
        return copysign(size, -1 if bits & self.sign else 1)

    def bits(self, number, rounding="to_nearest_even"):
        """Rounds an int, a float or a Fraction once."""
        if number != number:
            return self._nan()
        is_negative = number < 0 or (number == 0 and copysign(1, number) < 0)
        outward = "downward" if is_negative else "upward"
        if abs(number) == inf:
            code = self.last + 1
        else:
            code, rest, unit = self._divide(*abs(number).as_integer_ratio())
            if rounding == "to_nearest_even":
                code += 2 * rest + code % 2 > unit
            elif rounding == "to_nearest_away":
                code += 2 * rest >= unit
            elif rounding == outward:
                code += rest > 0
            else:
                code = min(code, self.last)
        if code > self.last and self.nans in ("ones", "sign"):
            return self._nan()
        code = min(code, self.last + (self.nans == "ieee"))
        return code | self.sign * (is_negative and (code > 0 or self.nans != "sign"))

    def _divide(self, top, bottom):
        """The bits of the value at or below top / bottom, and the rest as a part of one step."""
        if not top:
            return 0, 0, 1
        power = top.bit_length() - bottom.bit_length()
        power -= top << max(-power, 0) < bottom << max(power, 0)
        power = max(power, 1 - self.bias)
        shift = self.fraction - power
        unit = bottom << max(-shift, 0)
        digits, rest = divmod(top << max(shift, 0), unit)
        return (power + self.bias - 1 << self.fraction) + digits, rest, unit

    def _nan(self):
        if self.nans == "ieee":
            return self.last + 1 | 1 << self.fraction - 1
        return {"ones": self.sign - 1, "sign": self.sign, "absent": 0}[self.nans]

    def rounded(self, number, rounding="to_nearest_even"):
        return self.value(self.bits(number, rounding))

    def accepts(self, bits, wanted):
        if bits >> self.width:
            return False
        if isinstance(wanted, Either):
            return any(self.accepts(bits, one) for one in wanted)
        got = self.value(bits)
        if isinstance(wanted, Near):
            return self.accepts(bits, wanted.value) or self._is_near(got, wanted)
        right = self.rounded(wanted)
        is_flushed = self.may_flush and abs(wanted) < self.least_normal
        return is_same(got, right) or (is_flushed and is_same(got, copysign(0, right)))

    def _is_near(self, got, wanted):
        ends = [Fraction(wanted.value) + side * Fraction(wanted.error) for side in (-1, 1)]
        low, high = (self.rounded(end) for end in ends)
        if got != got:
            # A format without infinities overflows to NaN.
            return low != low or high != high
        if got == 0 and wanted.error < abs(wanted.value):
            is_reached = 0 in (self.flushed(low), self.flushed(high))
            return is_reached and is_same(got, self.rounded(copysign(0, wanted.value)))
        low, high = (r if r == r else end for r, end in zip((low, high), ends, strict=True))
        return low <= got <= high

    def literal(self, bits):
        return f"0x{bits:X}"


def is_same(a, b):
    """Tells -0 from 0, and takes every NaN for the same."""
    return (a != a and b != b) or (a == b and copysign(1, a) == copysign(1, b))


I1, I4, I8, I16, I24, I32, I48, I64 = (Integer(f"i{n}", n) for n in (1, 4, 8, 16, 24, 32, 48, 64))
INDEX = Integer("index", 32)
F16, BF16 = Float("f16", 5, 10, 15), Float("bf16", 8, 7, 127)
F32, F64 = Float("f32", 8, 23, 127), Float("f64", 11, 52, 1023)
E5M2, E4M3FN = Float("f8E5M2", 5, 2, 15), Float("f8E4M3FN", 4, 3, 7, "ones")
E4M3FNUZ = Float("f8E4M3FNUZ", 4, 3, 8, "sign")
E2M1FN = Float("f4E2M1FN", 2, 1, 1, "absent")
E2M3FN, E3M2FN = Float("f6E2M3FN", 2, 3, 1, "absent"), Float("f6E3M2FN", 3, 2, 3, "absent")

INTEGERS = [I1, I4, I8, I16, I24, I32, I48, I64]
FLOATS = [E5M2, E4M3FN, E4M3FNUZ, F16, BF16, F32, F64]
BY_NAME = {t.name: t for t in [*INTEGERS, INDEX, *FLOATS]}
