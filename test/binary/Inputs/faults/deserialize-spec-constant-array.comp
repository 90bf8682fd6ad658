// COMMAND: glslangValidator --quiet -V --target-env vulkan1.1 %s -o %t && mlir-translate --deserialize-spirv %t | mlir-translate --no-implicit-module --serialize-spirv | spirv-val --target-env vulkan1.1 -
// RIGHT: refused: an array in the dialect has a fixed length
// CHECK: error: OpTypeArray at word {{[0-9]+}}: MLIR's spirv dialect has no place here
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int TILE = 16;
layout(constant_id = 2) const bool NEGATE = false;
shared float tile[TILE * 2];
layout(binding = 0) buffer D { float v[]; } d;
void main() {
  uint i = gl_LocalInvocationID.x;
  tile[i] = d.v[i];
  barrier();
  d.v[i] = NEGATE ? -tile[TILE - 1] : tile[0];
}
