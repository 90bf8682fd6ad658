"""Runs the gpu.subgroup_mma ops on lavapipe, as cooperative matrices and as plain code."""

import os
import random
import struct
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import build, job, run

NARROW = "+float16+int8+storage16+storage8"
COOPERATIVE = f"vulkan1.3{NARROW}+subgroups+cooperative-matrix"
PLAIN = ["vulkan1.1", f"vulkan1.2{NARROW}+subgroups"]
LETTERS = {"f16": "e", "f32": "f", "i32": "i", "si8": "b", "ui8": "B"}
SHARED = "#gpu.address_space<workgroup>"
rng = random.Random(1)


def matrix_type(rows, columns, element, role):
    return f'!gpu.mma_matrix<{rows}x{columns}x{element}, "{role}Op">'


def numbers(count, element):
    least, most = {"si8": (-128, 127), "ui8": (0, 255)}.get(element, (-4, 4))
    return [rng.randint(least, most) for _ in range(count)]


def module(parameters, body, invocations, helpers=""):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 8))
    return f"""gpu.module @kernels {{ {helpers}
      gpu.func @main({parameters}) kernel
          attributes {{known_block_size = array<i32: {invocations}, 1, 1>}} {{
        {constants} {body}
        gpu.return
    }} }}"""


def product(m, n, k, factor, total, invocations):
    """c += a @ b.T in place: each subgroup takes some of 3 tiles, through a loop and a helper."""
    a, b = matrix_type(m, k, factor, "A"), matrix_type(k, n, factor, "B")
    c, stored = matrix_type(m, n, total, "C"), factor.lstrip("su")
    left, right = f"memref<3x{m}x{2 * k}x{stored}>", f"memref<{n}x{2 * k}x{stored}>"
    out = f"memref<3x{m}x{n}x{total}>"
    helper = f"""func.func @step(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %d = gpu.subgroup_mma_compute %a, %b, %c : {a}, {b} -> {c}
      return %d : {c} }}"""
    wide, narrow = f"leadDimension = {2 * k} : index", f"leadDimension = {n} : index"
    body = f"""%first = gpu.subgroup_id : index
      %groups = gpu.num_subgroups : index
      %tiles = arith.constant 3 : index
      %depth = arith.constant {2 * k} : index
      %step = arith.constant {k} : index
      scf.for %t = %first to %tiles step %groups {{
        %old = gpu.subgroup_mma_load_matrix %o[%t, %c0, %c0] {{{narrow}}} : {out} -> {c}
        %new = scf.for %k = %c0 to %depth step %step iter_args(%sum = %old) -> {c} {{
          %x = gpu.subgroup_mma_load_matrix %l[%t, %c0, %k] {{{wide}}} : {left} -> {a}
          %y = gpu.subgroup_mma_load_matrix %r[%c0, %k] {{{wide}, transpose}} : {right} -> {b}
          %next = func.call @step(%x, %y, %sum) : ({a}, {b}, {c}) -> {c}
          scf.yield %next : {c}
        }}
        gpu.subgroup_mma_store_matrix %new, %o[%t, %c0, %c0] {{{narrow}}} : {c}, {out}
      }}"""
    x, y, z = numbers(6 * m * k, factor), numbers(2 * n * k, factor), numbers(3 * m * n, total)
    sums = [
        old + sum(x[at // n * 2 * k + i] * y[at % n * 2 * k + i] for i in range(2 * k))
        for at, old in enumerate(z)
    ]
    text = module(f"%l: {left}, %r: {right}, %o: {out}", body, invocations, helper)
    return text, [(factor, x), (factor, y), (total, z)], sums


def elementwise(invocations):
    """Goes through vectors, workgroup memory, a select, every float op, and each own element."""
    half, single = matrix_type(8, 8, "f16", "C"), matrix_type(8, 8, "f32", "C")
    source, tile = "memref<8x2xvector<4xf16>>", f"memref<8x8xf32, {SHARED}>"
    pair, eight = f"({single}, {single}) -> {single}", "leadDimension = 8 : index"
    body = f"""%tile = memref.alloc() : {tile}
      %h = gpu.subgroup_mma_load_matrix %i[%c0, %c0] {{leadDimension = 2 : index}}
          : {source} -> {half}
      %x = gpu.subgroup_mma_elementwise extf %h : ({half}) -> {single}
      gpu.subgroup_mma_store_matrix %x, %tile[%c0, %c0] {{{eight}, transpose}} : {single}, {tile}
      gpu.barrier
      %y = gpu.subgroup_mma_load_matrix %tile[%c0, %c0] {{{eight}}} : {tile} -> {single}
      %number = arith.constant 2.0 : f32
      %two = gpu.subgroup_mma_constant_matrix %number : {single}
      %block = gpu.block_id x
      %is_first = arith.cmpi eq, %block, %c0 : index
      %z = arith.select %is_first, %y, %two : {single}
      %0 = gpu.subgroup_mma_elementwise maxf %x, %z : {pair}
      %1 = gpu.subgroup_mma_elementwise minf %x, %two : {pair}
      %2 = gpu.subgroup_mma_elementwise mulf %0, %1 : {pair}
      %3 = gpu.subgroup_mma_elementwise divf %2, %two : {pair}
      %4 = gpu.subgroup_mma_elementwise negatef %3 : ({single}) -> {single}
      %5 = gpu.subgroup_mma_elementwise subf %4, %y : {pair}
      %6 = gpu.subgroup_mma_elementwise addf %5, %two : {pair}
      {each_own_element("%6", "%7", single, "f32")}
      gpu.subgroup_mma_store_matrix %7, %o[%c0, %c0] {{{eight}}} : {single}, memref<8x8xf32>"""
    x = numbers(64, "f16")
    y = [x[at % 8 * 8 + at // 8] for at in range(64)]
    results = [(-max(a, b) * min(a, 2) / 2 - b + 2) ** 2 for a, b in zip(x, y, strict=True)]
    text = module(f"%i: {source}, %o: memref<8x8xf32>", body, invocations)
    return text, [("f16", x), ("f32", [0] * 64)], results


def each_own_element(source, result, ty, element):
    """Returns the MLIR that squares each of an invocation's own elements."""
    return f"""%size = gpu.subgroup_size : index
      %all = arith.constant 64 : index
      %own = arith.divui %all, %size : index
      {result} = scf.for %n = %c0 to %own step %c1 iter_args(%m = {source}) -> {ty} {{
        %e = gpu.subgroup_mma_extract_thread_local %m[%n] : {ty} -> {element}
        %square = arith.mulf %e, %e : {element}
        %next = gpu.subgroup_mma_insert_thread_local %square, %m[%n] : {element}, {ty} -> {ty}
        scf.yield %next : {ty}
      }}"""


def changed_factor(invocations):
    """(a * a) @ a, where each lane squares its own elements of the left factor."""
    a, b, c = (matrix_type(8, 8, "f16", role) for role in "ABC")
    square, eight = "memref<8x8xf16>", "{leadDimension = 8 : index}"
    body = f"""%a = gpu.subgroup_mma_load_matrix %i[%c0, %c0] {eight} : {square} -> {a}
      %b = gpu.subgroup_mma_load_matrix %i[%c0, %c0] {eight} : {square} -> {b}
      %c = gpu.subgroup_mma_load_matrix %o[%c0, %c0] {eight} : {square} -> {c}
      {each_own_element("%a", "%squares", a, "f16")}
      %d = gpu.subgroup_mma_compute %squares, %b, %c : {a}, {b} -> {c}
      gpu.subgroup_mma_store_matrix %d, %o[%c0, %c0] {eight} : {c}, {square}"""
    x = numbers(64, "f16")
    sums = [sum(x[at // 8 * 8 + i] ** 2 * x[i * 8 + at % 8] for i in range(8)) for at in range(64)]
    return (
        module(f"%i: {square}, %o: {square}", body, invocations),
        [("f16", x), ("f16", [0] * 64)],
        sums,
    )


def cases():
    """Yields each target with a kernel. lavapipe's cooperative matrices are 8 by 8, in subgroups of
    8.
    """
    for types in [("f16", "f32"), ("f16", "f16"), ("si8", "i32"), ("ui8", "i32")]:
        yield COOPERATIVE, product(8, 8, 8, *types, 16)
        yield PLAIN[0], product(16, 8, 4, *types, 40)
    yield PLAIN[1], product(16, 16, 16, "f16", "f32", 64)
    for kernel in (elementwise, changed_factor):
        yield COOPERATIVE, kernel(8)
        yield from ((target, kernel(32)) for target in PLAIN)


def main(work):
    built, jobs, failures = [], [], 0
    for target, (text, arguments, wanted) in cases():
        source = Path(work, f"{len(jobs)}.mlir")
        source.write_text(text)
        reflection = build(source, source.with_suffix(".spv"), "--target", target)
        assert ("CooperativeMatrixKHR" in reflection["capabilities"]) == (target == COOPERATIVE)
        buffers = [struct.pack(f"<{len(data)}{LETTERS[ty]}", *data) for ty, data in arguments]
        (entry,) = reflection["entry_points"]
        jobs.append(job(source.with_suffix(".spv"), entry, [1, 1, 1], buffers, []))
        built.append((target, LETTERS[arguments[-1][0]], wanted))
    for lanes in (8, 4):
        os.environ["LP_NATIVE_VECTOR_WIDTH"] = str(32 * lanes)
        chosen = [n for n in range(len(jobs)) if lanes == 8 or built[n][0] != COOPERATIVE]
        for number, buffers in zip(chosen, run([jobs[n] for n in chosen]), strict=True):
            target, letter, wanted = built[number]
            got = [value for (value,) in struct.iter_unpack(f"<{letter}", buffers[-1])]
            if got != wanted:
                failures += 1
                print(f"kernel {number} on {target}, {lanes} lanes:\n{got}\n{wanted}")
    print(f"{len(jobs)} kernels, {failures} wrong")
    return bool(failures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(scratch))
