// Numeric memory spaces become storage classes wherever a memref is, and an unknown number is an error.
// RUN: mlir-opt --split-input-file --verify-diagnostics -map-memref-spirv-storage-class %s | FileCheck %s
// RUN: not mlir-opt -map-memref-spirv-storage-class=client-api=metal /dev/null 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: Invalid clienAPI: metal

// CHECK: @any_integer_type(memref<f32, #spirv.storage_class<Workgroup>>, memref<f32, #spirv.storage_class<Uniform>>, memref<f32, #spirv.storage_class<Private>>)
func.func private @any_integer_type(memref<f32, 3 : ui32>, memref<f32, 4 : i128>, memref<f32, 5 : index>)

// CHECK: @inside_llvm(!llvm.struct<(memref<f32, #spirv.storage_class<Workgroup>>)>)
func.func private @inside_llvm(!llvm.struct<(memref<f32, 3>)>)

// CHECK: @inside_a_tensor(tensor<4x!async.value<memref<f32, #spirv.storage_class<Workgroup>>>>)
func.func private @inside_a_tensor(tensor<4x!async.value<memref<f32, 3>>>)

// CHECK: @inside_a_dialect_type(!async.value<memref<*xmemref<f32, #spirv.storage_class<Uniform>>, #spirv.storage_class<Workgroup>>>)
func.func private @inside_a_dialect_type(!async.value<memref<*xmemref<f32, 4>, 3>>)

// -----

// expected-error @below {{'func.func' op failed to legalize memory space 4294967299}}
func.func private @not_cut_to_32_bits(memref<f32, 4294967299>)

// -----

// expected-error @below {{failed to legalize memory space 18446744073709551619}}
func.func private @not_cut_to_64_bits(memref<f32, 18446744073709551619 : i128>)

// -----

// expected-error @below {{failed to legalize memory space 77}}
func.func private @nested(tuple<memref<2xmemref<f32, 77>>>)

// -----

func.func @innermost_op_first(%m: memref<f32, 2>) {
  // expected-error @below {{'memref.load' op failed to legalize memory space 2 : i64: use a #spirv.storage_class, or one of the numbers that vulkan has (0, 1, 3,}}
  %0 = memref.load %m[] : memref<f32, 2>
  return
}
