// COMMAND: glslangValidator --quiet -V --target-env vulkan1.1 %s -o %t && spirv-opt -O %t -o %t && mlir-translate --deserialize-spirv %t | mlir-translate --no-implicit-module --serialize-spirv | spirv-val --target-env vulkan1.1 -
// RIGHT: the shader is read, written again and validates
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer D { uint n; float v[]; } d;
float relu(float x) { if (x < 0.0) return 0.0; return x; }
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= d.n) return;
  d.v[i] = relu(d.v[i]);
}
