// A trap stops the invocation, so a driver's optimiser must still find the store guarded; a bare OpUnreachable lets it drop the test.
// REQUIRES: spirv-tools, host-opt
// RUN: clang -target spir64 -cl-std=CL2.0 -O2 -emit-llvm -c %s -o %t.bc
// RUN: spirvane llvm-spirv %t.bc -o %t.spv && spirvane llvm-spirv -r %t.spv -o %t.back.bc
// RUN: opt -O2 -S %t.back.bc | FileCheck %s
// CHECK: define {{.*}}spir_kernel
// CHECK-NOT: store
// CHECK: br i1

kernel void put(global int *data, int index, int count) {
  if (index >= count) __builtin_trap();
  data[index] = 1;
}
