// A copy of whole words would overwrite the three bytes past the view.
// RUN: mlir-opt -convert-memref-to-spirv %s | FileCheck %s --implicit-check-not=CopyMemory
// CHECK: memref.copy

#wg = #spirv.storage_class<Workgroup>
func.func @f(%source: memref<5xi8, #wg>) {
  %all = memref.alloc() : memref<8xi8, #wg>
  %part = memref.reinterpret_cast %all to offset: [0], sizes: [5], strides: [1] : memref<8xi8, #wg> to memref<5xi8, #wg>
  memref.copy %source, %part : memref<5xi8, #wg> to memref<5xi8, #wg>
  return
}
