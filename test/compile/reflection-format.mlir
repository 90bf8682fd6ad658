// The reflection is indented in its file, with a last newline, and compact in the IR.
// RUN: spirvane compile %s --emit mlir --reflect %t.json | FileCheck %s
// RUN: %python -m json.tool --indent 2 %t.json | diff %t.json -

// CHECK: spirvane.reflection = "{\22version\22:1,\22spirv_version\22:
gpu.module @kernels {
  gpu.func @empty(%a: memref<4xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    gpu.return
  }
}
