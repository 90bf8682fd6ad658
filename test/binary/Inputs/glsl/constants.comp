// Also run with the constants 0:1 1:5 2:false.
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int SCALE = 3;
layout(constant_id = 2) const bool NEGATE = true;
struct Pair { int first; vec2 second; };
layout(binding = 0) buffer D { Pair pair; int v[]; } d;
const Pair PAIRS[2] = Pair[](Pair(1, vec2(2, 3)), Pair(4, vec2(5, 6)));
const mat2 TURN = mat2(0, 1, -1, 0);
const int OFFSET = SCALE * 2 + 1;
void main() {
  Pair chosen = PAIRS[d.v[0] & 1];
  chosen.second = TURN * chosen.second;
  d.v[1] = d.pair.first + int(uint(d.v[2]) >> 1u) + int(gl_WorkGroupSize.x);
  d.v[2] = NEGATE ? -OFFSET : OFFSET;
  d.v[3] = findMSB(d.v[3] - 5) + findMSB(uint(d.v[4]));
  d.pair = chosen;
}
