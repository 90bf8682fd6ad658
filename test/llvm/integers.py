"""Prints a seeded program that mixes what the translator has to spell out, and prints each result:
integers of odd widths, vectors of any length, and the intrinsics that SPIR-V lacks."""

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


def show_lanes(value: str, bits: int, lanes: int) -> None:
    for at in {0, lanes // 2, lanes - 1}:
        show(emit(f"extractelement <{lanes} x i{bits}> {value}, i32 {at}"), bits)


def long_vectors(bits: int, lanes: int) -> None:
    ty, a, b = f"<{lanes} x i{bits}>", vector(bits, lanes), vector(bits, lanes)
    is_less = emit(f"icmp slt {ty} {a}, {b}")
    chosen = emit(f"select <{lanes} x i1> {is_less}, {ty} {emit(f'add {ty} {a}, {b}')}, {ty} {b}")
    place = emit(f"freeze i32 {dice.randrange(lanes)}")
    changed = emit(f"insertelement {ty} {chosen}, i{bits} {number(bits)}, i32 {place}")
    show(emit(f"extractelement {ty} {changed}, i32 {place}"), bits)
    show_lanes(emit(f"call {ty} @llvm.umax({ty} {changed}, {ty} {a})"), bits, lanes)
    show(emit(f"call i{bits} @llvm.vector.reduce.xor({ty} {changed})"), bits)
    show(emit(f"bitcast <{lanes} x i1> {is_less} to i{lanes}"), lanes)
    mask = ", ".join(f"i32 {dice.randrange(2 * lanes)}" for _ in range(7))
    show_lanes(emit(f"shufflevector {ty} {a}, {ty} {b}, <7 x i32> <{mask}>"), bits, 7)
    if bits % 8 == 0:
        count = bits * lanes // 8
        show_lanes(emit(f"bitcast {ty} {changed} to <{count} x i8>"), 8, count)


def across_lanes(lanes: int) -> None:
    ty, wide, truths = f"<{lanes} x i16>", f"<{2 * lanes} x i16>", f"<{lanes} x i1>"
    a, b, mask = (
        f"{ty} {vector(16, lanes)}",
        f"{ty} {vector(16, lanes)}",
        f"{truths} {vector(1, lanes)}",
    )
    both = emit(f"call {wide} @llvm.vector.interleave2({a}, {b})")
    show_lanes(both, 16, 2 * lanes)
    show_lanes(
        emit(f"call {wide} @llvm.vector.insert({wide} {both}, {a}, i64 {lanes})"), 16, 2 * lanes
    )
    pair = emit(f"call {{{ty}, {ty}}} @llvm.vector.deinterleave2({wide} {both})")
    show_lanes(emit(f"extractvalue {{{ty}, {ty}}} {pair}, 1"), 16, lanes)
    calls = [f"reverse({a})", f"extract({wide} {both}, i64 {lanes})"]
    for call in calls + [f"splice.{side}({a}, {b}, i32 1)" for side in ["left", "right"]]:
        show_lanes(emit(f"call {ty} @llvm.vector.{call}"), 16, lanes)
    show_lanes(emit(f"call {ty} @llvm.stepvector()"), 16, lanes)
    show(emit(f"call i32 @llvm.experimental.cttz.elts({mask}, i1 false)"), 32)
    base, end = (emit(f"freeze i32 {dice.randrange(-6, 0)}") for _ in range(2))
    show_lanes(emit(f"call {truths} @llvm.get.active.lane.mask(i32 {base}, i32 {end})"), 1, lanes)


def memory(bits: int, lanes: int) -> None:
    """A store leaves its neighbours alone, and its bytes are where LLVM has them."""
    ty, value = (
        (f"<{lanes} x i{bits}>", vector(bits, lanes)) if lanes else (f"i{bits}", number(bits))
    )
    whole, size = emit("alloca [1024 x i8], align 64"), -(-bits * max(lanes, 1) // 8)
    lines.append(f"call void @llvm.memset(ptr {whole}, i8 90, i64 1024, i1 false)")
    place = emit(f"getelementptr i8, ptr {whole}, i64 3")
    lines.append(f"store {ty} {value}, ptr {place}, align 1")
    # The spare bits of the last byte are unspecified.
    for at in {2, 3 + size, *range(3, 3 + bits * max(lanes, 1) // 8, 5)}:
        show(emit(f"load i8, ptr {emit(f'getelementptr i8, ptr {whole}, i64 {at}')}"), 8)
    back = emit(f"load {ty}, ptr {place}, align 1")
    show_lanes(back, bits, lanes) if lanes else show(back, bits)


def odd_intrinsics(bits: int) -> None:
    ty = f"i{bits}"
    a, b, c = (f"{ty} {number(bits)}" for _ in range(3))
    for name, width in [("scmp", 3), ("ucmp", 65)]:
        show(emit(f"call i{width} @llvm.{name}({a}, {b})"), width)
    for name in ["fshl", "fshr"] * (bits < 64):
        show(emit(f"call {ty} @llvm.{name}({a}, {b}, {c})"), bits)
    for name in ["sshl.sat", "ushl.sat"] * (bits < 64):
        show(emit(f"call {ty} @llvm.{name}({a}, {ty} {dice.randrange(bits)})"), bits)
    for name in ["uadd", "sadd", "usub", "ssub"]:
        pair = emit(f"call {{{ty}, i1}} @llvm.{name}.with.overflow({a}, {b})")
        show(emit(f"extractvalue {{{ty}, i1}} {pair}, 0"), bits)
        show(emit(f"extractvalue {{{ty}, i1}} {pair}, 1"), 1)


def wide_products(bits: int) -> None:
    """Products on both sides of each limit, from factors of every size."""
    ty = f"i{bits}"
    for name, limit in [("umul", 1 << bits), ("smul", 1 << bits - 1)]:
        size = dice.choice([1, 2, 63, 64, bits - 2, dice.randrange(1, bits - 1)])
        a = 1 << size if dice.random() < 0.4 else dice.getrandbits(size) | 1 << size
        for b in [limit // a - 1, limit // a, limit // a + 1, dice.getrandbits(bits - 1), 0]:
            signs = [dice.choice([1, -1]) if name == "smul" else 1 for _ in range(2)]
            x, y = (emit(f"freeze {ty} {n}") for n in [a * signs[0], b * signs[1]])
            pair = emit(f"call {{{ty}, i1}} @llvm.{name}.with.overflow({ty} {x}, {ty} {y})")
            show(emit(f"extractvalue {{{ty}, i1}} {pair}, 0"), bits)
            show(emit(f"extractvalue {{{ty}, i1}} {pair}, 1"), 1)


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
for width in [1, *NARROW, *WIDE * 4]:
    odd_intrinsics(width)
for width in NARROW + WIDE:
    memory(width, 0)
for count in [1, 5, 6, 12, 32]:
    for width in [*NATIVE, 24]:
        long_vectors(width, count)
        memory(width, count)
for count in [2, 3, 4, 8] * 3:
    across_lanes(count)
float_classes()
for width in WIDE * 4:
    wide_products(width)
print("declare spir_func void @show(i32, i64)")
print("define spir_func void @run() {", *lines, "ret void", "}", sep="\n")
