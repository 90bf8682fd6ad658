// COMMAND: glslangValidator --quiet -V --target-env vulkan1.1 %s -o %t && mlir-translate --deserialize-spirv %t | mlir-translate --no-implicit-module --serialize-spirv | spirv-val --target-env vulkan1.1 -
// RIGHT: the shader is read, written again and validates
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer D { int a; int b; } d;
void main() {
  int t = d.a;
  if (t > 2) t = 2;
  d.b = t;
}
