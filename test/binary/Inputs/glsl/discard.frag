// The dialect lacks OpDemoteToHelperInvocation, where glslang emits it.
#version 450
precision mediump float;
layout(binding = 0) uniform sampler2D albedo;
layout(location = 0) centroid in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = texture(albedo, uv);
  if (color.a < 0.5) discard;
}
