// A workgroup size that the host sets survives the trip through text; without it, only one invocation of each group runs.
// REQUIRES: host-opt, glslang, spirv-tools
// RUN: split-file %s %t
// RUN: glslangValidator -V --target-env vulkan1.1 %t/fill.comp -o %t/first.spv
// RUN: spirvane translate --deserialize-spirv %t/first.spv -o %t/text.mlir
// RUN: spirvane translate --serialize-spirv %t/text.mlir -o %t/second.spv
// RUN: spirv-val --target-env vulkan1.1 %t/second.spv
// RUN: spirv-dis %t/second.spv | FileCheck %s
// CHECK: {{LocalSizeId|BuiltIn WorkgroupSize}}

//--- fill.comp
#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Out { uint values[]; };
void main() { values[gl_GlobalInvocationID.x] = 7; }
