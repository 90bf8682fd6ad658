// bit_reverse is a built-in of a Khronos extension, so it is translated, and not left for a linker to find.
// REQUIRES: spirv-tools, host-opt
// RUN: clang -target spir64 -cl-std=CL2.0 -O2 -emit-llvm -c %s -o %t.bc
// RUN: spirvane llvm-spirv --spirv-ext=+SPV_KHR_bit_instructions %t.bc -o %t.spv && spirv-dis %t.spv | FileCheck %s
// CHECK-NOT: Import{{$}}
// CHECK: OpBitReverse

kernel void mirror(global uint *data) { data[0] = bit_reverse(data[1]); }
