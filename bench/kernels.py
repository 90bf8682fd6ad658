"""Counts the instructions of `spirvane compile` and of stock MLIR's usual pipeline.

It takes each test kernel that stock gets right, and needs spirvane, mlir-opt and mlir-translate
on PATH.
"""

import re
import struct
import subprocess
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


def spirvane(text: str) -> bytes:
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
        print(f"{name:28} stock {instructions(stock(text)):4}", end="  ")
        print(f"spirvane {instructions(spirvane(text)):4}")


if __name__ == "__main__":
    count()
