// Also run with the constants 0:8 1:3 2:5 3:6.
#version 450
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const uint COLUMNS = 2;
layout(constant_id = 2) const uint BM = 2;
layout(constant_id = 3) const int BK = 2;
layout(binding = 0) buffer D { uint v[]; } d;
shared uint table[COLUMNS][gl_WorkGroupSize.x];
shared uint padded[BM * (BK + 1)];
shared uint larger[BM > COLUMNS ? BM : COLUMNS];
shared uint ordinary[2];
void main() {
  uint t = gl_LocalInvocationID.x;
  if (gl_LocalInvocationID.y == 0) {
    for (uint c = 0; c < COLUMNS; ++c) table[c][t] = d.v[c * 8 + t] + t * 16 + c;
    for (uint i = t; i < padded.length(); i += gl_WorkGroupSize.x) padded[i] = i + 100;
    for (uint i = t; i < larger.length(); i += gl_WorkGroupSize.x) larger[i] = i + 200;
    if (t == 0) ordinary = uint[](7, 9);
  }
  barrier();
  uint sum = ordinary[t & 1];
  for (uint c = 0; c < COLUMNS; ++c) sum = sum * 3 + table[c][gl_WorkGroupSize.x - 1 - t];
  for (uint i = 0; i < padded.length(); ++i) sum = sum * 3 + padded[i];
  for (uint i = 0; i < larger.length(); ++i) sum = sum * 3 + larger[i];
  d.v[64 + gl_LocalInvocationIndex] = sum;
}
