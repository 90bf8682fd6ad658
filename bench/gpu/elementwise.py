"""Kernels in which each invocation makes one vector."""

from pair import BASE, MB, RICH, Buffer, Pair


def add(name: str, target: str, element: str, lanes: int, word: str) -> Pair:
    """`word` is the GLSL for a word of the sum, from the words x[n] and y[n]."""
    memref, vector = f"memref<{8 * MB * lanes}x{element}>", f"vector<{lanes}x{element}>"
    content = "bytes" if element == "i8" else element
    buffers = [Buffer(memref, "uvec4", 128 * MB, it) for it in (content, content, "zeros")]
    mlir = f"""
    %i = arith.muli %g, %c{lanes} : index
    %x = vector.load %a[%i] : {memref}, {vector}
    %y = vector.load %b[%i] : {memref}, {vector}
    %s = arith.add{"i" if element == "i8" else "f"} %x, %y : {vector}
    vector.store %s, %o[%i] : {memref}, {vector}"""
    glsl = f"""
  uvec4 x = a[g], y = b[g], s;
  [[unroll]] for (int n = 0; n < 4; n++) s[n] = {word};
  o[g] = s;"""
    return Pair(name, target, (32768, 1), buffers, mlir, glsl)


def bfloat_sum(part: str) -> str:
    total = f"floatBitsToUint(uintBitsToFloat(x[n] {part}) + uintBitsToFloat(y[n] {part}))"
    return f"(({total} + 0x7fffu + ({total} >> 16 & 1u)) >> 16)"


def quantize() -> Pair:
    floats, bytes_ = f"memref<{64 * MB}xf32>", f"memref<{64 * MB}xi8>"
    buffers = [Buffer(floats, "vec4", 256 * MB, "f32"), Buffer(bytes_, "uint", 64 * MB, "zeros")]
    mlir = f"""
    %i = arith.muli %g, %c4 : index
    %scale = arith.constant dense<100.0> : vector<4xf32>
    %x = vector.load %a[%i] : {floats}, vector<4xf32>
    %y = arith.mulf %x, %scale : vector<4xf32>
    %q = arith.fptosi %y : vector<4xf32> to vector<4xi8>
    vector.store %q, %o[%i] : {bytes_}, vector<4xi8>"""
    glsl = """
  uvec4 q = uvec4(ivec4(a[g] * 100.0)) & 255u;
  o[g] = q.x | q.y << 8 | q.z << 16 | q.w << 24;"""
    return Pair("quantize_i8", BASE, (65536, 1), buffers, mlir, glsl)


SINGLES = "floatBitsToUint(uintBitsToFloat(x[n]) + uintBitsToFloat(y[n]))"
PACKED_HALVES = "packHalf2x16(unpackHalf2x16(x[n]) + unpackHalf2x16(y[n]))"
HALVES = "packFloat2x16(unpackFloat2x16(x[n]) + unpackFloat2x16(y[n]))"
PACKED_BYTES = "((x[n] & 0x7f7f7f7fu) + (y[n] & 0x7f7f7f7fu)) ^ ((x[n] ^ y[n]) & 0x80808080u)"
BFLOATS = f"{bfloat_sum('<< 16')} | {bfloat_sum('& 0xffff0000u')} << 16"

PAIRS = [
    add("add_f32", BASE, "f32", 4, SINGLES),
    add("add_f16_base", BASE, "f16", 8, PACKED_HALVES),
    add("add_f16_rich", RICH, "f16", 8, HALVES),
    add("add_i8_base", BASE, "i8", 16, PACKED_BYTES),
    add("add_i8_rich", RICH, "i8", 16, "pack32(unpack8(x[n]) + unpack8(y[n]))"),
    add("add_bf16", RICH, "bf16", 8, BFLOATS),
    quantize(),
]
