"""Runs a kernel on NumPy arrays.

It needs MLIR's bindings, from conda-forge's mlir-python-bindings or PyPI's iree-base-compiler. Its
argument is their package: `mlir` or `iree.compiler`.
"""

import importlib
import sys

import numpy as np
import spirvane

SOURCE = """gpu.module @kernels {
  gpu.func @square(%x: memref<256xi8>, %y: memref<256xi32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %i = gpu.global_id x
    %byte = memref.load %x[%i] : memref<256xi8>
    %word = arith.extsi %byte : i8 to i32
    %square = arith.muli %word, %word : i32
    memref.store %square, %y[%i] : memref<256xi32>
    gpu.return
  }
}"""

ir = importlib.import_module(f"{sys.argv[1] if sys.argv[1:] else 'mlir'}.ir")
with ir.Context():
    program = spirvane.load(ir.Module.parse(SOURCE))
x, y = np.arange(-128, 128).astype(np.int8), np.zeros(256, np.int32)
program.square[256 // 64](x, y)
print(f"{x[:4]} squared is {y[:4]}")
