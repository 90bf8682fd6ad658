// A SPIR-V op that the target does not allow fails the pass, which says what is missing.
// RUN: mlir-opt --split-input-file --verify-diagnostics -convert-memref-to-spirv %s
// RUN: not mlir-opt --split-input-file -convert-memref-to-spirv --mlir-print-ir-after-failure %s 2>&1 \
// RUN:   | FileCheck %s

// Nothing has been lowered when it fails.
// CHECK: IR Dump After SpirvaneMemRefToSPIRV Failed
// CHECK: memref.alloca
func.func @type() {
  %m = memref.alloca() : memref<f32, #spirv.storage_class<Function>>
  // expected-error @below {{failed to legalize operation 'spirv.Constant' that was explicitly marked illegal: it needs the capability Int64}}
  %0 = spirv.Constant 1 : i64
  return
}

// -----

// expected-error @below {{it needs the extension SPV_KHR_storage_buffer_storage_class or SPV_KHR_variable_pointers}}
spirv.GlobalVariable @variable : !spirv.ptr<f32, StorageBuffer>

// -----

func.func @op() {
  // expected-error @below {{it needs SPIR-V v1.3 or later}}
  %0 = spirv.GroupNonUniformElect <Subgroup> : i1
  return
}

// -----

func.func @enum_case() {
  // expected-error @below {{it needs the capability AtomicStorage}}
  spirv.MemoryBarrier <Device>, <Acquire|AtomicCounterMemory>
  return
}

// -----

func.func @select(%c: i1, %v: vector<2xf32>) {
  // expected-error @below {{it needs SPIR-V v1.4 or later}}
  %0 = spirv.Select %c, %v, %v : i1, vector<2xf32>
  return
}
