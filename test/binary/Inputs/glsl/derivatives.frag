// The dialect lacks OpFwidth.
#version 450
layout(location = 0) in float dist;
layout(location = 0) out vec4 color;
void main() {
  float w = fwidth(dist);
  int n = 0;
  do { w *= 0.5; ++n; } while (w > 0.1);
  color = vec4(smoothstep(-w, w, dist), float(n), dFdx(dist), 1.0);
}
