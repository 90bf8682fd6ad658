"""buffers.py FOLDER: writes kernels that use memory in unusual ways, with their right values."""

import json
import random
import struct
import sys
from pathlib import Path

folder, rng = Path(sys.argv[1]), random.Random(1)
FAR = "#spirv.storage_class<PhysicalStorageBuffer>"


def argument(ty, data, expect=None):
    return {"kind": "storage", "type": ty, "data": data, "expect": expect or data}


def write(name, parameters, body, arguments, *, lanes, before="", after="", sizes=(), target=None):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(9))
    (folder / f"{name}.mlir").write_text(f"""gpu.module @kernels {{ {before}
      gpu.func @main({parameters}) kernel
          attributes {{known_block_size = array<i32: {lanes}, 1, 1>}} {{
        %t = gpu.thread_id x
        {constants} {body}
        gpu.return
    }} }} {after}""")
    case = {"groups": [1, 1, 1], "arguments": arguments, "sizes": sizes}
    case["options"] = ["--target", target or "vulkan1.1"]
    (folder / f"{name}.json").write_text(json.dumps(case))


def addresses(name, target):
    """Writes a kernel on device addresses. It has bytes through a subview and a helper, a float
    atomic, and a descriptor between two addresses.
    """
    rows, total = f"memref<?x4xi8, {FAR}>", f"memref<f32, {FAR}>"
    row = f"memref<4xi8, strided<[1], offset: ?>, {FAR}>"
    helper = f"""func.func @bump(%row: {row}, %i: index, %by: i8) {{
      %x = memref.load %row[%i] : {row}
      %y = arith.addi %x, %by : i8
      memref.store %y, %row[%i] : {row}
      return }}"""
    body = f"""%count = memref.dim %rows, %c0 : {rows}
      %last = arith.subi %count, %c1 : index
      %row = memref.subview %rows[%last, 0] [1, 4] [1, 1] : {rows} to {row}
      %by = memref.load %steps[%t] : memref<4xi8>
      func.call @bump(%row, %t, %by) : ({row}, index, i8) -> ()
      %f = arith.sitofp %by : i8 to f32
      %old = memref.atomic_rmw addf %f, %total[] : (f32, {total}) -> f32"""
    arguments = [
        argument("int8", list(range(12)), [*range(8), 9, 7, 13, 51]),
        argument("int8", [1, -2, 3, 40]),
        argument("float32", [0.5], [42.5]),
    ]
    parameters = f"%rows: {rows}, %steps: memref<4xi8>, %total: {total}"
    write(name, parameters, body, arguments, lanes=4, before=helper, sizes=[3], target=target)


def unaligned(element, size, space):
    """Each invocation moves one element between odd places, and leaves the bytes around it."""
    pitch = size + 3 - size % 2
    memref, view = f"memref<{8 * pitch}xi8{space}>", f"memref<1x{element}{space}>"
    outer = f"memref<{8 * pitch}xi8>"
    body = f"""%pitch = arith.constant {pitch} : index
      %from = arith.muli %t, %pitch : index
      %to = arith.addi %from, %c1 : index
      %a = memref.view %in[%from][] : {outer} to memref<1x{element}>
      %x = memref.load %a[%c0] : memref<1x{element}>
      %b = memref.view %out[%to][] : {memref} to {view}
      memref.store %x, %b[%c0] : {view}"""
    source, old = ([rng.randrange(64) for _ in range(8 * pitch)] for _ in range(2))
    new = [source[at - 1] if 1 <= at % pitch <= size else old[at] for at in range(8 * pitch)]
    arguments = [argument("uint8", source), argument("uint8", old, new)]
    target = "vulkan1.2+addresses" if space else None
    name = f"unaligned_{''.join(filter(str.isalnum, element))}"
    write(name, f"%in: {outer}, %out: {memref}", body, arguments, lanes=8, target=target)


def table(name, element, letter, count, *, in_resource):
    """Writes a kernel whose constant table it and a helper both read, at the ends and between."""
    bits = struct.calcsize(letter) * 8
    numbers = [rng.getrandbits(min(bits, 31) - 1) for _ in range(count)]
    data, memref = struct.pack(f"<{count}{letter}", *numbers).hex(), f"memref<{count}x{element}>"
    value = "dense_resource<blob>" if in_resource else f'dense<"0x{data}">'
    after = f'{{-# dialect_resources: {{ builtin: {{ blob: "0x08000000{data}" }} }} #-}}'
    cast = {"index": "index_cast", "i32": "bitcast", "i64": "trunci"}.get(element, "extui")
    before = f"""memref.global "private" constant @table : {memref} = {value}
      func.func @look(%table: {memref}, %i: index) -> {element} {{
        %x = memref.load %table[%i] : {memref}
        return %x : {element} }}"""
    body = f"""%table = memref.get_global @table : {memref}
      %i = memref.load %at[%t] : memref<4xindex>
      %x = func.call @look(%table, %i) : ({memref}, index) -> {element}
      %word = arith.{cast} %x : {element} to i32
      memref.store %word, %out[%t] : memref<4xi32>"""
    places = [0, count - 1, count // 2, count // 3]
    found = argument("int32", [0] * 4, [numbers[place] for place in places])
    parameters, arguments = (
        "%at: memref<4xindex>, %out: memref<4xi32>",
        [argument("int32", places), found],
    )
    write(name, parameters, body, arguments, lanes=4, before=before, after=after * in_resource)


def large_table(count):
    """Writes a kernel with a large table. It is not run, as lavapipe takes minutes to
    compile it.
    """
    memref = f"memref<{count}xi32>"
    before = f"memref.global constant @table : {memref} = dense<{list(range(count))}>"
    body = f"""%table = memref.get_global @table : {memref}
      %x = memref.load %table[%i] : {memref}
      memref.store %x, %out[] : memref<i32>"""
    write("large_table", "%i: index, %out: memref<i32>", body, [], lanes=1, before=before)


def tail_tile():
    """Reverses each run of up to 4 through a temporary of that size, as tiling leaves it."""
    part, whole = "memref<?xi32, strided<[1], offset: ?>>", "memref<?xi32>"
    body = f"""%n = memref.dim %m, %c0 : {whole}
      %start = arith.muli %t, %c4 : index
      %size = affine.min affine_map<(i)[n] -> (n - i, 4)>(%start)[%n]
      %part = memref.subview %m[%start] [%size] [1] : {whole} to {part}
      %length = memref.dim %part, %c0 : {part}
      %copy = memref.alloc(%length) : {whole}
      memref.copy %part, %copy : {part} to {whole}
      scf.for %i = %c0 to %length step %c1 {{
        %j = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%length]
        %x = memref.load %copy[%j] : {whole}
        memref.store %x, %part[%i] : {part}
      }}
      memref.dealloc %copy : {whole}"""
    arguments = [argument("int32", list(range(10)), [3, 2, 1, 0, 7, 6, 5, 4, 9, 8])]
    write("tail_tile", f"%m: {whole}", body, arguments, lanes=3, sizes=[10])


def reshaped():
    flat, grid = "memref<6xi32>", "memref<?x?xi32>"
    body = f"""%a, %b = memref.distinct_objects %in, %out : {flat}, memref<2xi32>
      %grid = memref.reshape %a(%shape) : ({flat}, memref<2xi32>) -> {grid}
      %x = memref.load %grid[%t, %c1] : {grid}
      memref.store %x, %b[%t] : memref<2xi32>"""
    arguments = [argument("int32", list(range(6))), argument("int32", [2, 3])]
    arguments.append(argument("int32", [0, 0], [1, 4]))
    write(
        "reshaped",
        f"%in: {flat}, %shape: memref<2xi32>, %out: memref<2xi32>",
        body,
        arguments,
        lanes=2,
    )


def many_buffers(count):
    """Writes a kernel that calls one helper, through another, on more buffers than one access may
    choose among.
    """
    one = "memref<1xi32>"
    before = f"""func.func @add(%from: {one}, %to: {one}) {{
        %i = arith.constant 0 : index
        %x = memref.load %from[%i] : {one}
        %y = memref.load %to[%i] : {one}
        %sum = arith.addi %x, %y : i32
        memref.store %sum, %to[%i] : {one}
        return }}
      func.func @outer(%from: {one}, %to: {one}) {{
        func.call @add(%from, %to) : ({one}, {one}) -> ()
        return }}"""
    body = "".join(
        f"""%b{n} = memref.alloca() : {one}
        %x{n} = arith.constant {n} : i32
        memref.store %x{n}, %b{n}[%c0] : {one}
        func.call @outer(%b{n}, %out) : ({one}, {one}) -> ()\n"""
        for n in range(count)
    )
    arguments = [argument("int32", [0], [sum(range(count))])]
    write("many_buffers", f"%out: {one}", body, arguments, lanes=1, before=before)


def warps(name, target):
    """Code for subgroups of 32. Each sums rows whose lengths differ, and the first sums those."""
    shared = "memref<3xi32, #gpu.address_space<workgroup>>"
    before = """func.func @warp_sum(%x: i32) -> i32 {
        %one = arith.constant 1 : i32
        %width = arith.constant 32 : i32
        %r:2 = scf.while (%gap = %one, %sum = %x) : (i32, i32) -> (i32, i32) {
          %more = arith.cmpi ult, %gap, %width : i32
          scf.condition(%more) %gap, %sum : i32, i32
        } do {
        ^bb(%gap: i32, %sum: i32):
          %other, %valid = gpu.shuffle xor %sum, %gap, %width : i32
          %more = arith.addi %sum, %other : i32
          %twice = arith.addi %gap, %gap : i32
          scf.yield %twice, %more : i32, i32
        }
        return %r#1 : i32 }"""
    body = f"""%sums = memref.alloc() : {shared}
      %c32 = arith.constant 32 : index
      %zero = arith.constant 0 : i32
      %warp = arith.divui %t, %c32 : index
      %lane = arith.remui %t, %c32 : index
      %own = scf.for %row = %warp to %c4 step %c3 iter_args(%sum = %zero) -> i32 {{
        %x = memref.load %in[%row, %lane] : memref<4x32xi32>
        %all = func.call @warp_sum(%x) : (i32) -> i32
        %next = arith.addi %sum, %all : i32
        scf.yield %next : i32
      }}
      memref.store %own, %sums[%warp] : {shared}
      gpu.barrier
      %is_first = arith.cmpi eq, %warp, %c0 : index
      %result = scf.if %is_first -> i32 {{
        %has_one = arith.cmpi ult, %lane, %c3 : index
        %x = scf.if %has_one -> i32 {{
          %x = memref.load %sums[%lane] : {shared}
          scf.yield %x : i32
        }} else {{
          scf.yield %zero : i32
        }}
        %all = func.call @warp_sum(%x) : (i32) -> i32
        scf.yield %all : i32
      }} else {{
        scf.yield %own : i32
      }}
      memref.store %result, %out[%t] : memref<96xi32>"""
    data = [rng.randrange(1000) for _ in range(128)]
    results = [sum(data)] * 32 + [sum(data[32:64])] * 32 + [sum(data[64:96])] * 32
    arguments = [argument("int32", data), argument("int32", [0] * 96, results)]
    parameters = "%in: memref<4x32xi32>, %out: memref<96xi32>"
    write(name, parameters, body, arguments, lanes=96, before=before, target=target)


addresses("addresses_as_words", "vulkan1.2+addresses")
addresses("addresses_as_elements", "vulkan1.2+addresses+int64+int8+storage8+float32-atomics")
for element, size in [("i16", 2), ("f32", 4), ("i64", 8), ("vector<3xi8>", 3)]:
    unaligned(element, size, "")
unaligned("vector<3xf16>", 6, f", {FAR}")
table("dense_table", "i32", "i", 101, in_resource=False)
large_table(66_000)
for element, letter in [("i8", "b"), ("i16", "h"), ("i64", "q"), ("index", "q")]:
    table(f"resource_{element}", element, letter, 101, in_resource=True)
tail_tile()
reshaped()
many_buffers(300)
warps("warps_bare", "vulkan1.1")
warps("warps_with_subgroups", "vulkan1.1+subgroups")
