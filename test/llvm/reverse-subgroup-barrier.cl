// Only one subgroup reaches this barrier, so the work-group's would hang: by default -r keeps it.
// REQUIRES: spirv-tools, host-opt
// RUN: clang -target spir64 -cl-std=CL2.0 -O2 -emit-llvm -c %s -o %t.bc
// RUN: spirvane llvm-spirv %t.bc -o %t.spv
// RUN: spirvane llvm-spirv -r %t.spv -o - | llvm-dis -o - | FileCheck %s
// CHECK: call {{.*(sub_group_barrier|ControlBarrier)}}

#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void first(global int *out, local int *tile) {
  if (get_sub_group_id() == 0) {
    tile[get_sub_group_local_id()] = 1;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    *out = tile[1];
  }
}
