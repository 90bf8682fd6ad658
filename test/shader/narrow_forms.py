"""Generates for against_lli.py each spelling of a narrow `abs` and of a 16-bit byte swap.

NVIDIA's driver miscompiles their usual forms, so `llc` writes others, which must mean the same.
"""

import struct

from against_lli import INVOCATIONS, Case, Lines

EDGES = [0x8000, 0x0080, 0x8080, 0xFFFF, 0x7FFF, 0x1234, 0xFF00, 0]


def absolutes(emit, x):
    """Yields the result of each form of `abs`, with its width."""
    for bits, value in [(8, emit(f"trunc i16 {x} to i8")), (16, x)]:
        ty, pair = f"i{bits}", f"<2 x i{bits}>"
        yield emit(f"call {ty} @llvm.abs({ty} {value}, i1 false)"), bits
        both = emit(f"insertelement {pair} zeroinitializer, {ty} {value}, i32 1")
        both = emit(f"call {pair} @llvm.abs({pair} {both}, i1 false)")
        yield emit(f"extractelement {pair} {both}, i32 1"), bits


def swaps(emit, x):
    yield emit(f"call i16 @llvm.bswap(i16 {x})")
    yield emit(f"call i16 @llvm.fshl(i16 {x}, i16 {x}, i16 8)")
    yield emit(f"or i16 {emit(f'shl i16 {x}, 8')}, {emit(f'lshr i16 {x}, 8')}")
    yield emit(f"xor i16 {emit(f'lshr i16 {x}, 8')}, {emit(f'shl i16 {x}, 8')}")
    yield emit(f"or i16 {emit(f'mul i16 {x}, 256')}, {emit(f'udiv i16 {x}, 256')}")
    signed = emit(f"ashr i16 {x}, 8")
    yield emit(f"or i16 {emit(f'shl i16 {x}, 8')}, {emit(f'and i16 {signed}, 255')}")
    # These two only look like swaps, as their halves overlap.
    yield emit(f"or i16 {emit(f'shl i16 {x}, 8')}, {signed}")
    yield emit(f"or i16 {emit(f'shl i16 {x}, 7')}, {emit(f'lshr i16 {x}, 8')}")
    wide = emit(f"zext i16 {x} to i32")
    promoted = emit(f"or i32 {emit(f'shl i32 {wide}, 8')}, {emit(f'ashr i32 {wide}, 8')}")
    yield emit(f"trunc i32 {promoted} to i16")
    pair, eight = "<2 x i16>", "splat (i16 8)"
    both = emit(f"insertelement {pair} splat (i16 1), i16 {x}, i32 1")
    halves = [emit(f"{shift} {pair} {both}, {eight}") for shift in ["shl", "lshr"]]
    yield emit(f"extractelement {pair} {emit(f'or {pair} {halves[0]}, {halves[1]}')}, i32 1")


def case(dice, name):
    emit = Lines()
    x = emit(f"trunc i32 {emit('load i32, ptr addrspace(11) %record')} to i16")
    narrow = [*absolutes(emit, x), *((it, 16) for it in swaps(emit, x))]
    words = [
        emit(f"{widen} i{bits} {value} to i32")
        for value, bits in narrow
        for widen in ["sext", "zext"]
    ]
    for at, word in enumerate(words):
        place = emit(f"getelementptr i32, ptr addrspace(11) %record, i32 {at}")
        emit.append(f"store i32 {word}, ptr addrspace(11) {place}")
    start = f"define internal void @{name}(ptr addrspace(11) %record) {{"
    inputs = EDGES + [dice.getrandbits(16) for _ in range(INVOCATIONS - len(EDGES))]
    records = [struct.pack("<I", it) * len(words) for it in inputs]
    return Case("\n".join([start, *emit, "ret void\n}"]), f"[{len(words)} x i32]", records)
