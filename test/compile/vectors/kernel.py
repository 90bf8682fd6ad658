"""Writes a kernel, and keeps beside each value what it must be.

Every input is a word of `%in` and every result a word of `%out`, so that nothing folds and no
type needs an encoding here. `%mem` has the kernel's own type. It is filled first and shown last.
"""

import itertools
import math
import struct
from dataclasses import dataclass

from formats import F32, I1, I32, INDEX

MEMORY = 400


def points(shape):
    return list(itertools.product(*map(range, shape)))


def type_text(shape, lane):
    return str(lane) if shape is None else f"vector<{''.join(f'{n}x' for n in shape)}{lane}>"


def wrap(lane, number):
    return lane.value(lane.bits(number))


@dataclass
class Value:
    """A value in the kernel, with its number at each point. A scalar has no shape, and the one
    point ().
    """

    name: str
    shape: tuple | None
    lane: object
    at: dict

    def __str__(self):
        return self.name

    @property
    def type(self):
        return type_text(self.shape, self.lane)


class Kernel:
    def __init__(self, name, lane, random):
        self.name, self.lane, self.random = name, lane, random
        self.lines, self.inputs, self.wanted, self.blame = [], [], [], []
        self.memory = [self.number(lane) for _ in range(MEMORY)]
        self.inputs += map(int, self.memory)
        self.last_op = "its start"
        self.lines.append(f"affine.for %i = 0 to {MEMORY} {{")
        filler = self.from_word(self.emit("memref.load %in[%i] : memref<?xi32>"), lane)
        self.lines.append(f"memref.store {filler}, %mem[%i] : {self.memory_type} }}")

    @property
    def memory_type(self):
        return f"memref<{MEMORY}x{self.lane}>"

    def finish(self):
        self.lines.append(f"affine.for %i = 0 to {MEMORY} {{")
        word = self.to_word(self.emit(f"memref.load %mem[%i] : {self.memory_type}"), self.lane)
        place = self.emit(f"arith.addi %i, {self.constant(len(self.wanted))} : index")
        self.lines.append(f"memref.store {word}, %out[{place}] : memref<?xi32> }}")
        self.wanted += [self.word_of(number, self.lane) for number in self.memory]
        self.blame += [f"element {n} of %mem" for n in range(MEMORY)]

    def emit(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def value(self, text, shape, lane, at):
        """Emits `text`, which has `$` for the result's type. `at` computes the number at a
        point.
        """
        self.last_op = text = text.replace("$", type_text(shape, lane))
        return Value(self.emit(text), shape, lane, {p: at(p) for p in points(shape or ())})

    def constant(self, number, lane=INDEX):
        return self.emit(f"arith.constant {number} : {lane}")

    def number(self, lane, most=None):
        """Returns a random number that is not zero. Sums of the large floats are inexact, so their
        order shows.
        """
        most = most or (2 ** min(lane.fraction + 1, 24) if lane.is_float else 2**31 - 1)
        least = 1 if lane.is_float else 0
        return wrap(lane, self.random.choice([-1, 1]) * self.random.randint(least, most))

    def from_word(self, word, lane):
        cast = "sitofp" if lane.is_float else "trunci" if lane.width < 32 else "extsi"
        cast = "index_cast" if lane == INDEX else cast
        return word if lane == I32 else self.emit(f"arith.{cast} {word} : i32 to {lane}")

    def to_word(self, name, lane):
        if lane.is_float:
            cast = "extf" if lane.width < 32 else "truncf"
            single = name if lane == F32 else self.emit(f"arith.{cast} {name} : {lane} to f32")
            return self.emit(f"arith.bitcast {single} : f32 to i32")
        if lane.width > 32:
            high = self.emit(f"arith.shrui {name}, {self.constant(32, lane)} : {lane}")
            name = self.emit(f"arith.addi {name}, {high} : {lane}")
        cast = "index_cast" if lane == INDEX else "extsi" if lane.width < 32 else "trunci"
        return name if lane == I32 else self.emit(f"arith.{cast} {name} : {lane} to i32")

    def word_of(self, number, lane):
        if lane.is_float:
            return F32.bits(number)
        return I32.bits(number + (lane.bits(number) >> 32))

    def scalar(self, number, lane=INDEX, may_fold=False):
        if may_fold and self.random.random() < 0.4:
            return Value(self.constant(number, lane), None, lane, {(): number})
        word = self.emit(f"memref.load %in[{self.constant(len(self.inputs))}] : memref<?xi32>")
        self.inputs.append(int(number))
        return Value(self.from_word(word, lane), None, lane, {(): number})

    def of(self, shape, lane, numbers):
        parts = [self.scalar(number, lane) for number in numbers]
        if shape is None:
            return parts[0]
        at = dict(zip(points(shape), numbers, strict=True))
        text = f"vector.from_elements {', '.join(map(str, parts))} : $"
        return self.value(text, tuple(shape), lane, at.get)

    def input(self, shape, lane=None, most=None):
        lane = lane or self.lane
        return self.of(shape, lane, [self.number(lane, most) for _ in points(shape or ())])

    def shape(self, least_rank=1, most_rank=3):
        while True:
            rank = self.random.randint(least_rank, most_rank)
            shape = tuple(self.random.randint(1, 5) for _ in range(rank))
            if math.prod(shape) <= 16:
                return shape

    def mask(self, shape):
        """Returns a random mask: a box that is computed or constant, or any pattern, which may be
        constant too.
        """
        kind = self.random.choice(["create", "create", "box", "any", "dense"])
        if kind in ("any", "dense"):
            at = {point: -self.random.getrandbits(1) for point in points(shape)}
            if kind == "any":
                return self.of(shape, I1, list(at.values()))
            truths = ", ".join(I1.literal(bit) for bit in at.values())
            flat = type_text([len(at)], I1)
            name = self.emit(f"arith.constant dense<[{truths}]> : {flat}")
            return self.value(f"vector.shape_cast {name} : {flat} to $", shape, I1, at.get)
        if kind == "box":
            bounds = [self.random.randint(1, size) for size in shape]
            text = f"vector.constant_mask {bounds} : $"
        else:
            bounds = [self.random.choice([-1, 0, *range(1, size + 2), size]) for size in shape]
            names = ", ".join(str(self.scalar(bound, may_fold=True)) for bound in bounds)
            text = f"vector.create_mask {names} : $"
        return self.value(text, shape, I1, lambda p: -all(map(int.__lt__, p, bounds)))

    def show(self, value):
        for point, number in value.at.items():
            name = value.name
            if value.shape is not None:
                name = self.emit(
                    f"vector.extract {name}{list(point)} : {value.lane} from {value.type}"
                )
            word, place = self.to_word(name, value.lane), self.constant(len(self.wanted))
            self.lines.append(f"memref.store {word}, %out[{place}] : memref<?xi32>")
            self.wanted.append(self.word_of(number, value.lane))
            self.blame.append(f"{list(point)} of {value} = {self.last_op}")

    @property
    def parameters(self):
        return f"%in: memref<?xi32>, %out: memref<?xi32>, %mem: {self.memory_type}"

    def buffers(self):
        inputs = struct.pack(f"<{len(self.inputs)}i", *self.inputs)
        return [inputs, bytes(4 * len(self.wanted)), bytes(8 * MEMORY)]

    def mismatches(self, words):
        """Returns the first wrong result of each op."""
        found = {}
        for got, wanted, blame in zip(words, self.wanted, self.blame, strict=True):
            if I32.bits(got) != wanted:
                found.setdefault(blame.partition(" of ")[2], f"{blame}: {got:#x}, not {wanted:#x}")
        return list(found.values())
