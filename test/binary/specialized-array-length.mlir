// The host chooses this array's length, so it must still be a specialization constant after a trip through the dialect's text.
// REQUIRES: host-opt, glslang, spirv-tools
// RUN: split-file %s %t && glslangValidator --quiet -V --target-env vulkan1.2 %t/s.comp -o %t/a.spv
// RUN: spirvane translate --deserialize-spirv %t/a.spv | spirvane translate --no-implicit-module --serialize-spirv -o %t/b.spv
// RUN: spirv-val --target-env vulkan1.2 %t/b.spv
// RUN: spirv-opt --strip-debug --set-spec-const-default-value 0:77 --freeze-spec-const --fold-spec-const-op-composite %t/b.spv -o - | spirv-dis - | FileCheck %s --check-prefix=SET
// SET: OpTypeArray %float %{{u?int}}_77

//--- s.comp
#version 450
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint N = 8;
layout(binding = 0) buffer B { float x[]; };
shared float tile[N];
void main() {
  uint t = gl_LocalInvocationID.x;
  tile[t] = x[t];
  barrier();
  x[t] = tile[7 - t];
}
