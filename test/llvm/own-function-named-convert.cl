// convert_celsius is no built-in, only a name that starts like one, so the call to it must stay.
// REQUIRES: spirv-tools, host-opt
// RUN: clang -target spir64 -cl-std=CL2.0 -O2 -emit-llvm -c %s -o %t.bc
// RUN: spirvane llvm-spirv %t.bc -o %t.spv && spirv-dis %t.spv | FileCheck %s
// CHECK: LinkageAttributes "_Z15convert_celsiusf" Import

__attribute__((overloadable)) float convert_celsius(float degrees);

kernel void warm(global float *data) { data[0] = convert_celsius(data[1]); }
