"""Kernels as tilers leave them: transfers and contractions, or scalar loops over subviews."""

from pair import BASE, MB, RICH, SHARED, Buffer, Pair

#: Each use has an array of its own, so that it takes one barrier.
REDUCE = """shared float partial[2][256 / 4];
#define REDUCE(value, use, inSubgroup, combine) { \\
  value = inSubgroup(value); \\
  if (subgroupElect()) partial[use][gl_SubgroupID] = value; \\
  barrier(); \\
  value = partial[use][0]; \\
  for (uint n = 1; n < gl_NumSubgroups; n++) value = combine(value, partial[use][n]); }
#define ADD(x, y) ((x) + (y))"""


def softmax() -> Pair:
    """A group keeps a row of 4,096 in registers."""
    rows, split, tile = "memref<8192x4096xf32>", "memref<8192x4x1024xf32>", "vector<4x4xf32>"
    expand = f"[[0], [1, 2]] output_shape [8192, 4, 1024] : {rows} into {split}"
    mlir = f"""
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %least = arith.constant 0xFF800000 : f32
    %in = memref.expand_shape %a {expand}
    %out = memref.expand_shape %o {expand}
    %j = arith.muli %t, %c4 : index
    %x = vector.transfer_read %in[%bx, %c0, %j], %zero : {split}, {tile}
    %own = vector.multi_reduction <maxnumf>, %x, %least [0, 1] : {tile} to f32
    %most = gpu.all_reduce maxnumf %own uniform {{}} : (f32) -> f32
    %mosts = vector.broadcast %most : f32 to {tile}
    %shifted = arith.subf %x, %mosts : {tile}
    %e = math.exp %shifted : {tile}
    %part = vector.multi_reduction <add>, %e, %zero [0, 1] : {tile} to f32
    %sum = gpu.all_reduce add %part uniform {{}} : (f32) -> f32
    %scale = arith.divf %one, %sum : f32
    %scales = vector.broadcast %scale : f32 to {tile}
    %y = arith.mulf %e, %scales : {tile}
    vector.transfer_write %y, %out[%bx, %c0, %j] : {tile}, {split}"""
    glsl = """
  vec4 x[4];
  [[unroll]] for (int n = 0; n < 4; n++) x[n] = a[bx * 1024 + n * 256 + t];
  vec4 greatest = max(max(x[0], x[1]), max(x[2], x[3]));
  float most = max(max(greatest.x, greatest.y), max(greatest.z, greatest.w));
  REDUCE(most, 0, subgroupMax, max)
  precise float sum = 0;
  [[unroll]] for (int n = 0; n < 4; n++) x[n] = exp(x[n] - most);
  [[unroll]] for (int n = 0; n < 16; n++) sum += x[n / 4][n % 4];
  REDUCE(sum, 1, subgroupAdd, ADD)
  [[unroll]] for (int n = 0; n < 4; n++) o[bx * 1024 + n * 256 + t] = x[n] * (1 / sum);"""
    buffers = [Buffer(rows, "vec4", 128 * MB, it) for it in ("f32", "zeros")]
    return Pair("softmax", BASE, (8192, 1), buffers, mlir, glsl, glsl_globals=REDUCE)


def layer_norm() -> Pair:
    """A group takes a row of 4,096 f16s, in scalar loops that read it twice."""
    rows, weights = "memref<16384x4096xf16>", "memref<4096xf16>"
    part = "memref<8xf16, strided<[1], offset: ?>>"
    mlir = f"""
    %zero = arith.constant 0.0 : f32
    %share = arith.constant 2.44140625e-4 : f32
    %epsilon = arith.constant 1.0e-5 : f32
    %first = arith.muli %t, %c8 : index
    %own:2 = scf.for %j = %first to %c4096 step %c2048
        iter_args(%s0 = %zero, %q0 = %zero) -> (f32, f32) {{
      %in = memref.subview %a[%bx, %j] [1, 8] [1, 1] : {rows} to {part}
      %next:2 = scf.for %k = %c0 to %c8 step %c1 iter_args(%s = %s0, %q = %q0) -> (f32, f32) {{
        %h = memref.load %in[%k] : {part}
        %x = arith.extf %h : f16 to f32
        %s1 = arith.addf %s, %x : f32
        %q1 = math.fma %x, %x, %q fastmath<contract> : f32
        scf.yield %s1, %q1 : f32, f32
      }}
      scf.yield %next#0, %next#1 : f32, f32
    }}
    %sum = gpu.all_reduce add %own#0 uniform {{}} : (f32) -> f32
    %squares = gpu.all_reduce add %own#1 uniform {{}} : (f32) -> f32
    %mean = arith.mulf %sum, %share : f32
    %moment = math.fma %squares, %share, %epsilon fastmath<contract> : f32
    %squared = arith.mulf %mean, %mean : f32
    %variance = arith.subf %moment, %squared : f32
    %scale = math.rsqrt %variance : f32
    scf.for %j = %first to %c4096 step %c2048 {{
      %in = memref.subview %a[%bx, %j] [1, 8] [1, 1] : {rows} to {part}
      %gain = memref.subview %b[%j] [8] [1] : {weights} to {part}
      %bias = memref.subview %c[%j] [8] [1] : {weights} to {part}
      %out = memref.subview %o[%bx, %j] [1, 8] [1, 1] : {rows} to {part}
      scf.for %k = %c0 to %c8 step %c1 {{
        %hx = memref.load %in[%k] : {part}
        %hg = memref.load %gain[%k] : {part}
        %hb = memref.load %bias[%k] : {part}
        %x = arith.extf %hx : f16 to f32
        %gamma = arith.extf %hg : f16 to f32
        %beta = arith.extf %hb : f16 to f32
        %centred = arith.subf %x, %mean : f32
        %normal = arith.mulf %centred, %scale : f32
        %y = math.fma %normal, %gamma, %beta fastmath<contract> : f32
        %hy = arith.truncf %y : f32 to f16
        memref.store %hy, %out[%k] : {part}
      }}
    }}"""
    glsl = """
  uvec4 x[2] = {a[bx * 512 + t], a[bx * 512 + 256 + t]};
  float sum = 0, squares = 0;
  [[unroll]] for (int n = 0; n < 8; n++) {
    vec2 two = unpackHalf2x16(x[n / 4][n % 4]);
    sum += two.x + two.y;
    squares += dot(two, two);
  }
  REDUCE(sum, 0, subgroupAdd, ADD)
  REDUCE(squares, 1, subgroupAdd, ADD)
  precise float mean = sum / 4096, variance = fma(squares, 1.0 / 4096, 1e-5) - mean * mean;
  float scale = inversesqrt(variance);
  [[unroll]] for (int j = 0; j < 2; j++) {
    uvec4 gain = b[j * 256 + t], bias = c[j * 256 + t], y;
    [[unroll]] for (int n = 0; n < 4; n++) {
      precise vec2 normal = (unpackHalf2x16(x[j][n]) - mean) * scale;
      y[n] = packHalf2x16(fma(normal, unpackHalf2x16(gain[n]), unpackHalf2x16(bias[n])));
    }
    o[bx * 512 + j * 256 + t] = y;
  }"""
    buffers = [Buffer(rows, "uvec4", 128 * MB, "f16"), *[Buffer(weights, "uvec4", 8192, "f16")] * 2]
    buffers.append(Buffer(rows, "uvec4", 128 * MB, "zeros"))
    return Pair("layer_norm", RICH, (16384, 1), buffers, mlir, glsl, glsl_globals=REDUCE)


def transpose() -> Pair:
    """A group turns 64 x 64 round in shared memory, whose rows are padded to spread its banks."""
    whole, tile = "memref<8192x8192xf32>", f"memref<64x65xf32, {SHARED}>"
    block, swap = "vector<4x4xf32>", "permutation_map = affine_map<(i, j) -> (j, i)>"
    mlir = f"""
    %zero = arith.constant 0.0 : f32
    %i = affine.apply affine_map<(t) -> (t floordiv 16 * 4)>(%t)
    %j = affine.apply affine_map<(t) -> (t mod 16 * 4)>(%t)
    %row = affine.apply affine_map<(i, b) -> (b * 64 + i)>(%i, %by)
    %column = affine.apply affine_map<(j, b) -> (b * 64 + j)>(%j, %bx)
    %x = vector.transfer_read %a[%row, %column], %zero {{in_bounds = [true, true]}}
        : {whole}, {block}
    vector.transfer_write %x, %tile[%i, %j] : {block}, {tile}
    gpu.barrier
    %y = vector.transfer_read %tile[%j, %i], %zero {{{swap}}} : {tile}, {block}
    %row2 = affine.apply affine_map<(i, b) -> (b * 64 + i)>(%i, %bx)
    %column2 = affine.apply affine_map<(j, b) -> (b * 64 + j)>(%j, %by)
    vector.transfer_write %y, %o[%row2, %column2] {{in_bounds = [true, true]}} : {block}, {whole}"""
    glsl = """
  uint i = t / 16 * 4, j = t % 16 * 4;
  [[unroll]] for (int n = 0; n < 4; n++) {
    vec4 x = a[(by * 64 + i + n) * 2048 + bx * 16 + t % 16];
    [[unroll]] for (int m = 0; m < 4; m++) tile[i + n][j + m] = x[m];
  }
  barrier();
  [[unroll]] for (int n = 0; n < 4; n++) {
    vec4 y;
    [[unroll]] for (int m = 0; m < 4; m++) y[m] = tile[j + m][i + n];
    o[(bx * 64 + i + n) * 2048 + by * 16 + t % 16] = y;
  }"""
    buffers = [Buffer(whole, "vec4", 256 * MB, it) for it in ("f32", "zeros")]
    tiles = f"%tile: {tile}", "shared float tile[64][65];"
    return Pair("transpose", BASE, (128, 128), buffers, mlir, glsl, *tiles)


def convolution() -> Pair:
    """A 3 x 3 filter on a padded image, in scalar loops. An invocation makes four pixels."""
    image, result, weights = "memref<8194x8196xf32>", "memref<8192x8192xf32>", "memref<3x3xf32>"
    patch = "memref<3x6xf32, strided<[8196, 1], offset: ?>>"
    run = "memref<4xf32, strided<[1], offset: ?>>"
    mlir = f"""
    %zero = arith.constant 0.0 : f32
    %x = arith.muli %g, %c4 : index
    %in = memref.subview %a[%by, %x] [3, 6] [1, 1] : {image} to {patch}
    %out = memref.subview %o[%by, %x] [1, 4] [1, 1] : {result} to {run}
    scf.for %n = %c0 to %c4 step %c1 {{
      %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%above = %zero) -> f32 {{
        %row = scf.for %j = %c0 to %c3 step %c1 iter_args(%s = %above) -> f32 {{
          %at = arith.addi %n, %j : index
          %pixel = memref.load %in[%i, %at] : {patch}
          %weight = memref.load %b[%i, %j] : {weights}
          %next = math.fma %pixel, %weight, %s fastmath<contract> : f32
          scf.yield %next : f32
        }}
        scf.yield %row : f32
      }}
      memref.store %sum, %out[%n] : {run}
    }}"""
    glsl = """
  vec4 weights[3] = {b[0], b[1], b[2]}, sum = vec4(0);
  [[unroll]] for (int i = 0; i < 3; i++) {
    vec4 left = a[(by + i) * 2049 + g];
    vec2 right = a[(by + i) * 2049 + g + 1].xy;
    vec4 pixels[3] = {left, vec4(left.yzw, right.x), vec4(left.zw, right)};
    [[unroll]] for (int j = 0; j < 3; j++)
      sum = fma(pixels[j], vec4(weights[(3 * i + j) / 4][(3 * i + j) % 4]), sum);
  }
  o[by * 2048 + g] = sum;"""
    buffers = [Buffer(image, "vec4", 8194 * 8196 * 4, "f32"), Buffer(weights, "vec4", 48, "f32")]
    buffers.append(Buffer(result, "vec4", 256 * MB, "zeros"))
    return Pair("convolution_f32", BASE, (8, 8192), buffers, mlir, glsl)


def quantized_convolution() -> Pair:
    """A 3 x 3 filter from 16 channels to 4, as contractions. An invocation makes one pixel."""
    image, weights = "memref<2050x2050x16xi8>", "memref<4x3x3x16xi8>"
    result, sums = "memref<2048x2048x4xi32>", "vector<4xi32>"
    pixels, filters = "vector<3x16xi8>", "vector<4x3x16xi8>"
    maps = ", ".join(f"affine_map<(f, x, c) -> ({it})>" for it in ("x, c", "f, x, c", "f"))
    kinds = '["parallel", "reduction", "reduction"]'
    mlir = f"""
    %pad = arith.constant 0 : i8
    %zero = arith.constant dense<0> : {sums}
    %sums = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %zero) -> {sums} {{
      %y = arith.addi %by, %i : index
      %p = vector.transfer_read %a[%y, %g, %c0], %pad {{in_bounds = [true, true]}}
          : {image}, {pixels}
      %w = vector.transfer_read %b[%c0, %i, %c0, %c0], %pad
          {{permutation_map = affine_map<(f, y, x, c) -> (f, x, c)>}} : {weights}, {filters}
      %next = vector.contract {{indexing_maps = [{maps}], iterator_types = {kinds}}}
          %p, %w, %s : {pixels}, {filters} into {sums}
      scf.yield %next : {sums}
    }}
    vector.transfer_write %sums, %o[%by, %g, %c0] : {sums}, {result}"""
    glsl = """
  ivec4 sums = ivec4(0);
  [[unroll]] for (int n = 0; n < 9; n++) {
    ivec4 pixel = a[(by + n / 3) * 2050 + g + n % 3];
    [[unroll]] for (int f = 0; f < 4; f++) {
      ivec4 w = b[f * 9 + n];
      [[unroll]] for (int m = 0; m < 4; m++) sums[f] += dotPacked4x8EXT(pixel[m], w[m]);
    }
  }
  o[by * 2048 + g] = sums;"""
    buffers = [
        Buffer(image, "ivec4", 2050**2 * 16, "bytes"),
        Buffer(weights, "ivec4", 576, "bytes"),
    ]
    buffers.append(Buffer(result, "ivec4", 64 * MB, "zeros"))
    return Pair("convolution_i8", RICH, (8, 2048), buffers, mlir, glsl)


def histogram() -> Pair:
    """A group counts 64 KiB of bytes in shared memory, in scalar loops, and adds to the total."""
    data, totals = "memref<4096x65536xi8>", "memref<256xi32>"
    bins, part = f"memref<256xi32, {SHARED}>", "memref<16xi8, strided<[1], offset: ?>>"
    mlir = f"""
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    memref.store %zero, %bins[%t] : {bins}
    gpu.barrier
    scf.for %n = %c0 to %c16 step %c1 {{
      %first = affine.apply affine_map<(t, n) -> (n * 4096 + t * 16)>(%t, %n)
      %in = memref.subview %a[%bx, %first] [1, 16] [1, 1] : {data} to {part}
      scf.for %k = %c0 to %c16 step %c1 {{
        %byte = memref.load %in[%k] : {part}
        %bin = arith.index_castui %byte : i8 to index
        %old = memref.atomic_rmw addi %one, %bins[%bin] : (i32, {bins}) -> i32
      }}
    }}
    gpu.barrier
    %count = memref.load %bins[%t] : {bins}
    %total = memref.atomic_rmw addi %count, %o[%t] : (i32, {totals}) -> i32"""
    glsl = """
  bins[t] = 0;
  barrier();
  for (uint n = 0; n < 16; n++) {
    uvec4 x = a[bx * 4096 + n * 256 + t];
    [[unroll]] for (int k = 0; k < 16; k++) atomicAdd(bins[x[k / 4] >> 8 * (k % 4) & 255u], 1);
  }
  barrier();
  atomicAdd(o[t], bins[t]);"""
    buffers = [Buffer(data, "uvec4", 256 * MB, "bytes"), Buffer(totals, "uint", 1024, "zeros")]
    shared = f"%bins: {bins}", "shared uint bins[256];"
    return Pair("histogram", BASE, (4096, 1), buffers, mlir, glsl, *shared, output_qualifier="")


PAIRS = [softmax(), layer_norm(), transpose(), convolution(), quantized_convolution(), histogram()]
