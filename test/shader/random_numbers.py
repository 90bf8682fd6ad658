"""Generates for against_lli.py random operations whose results are exact.

It covers above all those that Vulkan has only for some widths.
"""

import struct

from against_lli import INVOCATIONS, Case, Lines

RESULTS = 12
BINARY = ["add", "sub", "mul", "and", "or", "xor"]
DIVISIONS = ["udiv", "sdiv", "urem", "srem"]
SHIFTS = ["shl", "lshr", "ashr"]
# How many operands each intrinsic takes.
INTRINSICS = {"ctpop": 1, "bitreverse": 1, "bswap": 1, "fshl": 3, "fshr": 3}
INTRINSICS |= dict.fromkeys(["smin", "smax", "umin", "umax", "scmp", "ucmp"], 2)
INTRINSICS |= dict.fromkeys(["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], 2)
# These take a second operand, which is always false here.
FLAGGED = ["ctlz", "cttz", "abs"]
OVERFLOWS = [f"{sign}{name}.with.overflow" for sign in "us" for name in ["add", "sub", "mul"]]
FLOATS = dict.fromkeys(["fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint"], 1)
FLOATS |= dict.fromkeys(["copysign", "minnum", "maxnum", "minimum", "maximum"], 2)
COMPARISONS = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]


class Program:
    def __init__(self, dice):
        self.dice, self.emit = dice, Lines()
        self.inputs = [self.emit(f"load i64, {self.word(at)}") for at in range(4)]

    def word(self, at):
        step = self.emit(f"getelementptr i64, ptr addrspace(11) %record, i32 {at}")
        return f"ptr addrspace(11) {step}"

    def shaped(self, lane):
        return f"<{self.lanes} x {lane}>" if self.lanes else lane

    def constant(self, lane, value):
        return f"splat ({lane} {value})" if self.lanes else value

    def integer(self, bits):
        """Returns an integer made of an input's top bits, so that extremes stay extremes."""
        emit, whole = self.emit, "poison"
        for at in range(self.lanes or 1):
            lane = emit(f"lshr i64 {self.dice.choice(self.inputs)}, {64 - bits}")
            lane = emit(f"trunc i64 {lane} to i{bits}") if bits < 64 else lane
            vector = self.shaped(f"i{bits}")
            step = f"insertelement {vector} {whole}, i{bits} {lane}, i32 {at}"
            whole = emit(step) if self.lanes else lane
        return whole

    def call(self, result, name, ty, operands, *more):
        arguments = ", ".join([*(f"{ty} {operand}" for operand in operands), *more])
        return self.emit(f"call {result} @llvm.{name}({arguments})")

    def on_integers(self, bits):
        """Emits a random operation on integers, and returns its result and the result's width."""
        dice, emit, lane, ty = self.dice, self.emit, f"i{bits}", self.shaped(f"i{bits}")
        a, b, c = (self.integer(bits) for _ in range(3))
        name = dice.choice(
            [*BINARY, *DIVISIONS, *SHIFTS, *INTRINSICS, *FLAGGED, *OVERFLOWS, "icmp"]
        )
        if name in DIVISIONS:
            # The divisor must be neither 0 nor -1.
            b = emit(f"or {ty} {b}, {self.constant(lane, 2)}")
            b = emit(f"and {ty} {b}, {self.constant(lane, -2)}")
        if name in SHIFTS:
            b = emit(f"and {ty} {b}, {self.constant(lane, bits - 1)}")
        if name in BINARY + DIVISIONS + SHIFTS or (name, bits) == ("bswap", 8):
            return emit(f"{name.replace('bswap', 'add')} {ty} {a}, {b}"), bits
        if name in FLAGGED:
            return self.call(ty, name, ty, [a], "i1 false"), bits
        if name in OVERFLOWS:
            pair, which = f"{{{ty}, {self.shaped('i1')}}}", dice.randrange(2)
            both = self.call(pair, name, ty, [a, b])
            return emit(f"extractvalue {pair} {both}, {which}"), [bits, 1][which]
        if name == "icmp":
            return emit(f"icmp {dice.choice(COMPARISONS)} {ty} {a}, {b}"), 1
        return self.call(ty, name, ty, [a, b, c][: INTRINSICS[name]]), bits

    def on_floats(self, bits):
        """Does the same for floats. They are multiples of a quarter, so every result is exact."""
        emit, lane = self.emit, self.dice.choice(["float", "double"])
        ty, result = self.shaped(lane), self.shaped(f"i{bits}")
        wholes = (emit(f"sitofp {self.shaped('i16')} {self.integer(16)} to {ty}") for _ in range(2))
        operands = [emit(f"fmul {ty} {it}, {self.constant(lane, 0.25)}") for it in wholes]
        name = self.dice.choice(list(FLOATS))
        value = self.call(ty, name, ty, operands[: FLOATS[name]])
        value = emit(f"fmul {ty} {value}, {self.constant(lane, self.dice.choice([4.0, 2.0**19]))}")
        return self.call(result, self.dice.choice(["fptosi.sat", "fptoui.sat"]), ty, [value]), bits

    def result(self, at):
        dice, emit = self.dice, self.emit
        self.lanes = dice.choice([0, 0, 2, 3, 4])
        compute = self.on_floats if dice.random() < 0.25 else self.on_integers
        value, bits = compute(dice.choice([8, 16, 32, 64]))
        if self.lanes:
            vector = self.shaped(f"i{bits}")
            value = emit(f"extractelement {vector} {value}, i32 {dice.randrange(self.lanes)}")
        if bits < 64:
            value = emit(f"{dice.choice(['zext', 'sext'])} i{bits} {value} to i64")
        emit.append(f"store i64 {value}, {self.word(at)}")


def record(dice):
    edges = [0, 2**64 - 1, 2**63, 2**63 - 1, 1 << dice.randrange(64)]
    words = [dice.choice([dice.getrandbits(64), dice.choice(edges)]) for _ in range(RESULTS)]
    return struct.pack(f"<{RESULTS}Q", *words)


def case(dice, name):
    program = Program(dice)
    for at in range(RESULTS):
        program.result(at)
    start = f"define internal void @{name}(ptr addrspace(11) %record) {{"
    text = "\n".join([start, *program.emit, "ret void\n}"])
    return Case(text, f"[{RESULTS} x i64]", [record(dice) for _ in range(INVOCATIONS)])
