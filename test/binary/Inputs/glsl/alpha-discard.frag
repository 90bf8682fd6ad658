// The dialect lacks OpTypeSampler.
#version 450
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler filtering;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = texture(sampler2D(image, filtering), uv);
  if (color.a < 0.5) discard;
}
