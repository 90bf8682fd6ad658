"""Products of a matrix with a vector, and of two matrices."""

from pair import BASE, MB, RICH, SHARED, Buffer, Pair, lines

N = 4096
SINGLES, HALVES = f"memref<{N}x{N}xf32>", f"memref<{N}x{N}xf16>"


def matvec(weight: str, extension: str, activation: str, glsl: str) -> Pair:
    """A subgroup of 32 sums each of 16,384 rows of 8,192 weights, 16 bytes of them at a step."""
    is_real, bits = activation == "f16", int(weight[1:])
    total, lanes, flags = "f32" if is_real else "i32", 128 // bits, "fastmath<fast>" * is_real
    w, x, wide = (f"vector<{lanes}x{lane}>" for lane in (weight, activation, total))
    a, b, o = buffers = [
        Buffer(f"memref<16384x8192x{weight}>", "uvec4", 16 * MB * bits, fill(weight)),
        Buffer(f"memref<8192x{activation}>", "uvec4", 16384, fill(activation)),
        Buffer(f"memref<16384x{total}>", "float" if is_real else "int", 65536, "zeros"),
    ]
    mlir = f"""
    %row = arith.divui %g, %c32 : index
    %lane = arith.remui %g, %c32 : index
    %first = arith.muli %lane, %c{lanes} : index
    %zero = arith.constant {"0.0" if is_real else 0} : {total}
    %part = scf.for %k = %first to %c8192 step %c{32 * lanes} iter_args(%sum = %zero) -> {total} {{
      %w = vector.load %a[%row, %k] : {a.memref}, {w}
      %x = vector.load %b[%k] : {b.memref}, {x}
      %ww = arith.{extension} %w : {w} to {wide}
      %xx = arith.{"extf" if is_real else "extsi"} %x : {x} to {wide}
      %p = arith.mul{total[0]} %ww, %xx {flags} : {wide}
      %next = vector.reduction <add>, %p, %sum {flags} : {wide} into {total}
      scf.yield %next : {total}
    }}
    %all = gpu.subgroup_reduce add %part : ({total}) -> {total}
    %leads = arith.cmpi eq, %lane, %c0 : index
    scf.if %leads {{
      memref.store %all, %o[%row] : {o.memref}
    }}"""
    glsl = f"""
  uint row = g / 32, lane = g % 32;
  {o.glsl} sum = 0;
  for (uint k = lane; k < {8192 // lanes}; k += 32) {{
    uvec4 w = a[row * {8192 // lanes} + k];
    [[unroll]] for (int n = 0; n < 4; n++) {{ {glsl} }}
  }}
  sum = subgroupAdd(sum);
  if (lane == 0) o[row] = sum;"""
    return Pair(f"matvec_{weight}", RICH, (2048, 1), buffers, mlir, glsl)


def fill(element: str) -> str:
    return element if element == "f16" else "bytes"


def apply(result: str, expression: str, operands: str) -> str:
    return f"%{result} = affine.apply affine_map<(t, b) -> ({expression})>({operands})"


def matmul() -> Pair:
    """A group makes 128 x 128 of the product from shared tiles, and an invocation 8 x 8 of that."""
    tile, quad = f"memref<8x128xf32, {SHARED}>", "vector<4xf32>"
    cells, types = [(i, j) for i in range(8) for j in range(2)], ", ".join([quad] * 16)

    def each(text: str) -> str:
        return ", ".join(text.format(i=i, j=j, n=2 * i + j) for i, j in cells)

    products = [f"%e{i} = vector.extract %a{i // 4}[{i % 4}] : f32 from {quad}" for i in range(8)]
    products += [f"%f{i} = vector.broadcast %e{i} : f32 to {quad}" for i in range(8)]
    products += [f"%n{i}{j} = vector.fma %f{i}, %b{j}, %u{i}{j} : {quad}" for i, j in cells]
    stores = [apply(f"row{i}", f"b * 128 + t + {i // 4 * 64 + i % 4}", "%y, %by") for i in range(8)]
    stores += [apply(f"col{j}", f"b * 128 + t + {j * 64}", "%x, %bx") for j in range(2)]
    stores += [
        f"vector.store %sums#{2 * i + j}, %o[%row{i}, %col{j}] : {SINGLES}, {quad}"
        for i, j in cells
    ]
    mlir = f"""
    %zero = arith.constant dense<0.0> : {quad}
    %x = affine.apply affine_map<(t) -> (t mod 16 * 4)>(%t)
    %y = affine.apply affine_map<(t) -> (t floordiv 16 * 4)>(%t)
    %x2 = arith.addi %x, %c64 : index
    %y2 = arith.addi %y, %c64 : index
    %r = arith.divui %t, %c32 : index
    %c = affine.apply affine_map<(t) -> (t mod 32 * 4)>(%t)
    {apply("ca", "b * 128 + t", "%c, %by")}
    {apply("cb", "b * 128 + t", "%c, %bx")}
    %sums:16 = scf.for %k0 = %c0 to %c4096 step %c8
        iter_args({each("%s{i}{j} = %zero")}) -> ({types}) {{
      %kr = arith.addi %k0, %r : index
      %va = vector.load %a[%kr, %ca] : {SINGLES}, {quad}
      %vb = vector.load %b[%kr, %cb] : {SINGLES}, {quad}
      vector.store %va, %as[%r, %c] : {tile}, {quad}
      vector.store %vb, %bs[%r, %c] : {tile}, {quad}
      gpu.barrier
      %inner:16 = scf.for %k = %c0 to %c8 step %c1
          iter_args({each("%u{i}{j} = %s{i}{j}")}) -> ({types}) {{
        %a0 = vector.load %as[%k, %y] : {tile}, {quad}
        %a1 = vector.load %as[%k, %y2] : {tile}, {quad}
        %b0 = vector.load %bs[%k, %x] : {tile}, {quad}
        %b1 = vector.load %bs[%k, %x2] : {tile}, {quad}{lines(products)}
        scf.yield {each("%n{i}{j}")} : {types}
      }}
      gpu.barrier
      scf.yield {each("%inner#{n}")} : {types}
    }}{lines(stores)}"""
    glsl = """
  uint x = t % 16, y = t / 16, r = t / 32, c = t % 32;
  vec4 sums[8][2];
  [[unroll]] for (int n = 0; n < 16; n++) sums[n / 2][n % 2] = vec4(0);
  for (uint k0 = 0; k0 < 4096; k0 += 8) {
    at[r][c] = a[(k0 + r) * 1024 + by * 32 + c];
    bt[r][c] = b[(k0 + r) * 1024 + bx * 32 + c];
    barrier();
    [[unroll]] for (int k = 0; k < 8; k++) {
      vec4 p[2] = {at[k][y], at[k][y + 16]}, q[2] = {bt[k][x], bt[k][x + 16]};
      [[unroll]] for (int n = 0; n < 16; n++)
        sums[n / 2][n % 2] = fma(vec4(p[n / 8][n / 2 % 4]), q[n % 2], sums[n / 2][n % 2]);
    }
    barrier();
  }
  [[unroll]] for (int n = 0; n < 16; n++) {
    uint row = by * 128 + y * 4 + n / 8 * 64 + n / 2 % 4;
    o[row * 1024 + bx * 32 + x + n % 2 * 16] = sums[n / 2][n % 2];
  }"""
    buffers = [Buffer(SINGLES, "vec4", 64 * MB, it) for it in ("f32", "f32", "zeros")]
    tiles = f"%as: {tile}, %bs: {tile}", "shared vec4 at[8][32], bt[8][32];"
    return Pair("matmul_f32", BASE, (32, 32), buffers, mlir, glsl, *tiles)


def matmul_on_matrix_units() -> Pair:
    """Each of a group's eight subgroups makes 64 x 64 of the product, straight from the buffers."""
    a, b, c = (
        f'!gpu.mma_matrix<16x16x{element}, "{use}Op">'
        for element, use in (("f16", "A"), ("f16", "B"), ("f32", "C"))
    )
    cells, types = [(i, j) for i in range(4) for j in range(4)], ", ".join([c] * 16)
    stride, op = f"{{leadDimension = {N} : index}}", "gpu.subgroup_mma"
    corners, step = [], []
    for n in range(4):
        corners.append(apply(f"row{n}", f"b * 128 + t floordiv 128 * 64 + {16 * n}", "%t, %by"))
        column = f"b * 256 + (t floordiv 32) mod 4 * 64 + {16 * n}"
        corners.append(apply(f"col{n}", column, "%t, %bx"))
    step += [
        f"%a{i} = {op}_load_matrix %a[%row{i}, %k] {stride} : {HALVES} -> {a}" for i in range(4)
    ]
    step += [
        f"%b{j} = {op}_load_matrix %b[%k, %col{j}] {stride} : {HALVES} -> {b}" for j in range(4)
    ]
    step += [f"%n{i}{j} = {op}_compute %a{i}, %b{j}, %s{i}{j} : {a}, {b} -> {c}" for i, j in cells]
    stores = [
        f"{op}_store_matrix %sums#{4 * i + j}, %o[%row{i}, %col{j}] {stride} : {c}, {SINGLES}"
        for i, j in cells
    ]
    mlir = f"""
    %none = arith.constant 0.0 : f32
    %zero = {op}_constant_matrix %none : {c}{lines(corners)}
    %sums:16 = scf.for %k = %c0 to %c4096 step %c16
        iter_args({", ".join(f"%s{i}{j} = %zero" for i, j in cells)}) -> ({types}) {{{lines(step)}
      scf.yield {", ".join(f"%n{i}{j}" for i, j in cells)} : {types}
    }}{lines(stores)}"""
    glsl = """
  uint row = by * 128 + t / 128 * 64, col = bx * 256 + t / 32 % 4 * 64;
  SUMS sums[16];
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> p[4];
  coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> q[4];
  [[unroll]] for (int n = 0; n < 16; n++) sums[n] = SUMS(0);
  for (uint k = 0; k < 4096; k += 16) {
    [[unroll]] for (int n = 0; n < 4; n++) coopMatLoad(p[n], a, (row + 16 * n) * 4096 + k, ROWS);
    [[unroll]] for (int n = 0; n < 4; n++) coopMatLoad(q[n], b, k * 4096 + col + 16 * n, ROWS);
    [[unroll]] for (int n = 0; n < 16; n++) sums[n] = coopMatMulAdd(p[n / 4], q[n % 4], sums[n]);
  }
  [[unroll]] for (int n = 0; n < 16; n++)
    coopMatStore(sums[n], o, (row + n / 4 * 16) * 4096 + col + n % 4 * 16, ROWS);"""
    macros = """#define SUMS coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
#define ROWS 4096, gl_CooperativeMatrixLayoutRowMajor"""
    buffers = [Buffer(HALVES, "float16_t", 32 * MB, "f16")] * 2
    buffers.append(Buffer(SINGLES, "float", 64 * MB, "zeros"))
    return Pair("matmul_f16_matrices", RICH, (16, 32), buffers, mlir, glsl, glsl_globals=macros)


NIBBLES = """uvec4 x = b[k * 4 + n];
      [[unroll]] for (int m = 0; m < 4; m++)
        sum += dot(vec2(w[n] >> 8 * m & 15u, w[n] >> 8 * m + 4 & 15u), unpackHalf2x16(x[m]));"""

NAIVE_MATRIX_UNITS = matmul_on_matrix_units()
PAIRS = [
    matvec("f16", "extf", "f16", "sum += dot(unpackHalf2x16(w[n]), unpackHalf2x16(b[k][n]));"),
    matvec("i8", "extsi", "i8", "sum += dotPacked4x8EXT(int(w[n]), int(b[k][n]));"),
    matvec("i4", "uitofp", "f16", NIBBLES),
    matmul(),
    NAIVE_MATRIX_UNITS,
]
