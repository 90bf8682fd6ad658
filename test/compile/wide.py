"""wide.py FOLDER: writes kernels that choose among many things."""

import json
import sys
from pathlib import Path

LANES = 64
OUT = f"memref<{LANES}xi32>"


def kernel(body, name="main"):
    return f"""gpu.func @{name}(%out: {OUT}) kernel
        attributes {{known_block_size = array<i32: {LANES}, 1, 1>}} {{
        %i = gpu.thread_id x
        {body}
        memref.store %chosen, %out[%i] : {OUT}
        gpu.return
    }}\n"""


def module(*functions):
    return f"gpu.module @kernels {{\n{''.join(functions)}}}\n"


def giving(number):
    return f"{{\n%c = arith.constant {number} : i32\nscf.yield %c : i32\n}}\n"


def switch(cases):
    regions = "".join(f"case {case} {giving(case * 7)}" for case in cases)
    return kernel(f"%chosen = scf.index_switch %i -> i32\n{regions}default {giving(-1)}")


def buffers(count):
    """Lane i reads buffer i, or else the first."""
    lines = []
    for n in range(count):
        lines += [
            f"%b{n} = memref.alloca() : memref<i32>",
            f"%v{n} = arith.constant {n * 7} : i32",
            f"memref.store %v{n}, %b{n}[] : memref<i32>",
            f"%n{n} = arith.constant {n} : index",
            f"%is{n} = arith.cmpi eq, %i, %n{n} : index",
            f"%s{n} = arith.select %is{n}, %b{n}, {f'%s{n - 1}' if n else '%b0'} : memref<i32>",
        ]
    return kernel("\n".join([*lines, f"%chosen = memref.load %s{count - 1}[] : memref<i32>"]))


def clones(kernels, ops):
    sums = "".join(f"%x{n + 1} = arith.addi %x{n}, %x0 : i32\n" for n in range(ops))
    helper = f"""func.func @helper(%m: {OUT}, %i: index) -> i32 {{
        %x0 = memref.load %m[%i] : {OUT}\n{sums}return %x{ops} : i32 }}\n"""
    call = f"%chosen = func.call @helper(%out, %i) : ({OUT}, index) -> i32"
    return module(helper, *(kernel(call, f"kernel{n}") for n in range(kernels)))


def write_right(path, text, expected):
    path.with_suffix(".mlir").write_text(module(text))
    out = {"kind": "storage", "type": "int32", "data": [0] * LANES, "expect": expected}
    path.with_suffix(".json").write_text(
        json.dumps({"groups": [1, 1, 1], "arguments": [out], "sizes": []})
    )


folder = Path(sys.argv[1])
(folder / "right").mkdir()
cases = range(900, -1, -3)
expected = [lane * 7 if lane in cases else -1 for lane in range(LANES)]
write_right(folder / "right/switch", switch(cases), expected)
expected = [lane * 7 if lane < 37 else 0 for lane in range(LANES)]
write_right(folder / "right/buffers", buffers(37), expected)
(folder / "buffers.mlir").write_text(module(buffers(257)))
(folder / "clones.mlir").write_text(clones(600, 1000))
