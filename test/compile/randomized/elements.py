"""The elements of a buffer: their bytes, and arithmetic on the bits of their lanes."""

from dataclasses import dataclass

from formats import BY_NAME, Integer
from reduction_ops import combiner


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
    def format(self):
        return BY_NAME.get(self.lane) or Integer(self.lane, int(self.lane[1:]))

    @property
    def width(self):
        return self.format.width

    @property
    def is_float(self):
        return self.format.is_float

    @property
    def pitch(self):
        return 8 if self.width == 1 else self.width

    @property
    def bits(self):
        return self.pitch * (4 if self.count == 3 else self.count)

    def to_bytes(self, elements, padding):
        """Returns the bytes of `elements`. `padding` fills every bit that belongs to no lane."""
        size = -(-len(elements) * self.bits // 32) * 4
        number = int.from_bytes(bytes([padding]) * size, "little")
        for position, lanes in enumerate(elements):
            for index, lane in enumerate(lanes):
                at = position * self.bits + index * self.pitch
                number = number & ~((2**self.pitch - 1) << at) | lane << at
        return number.to_bytes(size, "little")

    def random_lane(self, r):
        if not self.is_float:
            return r.getrandbits(self.width)
        scale = r.choice([1, 1, 1, 2**-8] + [2**-17] * (self.lane == "f16"))
        return self.format.bits(r.choice([-1, 1]) * r.randint(1, 3000) / 500 * scale)

    def apply(self, op, a, b):
        """Applies the arith op of this name to two lanes."""
        t = self.format
        return t.bits(combiner(t, op)(t.value(a), t.value(b)))
