#version 450
layout(binding = 0) buffer D { int v[]; } d;
void main() {
  for (int i = 0; i < 16; ++i) {
    ivec2 pair = ivec2(d.v[i], d.v[i + 16]);
    float whole, part = modf(float(pair.x) / 4.0, whole);
    if (all(lessThan(pair, ivec2(3)))) continue;
    d.v[i] = int(trunc(float(pair.y) * -1.5) + whole * 10.0 + part * 400.0);
    d.v[i + 16] = any(equal(pair, ivec2(5))) ? 1 : int(packUnorm4x8(vec4(pair, 0, 0)));
  }
}
