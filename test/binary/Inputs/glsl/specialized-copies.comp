// Also run with the constants 0:5.
// Only for vulkan1.3, as glslang otherwise copies as many elements as the default says.
#version 450
layout(constant_id = 0) const int N = 2;
layout(binding = 0) buffer From { int skipped; int values[N]; } from;
layout(binding = 1) buffer To { int v[]; } to;
void reverse(int own[N]) {
  for (int i = 0; i < N; ++i) to.v[i] = own[N - 1 - i] + 100;
}
void main() { reverse(from.values); }
