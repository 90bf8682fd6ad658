"""Prints a seeded program that mixes what the translator has to spell out, and prints each result:
integers of odd widths, and the intrinsics that SPIR-V has no instruction for."""

import random

dice = random.Random(1)
NATIVE = [8, 16, 32, 64]
NARROW = [2, 3, 7, 9, 24, 31, 33, 48, 63]
WIDE = [65, 66, 96, 127, 128]
lines: list[str] = []


def emit(text: str) -> str:
    lines.append(f"%v{len(lines)} = {text}")
    return f"%v{len(lines) - 1}"


def number(bits: int) -> str:
    """Through `freeze`, so that it is no constant to the translator."""
    edges = [0, 1, -1, -(1 << bits - 1), (1 << bits - 1) - 1]
    value = dice.choice(edges) if dice.random() < 0.3 else dice.getrandbits(bits) - (1 << bits - 1)
    return emit(f"freeze i{bits} {value}")


def show(value: str, bits: int) -> None:
    if bits > 64:
        show(emit(f"trunc i{bits} {emit(f'lshr i{bits} {value}, 64')} to i64"), 64)
    if bits != 64:
        value = emit(f"{'trunc' if bits > 64 else 'zext'} i{bits} {value} to i64")
    lines.append(f"call spir_func void @show(i32 {len(lines)}, i64 {value})")


def arithmetic(bits: int) -> None:
    ty, a, b = f"i{bits}", number(bits), number(bits)
    for name in ["add", "sub", "mul", "and", "or", "xor"]:
        show(emit(f"{name} {ty} {a}, {b}"), bits)
    for name in ["shl", "lshr", *["ashr"] * (bits < 64)]:
        show(emit(f"{name} {ty} {a}, {dice.randrange(bits)}"), bits)
    other = dice.choice([other for other in [1, *NATIVE, *NARROW] if other != bits])
    for name in ["zext", "sext"] if other < bits else ["trunc"]:
        show(emit(f"{name} i{other} {number(other)} to {ty}"), bits)
    for name in ["trunc"] if other < bits else ["zext", "sext"]:
        show(emit(f"{name} {ty} {a} to i{other}"), other)
    if bits < 64:
        for name in ["eq", "ult", "uge", "slt", "sge"]:
            show(emit(f"icmp {name} {ty} {a}, {b}"), 1)
        divisor = dice.choice([1, -2, (1 << bits - 1) - 1])
        for name in ["udiv", "urem", "sdiv", "srem"]:
            show(emit(f"{name} {ty} {a}, {divisor}"), bits)


def vector(bits: int, lanes: int) -> str:
    whole = "poison"
    for at in range(lanes):
        lane = f"i{bits} {number(bits)}"
        whole = emit(f"insertelement <{lanes} x i{bits}> {whole}, {lane}, i32 {at}")
    return whole


def vectors(bits: int) -> None:
    ty, wide = f"i{bits}", f"<4 x i{bits}>"
    a, b = vector(bits, 4), vector(bits, 4)
    extension = "sext" if bits > 8 else "trunc"
    resized = emit(f"{extension} <4 x i8> {vector(8, 4)} to {wide}")
    mixed = emit(f"shufflevector {wide} {a}, {wide} {b}, <4 x i32> <i32 6, i32 0, i32 3, i32 4>")
    halved = emit(f"lshr {wide} {emit(f'mul {wide} {mixed}, {resized}')}, splat ({ty} 1)")
    show(emit(f"extractelement {wide} {halved}, i32 2"), bits)
    for name in ["add", "mul", "xor", *["smin", "umax"] * (bits < 64)]:
        show(emit(f"call {ty} @llvm.vector.reduce.{name}({wide} {halved})"), bits)
    for name in ["ctpop", "bitreverse", *["bswap"] * (bits % 16 == 0)] * (bits < 64):
        show(emit(f"call {ty} @llvm.{name}({ty} {number(bits)})"), bits)


def bools(lanes: int) -> None:
    ty = f"<{lanes} x i1>"
    show(emit(f"bitcast {ty} {vector(1, lanes)} to i{lanes}"), lanes)
    bits = emit(f"bitcast i{lanes} {number(lanes)} to {ty}")
    show(emit(f"extractelement {ty} {bits}, i32 {dice.randrange(lanes)}"), 1)


def intrinsics(bits: int) -> None:
    ty = f"i{bits}"
    a, b, c = (f"{ty} {number(bits)}" for _ in range(3))
    calls = {"bitreverse": a, "fshl": f"{a}, {b}, {c}", "fshr": f"{a}, {b}, {c}"}
    calls |= dict.fromkeys(["smin", "smax", "umin", "umax", "scmp", "ucmp"], f"{a}, {b}")
    for name, arguments in (calls | ({"bswap": a} if bits > 8 else {})).items():
        show(emit(f"call {ty} @llvm.{name}({arguments})"), bits)
    for name in ["uadd", "sadd", "usub", "ssub", *["umul", "smul"] * (bits == 64)]:
        pair = emit(f"call {{{ty}, i1}} @llvm.{name}.with.overflow({a}, {b})")
        show(emit(f"extractvalue {{{ty}, i1}} {pair}, 0"), bits)
        show(emit(f"extractvalue {{{ty}, i1}} {pair}, 1"), 1)


def float_classes() -> None:
    for magnitude in [0, 1, 0x7FFFFF, 0x800000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000]:
        for sign in [0, 1 << 31]:
            value = emit(f"bitcast i32 {emit(f'freeze i32 {sign | magnitude}')} to float")
            for bit in range(10):
                show(emit(f"call i1 @llvm.is.fpclass(float {value}, i32 {1 << bit})"), 1)


for _ in range(6):
    for width in NARROW + WIDE:
        arithmetic(width)
        vectors(width)
    for count in [2, 3, 4, 8, 16]:
        bools(count)
    for width in NATIVE:
        intrinsics(width)
float_classes()
print("declare spir_func void @show(i32, i64)")
print("define spir_func void @run() {", *lines, "ret void", "}", sep="\n")
