// Built-ins whose operands differ between OpenCL C and SPIR-V stay valid, and keep their names.

// REQUIRES: spirv-tools
// RUN: clang -target spir -cl-std=CL2.0 -O2 -emit-llvm -c %s -o %t.bc
// RUN: llvm-spirv %t.bc -o %t.spv && spirv-val %t.spv
// RUN: llvm-spirv -r --spirv-target-env=CL2.0 %t.spv -o - | llvm-dis | FileCheck %s
// RUN: llvm-spirv -r %t.spv -o - | llvm-spirv | spirv-val -
// RUN: llvm-spirv -r --spirv-target-env=SPV-IR %t.spv -o - | llvm-spirv | spirv-val -

// CHECK: call {{.*}}read_imagef{{.*}}, <4 x float> %{{[^,]+}}, <4 x float> %{{[^,]+}}, <4 x float>
float4 gradient(read_only image3d_t image, sampler_t sampler, float4 at, float4 x, float4 y) {
  return read_imagef(image, sampler, at, x, y);
}

// CHECK: call {{.*}}wait_group_events
void wait(int count, event_t *events) { wait_group_events(count, events); }

// CHECK: call {{.*}}sub_group_barrier
void meet(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }

// CHECK: call {{.*}}@_Z10ndrange_2DPKjS0_S0_
void range(global ndrange_t *out) {
  size_t sizes[] = {4, 8};
  *out = ndrange_2D(sizes);
}

// CHECK: call {{.*}}@_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v
void profile(clk_event_t event, global ulong *out) {
  capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, out);
}
