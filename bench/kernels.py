"""Compares the code of `spirvane compile` with that of stock MLIR's usual pipeline.

    kernels.py count             instructions, for each test kernel that stock gets right
    kernels.py prepare FOLDER    writes both tools' binaries of four kernels at real sizes
    kernels.py time FOLDER       times those with vulkan-run; needs no MLIR

The first two need spirvane, mlir-opt and mlir-translate on PATH.
"""

import re
import statistics
import struct
import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).parents[1] / "test/compile/Inputs"
STOCK_PIPELINE = (
    "builtin.module(map-memref-spirv-storage-class,{flatten}fold-memref-alias-ops,lower-affine,"
    "convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce,canonicalize,cse))"
)
RIGHT_IN_STOCK = (
    "alloca_in_if alloca_in_loop complex_swap dequant_i16_signed dequant_i4_native8 "
    "dequant_i4_signed dequant_i8_int8_no_storage dequant_i8_native dequant_i8_signed "
    "dequant_i8_unsigned dynamic_2d_reinterpret dynamic_rows element_i64_native element_vec4 "
    "f16_native mask_read matmul_tiled reduce_tree saxpy strided_argument transpose_subview"
)
MILLIONS = 4 << 20
ONE = "0000803f"
# For each kernel: edits to its text, its groups, and the words in each buffer.
TIMED = {
    "saxpy": ({}, (MILLIONS // 64, 1, 1), [1, MILLIONS, MILLIONS]),
    "dequant_i8_signed": (
        {"64x": f"{MILLIONS}x"},
        (MILLIONS // 64, 1, 1),
        [MILLIONS // 4, MILLIONS],
    ),
    "dequant_i4_signed": (
        {"64x": f"{MILLIONS}x"},
        (MILLIONS // 64, 1, 1),
        [MILLIONS // 8, MILLIONS],
    ),
    "matmul_tiled": (
        {"16x16": "2048x2048", "constant 16": "constant 2048"},
        (256, 256, 1),
        [2048**2] * 3,
    ),
}


def ours(text: str) -> bytes:
    return subprocess.check_output(["spirvane", "compile", "-"], input=text.encode())


def spirv_module(lowered: str) -> str:
    (module,) = re.findall(r"^  spirv\.module.*?^  }", lowered, re.DOTALL | re.MULTILINE)
    return str(module)


def stock(text: str) -> bytes:
    flatten = "gpu.module(flatten-memref),expand-strided-metadata,canonicalize,"
    pipeline = STOCK_PIPELINE.format(flatten=flatten if "reinterpret" in text else "")
    lowered = subprocess.check_output(
        ["mlir-opt", f"--pass-pipeline={pipeline}"], input=text, text=True
    )
    command = ["mlir-translate", "--no-implicit-module", "--serialize-spirv"]
    return subprocess.check_output(command, input=spirv_module(lowered).encode())


def instructions(binary: bytes) -> int:
    words = [word for (word,) in struct.iter_unpack("<I", binary)]
    at, count = 5, 0
    while at < len(words):
        at, count = at + (words[at] >> 16), count + 1
    return count


def count() -> None:
    for name in RIGHT_IN_STOCK.split():
        text = (INPUTS / f"{name}.mlir").read_text()
        print(f"{name:28} stock {instructions(stock(text)):4}  ours {instructions(ours(text)):4}")


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (edits, _, _) in TIMED.items():
        text = (INPUTS / f"{name}.mlir").read_text()
        for old, new in edits.items():
            text = text.replace(old, new)
        (folder / f"{name}.stock.spv").write_bytes(stock(text))
        (folder / f"{name}.ours.spv").write_bytes(ours(text))


def time(folder: Path) -> None:
    for name, (_, groups, buffers) in TIMED.items():
        bound = [f"storage:{binding}:{ONE}*{words}" for binding, words in enumerate(buffers)]
        rest = " ".join(
            ["main", *map(str, groups), *bound, f"time:{20 if 'matmul' in name else 2000}:"]
        )
        jobs = "".join(f"{folder}/{name}.{tool}.spv {rest}\n" for tool in ("stock", "ours")) * 7
        seconds = list(
            map(float, subprocess.check_output(["vulkan-run"], input=jobs, text=True).split())
        )
        theirs, mine = statistics.median(seconds[::2]), statistics.median(seconds[1::2])
        print(
            f"{name:20} stock {theirs * 1e6:8.1f} us  ours {mine * 1e6:8.1f} us  "
            f"{mine / theirs:.3f}"
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["count"]:
            count()
        case ["prepare", place]:
            prepare(Path(place))
        case ["time", place]:
            time(Path(place))
        case _:
            sys.exit(__doc__)
