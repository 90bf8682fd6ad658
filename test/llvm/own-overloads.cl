// An overload that OpenCL C lacks is the program's own, though its name is a built-in function's.
// RUN: clang -target spir64 -O1 -emit-llvm -c %s -o - | llvm-spirv -spirv-text | FileCheck %s
// CHECK-COUNT-6: LinkageAttributes "_Z{{.*}}" Import

#define OWN __attribute__((overloadable))
OWN int dot(int, int);
OWN int dot(int4, int4);
OWN float4 pow(float4, float);
OWN float cross(float2, float2);
OWN float length(float8);
OWN float4 convert_float4(uchar);

float4 all_of_them(int4 n, float8 x) {
  return dot(n.x, n.y) + dot(n, n) + pow(x.lo, x.s7) + cross(x.s01, x.s23) + length(x) + convert_float4((uchar)n.z);
}
