// NonUniform is no hint: without it a driver may sample one texture for a whole subgroup, so it is kept.
// REQUIRES: host-opt, glslang, spirv-tools
// RUN: split-file %s %t
// RUN: glslangValidator -V --target-env vulkan1.2 %t/material.frag -o %t/first.spv
// RUN: spirvane translate --deserialize-spirv %t/first.spv -o %t/text.mlir
// RUN: spirvane translate --serialize-spirv %t/text.mlir -o %t/second.spv
// RUN: spirv-val --target-env vulkan1.2 %t/second.spv
// RUN: spirv-dis %t/second.spv | FileCheck %s
// CHECK: OpDecorate %{{.*}} NonUniform

//--- material.frag
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[];
layout(location = 0) flat in int material;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = texture(nonuniformEXT(textures[material]), uv); }
