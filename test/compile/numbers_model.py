"""Element types, with their bytes and arithmetic worked out in Python alone."""

import math
import struct
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

# Exponent bits, fraction bits, bias, and where NaN is.
MINIFLOATS = {
    "f16": (5, 10, 15, "ieee"),
    "bf16": (8, 7, 127, "ieee"),
    "f8E5M2": (5, 2, 15, "ieee"),
    "f8E4M3FN": (4, 3, 7, "ones"),
    "f8E4M3FNUZ": (4, 3, 8, "sign"),
}
WIDTHS = {"index": 32, "bf16": 16, "f8E5M2": 8, "f8E4M3FN": 8, "f8E4M3FNUZ": 8}


@cache
def magnitudes(name):
    """Every finite value from zero up, in order of encoding."""
    exponent, fraction, bias, nan = MINIFLOATS[name]
    count = 2 ** (exponent + fraction) - {"ieee": 2**fraction, "ones": 1, "sign": 0}[nan]
    parts = (divmod(code, 2**fraction) for code in range(count))
    return [(f / 2**fraction + (e > 0)) * 2.0 ** (max(e, 1) - bias) for e, f in parts]


@dataclass(frozen=True)
class Element:
    lane: str
    count: int = 1
    is_complex: bool = False

    def __str__(self):
        if self.is_complex:
            return f"complex<{self.lane}>"
        return self.lane if self.count == 1 else f"vector<{self.count}x{self.lane}>"

    @property
    def width(self):
        return WIDTHS.get(self.lane) or int(self.lane[1:])

    @property
    def is_float(self):
        return "f" in self.lane

    @property
    def pitch(self):
        return 8 if self.width == 1 else self.width

    @property
    def bits(self):
        return self.pitch * (4 if self.count == 3 else self.count)

    def to_bytes(self, elements, padding):
        """`padding` fills every bit that is no lane's."""
        size = -(-len(elements) * self.bits // 32) * 4
        number = int.from_bytes(bytes([padding]) * size, "little")
        for position, lanes in enumerate(elements):
            for index, lane in enumerate(lanes):
                at = position * self.bits + index * self.pitch
                number = number & ~((2**self.pitch - 1) << at) | lane << at
        return number.to_bytes(size, "little")

    def signed(self, lane):
        return lane - (lane >> (self.width - 1) << self.width)

    def real(self, lane):
        if self.lane in MINIFLOATS:
            sign, code = divmod(lane, 2 ** (self.width - 1))
            return math.copysign(magnitudes(self.lane)[code], -sign or 1)
        return struct.unpack(
            "<d" if self.width == 64 else "<f", lane.to_bytes(self.width // 8, "little")
        )[0]

    def nearest(self, number):
        """The encoding of the nearest value, or the even one of two."""
        if self.lane not in MINIFLOATS:
            return int.from_bytes(struct.pack("<d" if self.width == 64 else "<f", number), "little")
        table = magnitudes(self.lane)
        above = min(bisect_left(table, abs(number)), len(table) - 1)
        code = min({max(above - 1, 0), above}, key=lambda c: (abs(table[c] - abs(number)), c % 2))
        is_negative = math.copysign(1, number) < 0 and (code or MINIFLOATS[self.lane][3] != "sign")
        return code | bool(is_negative) << (self.width - 1)

    def random_lane(self, r):
        if not self.is_float:
            return r.getrandbits(self.width)
        scale = r.choice([1, 1, 1, 2**-8] + [2**-17] * (self.lane == "f16"))
        return self.nearest(r.choice([-1, 1]) * r.randint(1, 3000) / 500 * scale or 1)

    def apply(self, op, a, b):
        """The arith op of this name on two lanes."""
        if self.is_float:
            x, y = self.real(a), self.real(b)
            return self.nearest(
                {"addf": x + y, "mulf": x * y, "maximumf": max(x, y), "minnumf": min(x, y)}[op]
            )
        x, y = self.signed(a), self.signed(b)
        results = {"addi": a + b, "muli": a * b, "andi": a & b, "ori": a | b, "xori": a ^ b}
        results |= {"maxsi": max(x, y), "minsi": min(x, y), "maxui": max(a, b), "minui": min(a, b)}
        return results[op] % 2**self.width
