"""Measures how the time and the output of `spirvane compile` grow when a kernel grows tenfold.

    kernel_growth.py [SHAPE...]

It needs spirvane on PATH. Each time is the median of five runs.
"""

import os
import statistics
import struct
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import generate, run


def module(arguments: list[str], body: list[str], symbols: str = "") -> str:
    lines = "\n".join(body)
    return f"""gpu.module @kernels {{
{symbols}
gpu.func @main({", ".join(arguments)}) kernel
    attributes {{known_block_size = array<i32: 64, 1, 1>}} {{
%i = gpu.thread_id x
{lines}
gpu.return
}}
}}"""


def many_kernels(size: int) -> str:
    with tempfile.NamedTemporaryFile() as file:
        generate(("kernels",), size, Path(file.name))
        return Path(file.name).read_text()


def helper_on_buffers(count: int) -> str:
    ty = "memref<64xf32>"
    helper = f"""func.func @double(%m: {ty}, %i: index) {{
%x = memref.load %m[%i] : {ty}
%y = arith.addf %x, %x : f32
memref.store %y, %m[%i] : {ty}
return
}}"""
    calls = [f"func.call @double(%m{n}, %i) : ({ty}, index) -> ()" for n in range(count)]
    return module([f"%m{n}: {ty}" for n in range(count)], calls, helper)


def dynamic_arguments(count: int) -> str:
    ty = "memref<?x?xindex>"
    stores = [f"memref.store %i, %m{n}[%i, %i] : {ty}" for n in range(count)]
    return module([f"%m{n}: {ty}" for n in range(count)], stores)


def table(words: int) -> str:
    ty = f"memref<{words}xi32>"
    data = b"".join(struct.pack("<I", n * 2654435761 % 2**32) for n in range(words))
    body = [
        f"%table = memref.get_global @table : {ty}",
        f"%x = memref.load %table[%i] : {ty}",
        "memref.store %x, %out[%i] : memref<64xi32>",
    ]
    symbol = f'memref.global constant @table : {ty} = dense<"0x{data.hex()}">'
    return module(["%out: memref<64xi32>"], body, symbol)


def branches(count: int) -> str:
    """A chain of blocks, each of which may leave early with its value."""
    body = ["%x = memref.load %m[%i] : memref<64xi32>", "cf.br ^b0(%x : i32)"]
    for n in range(count):
        body += [
            f"^b{n}(%v{n}: i32):",
            f"%w{n} = arith.muli %v{n}, %x : i32",
            f"%c{n} = arith.cmpi eq, %w{n}, %x : i32",
            f"cf.cond_br %c{n}, ^b{count}(%v{n} : i32), ^b{n + 1}(%w{n} : i32)",
        ]
    body += [f"^b{count}(%y: i32):", "memref.store %y, %m[%i] : memref<64xi32>"]
    return module(["%m: memref<64xi32>"], body)


@dataclass(frozen=True)
class Shape:
    source: Callable[[int], str]
    size: int
    emit: str = "spv"


SHAPES = {
    "kernels": Shape(many_kernels, 40_000),
    "kernels-as-mlir": Shape(many_kernels, 40_000, "mlir"),
    "helper": Shape(helper_on_buffers, 200),
    "arguments": Shape(dynamic_arguments, 500),
    "table": Shape(table, 65_000),
    "table-as-mlir": Shape(table, 65_000, "mlir"),
    "branches": Shape(branches, 2_000),
}


def measure(shape: Shape, size: int, folder: Path) -> tuple[float, int]:
    """Returns the seconds, and the bytes of the output."""
    source, output = folder / "input.mlir", folder / "output"
    source.write_text(shape.source(size))
    command = ["spirvane", "compile", str(source), "--emit", shape.emit, "-o", str(output)]
    return statistics.median(run(command)[0].seconds for _ in range(5)), os.stat(output).st_size


def main() -> None:
    if not set(sys.argv[1:]) <= set(SHAPES):
        sys.exit(f"{__doc__}\nThe shapes are: {', '.join(SHAPES)}")
    print("| Shape | Size | Seconds | Bytes | Time at 10x | Bytes at 10x |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or SHAPES:
        shape = SHAPES[name]
        with tempfile.TemporaryDirectory() as folder:
            seconds, length = measure(shape, shape.size, Path(folder))
            longer, larger = measure(shape, 10 * shape.size, Path(folder))
        growth = f"{longer / seconds:.1f}x | {larger / length:.1f}x"
        print(f"| {name} | {shape.size:,} | {seconds:.3f} | {length:,} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
