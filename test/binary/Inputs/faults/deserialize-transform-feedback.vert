// COMMAND: glslangValidator --quiet -V --target-env vulkan1.1 %s -o %t && mlir-translate --deserialize-spirv %t | mlir-translate --no-implicit-module --serialize-spirv | spirv-val --target-env vulkan1.1 -
// RIGHT: the shader is read, written again and validates
#version 450
layout(location = 0, xfb_buffer = 1, xfb_offset = 4, xfb_stride = 8) out float height;
void main() { height = 2.0; }
