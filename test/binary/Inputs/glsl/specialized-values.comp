// Also run with the constants 0:5 1:3.
#version 450
#extension GL_EXT_null_initializer : require
layout(constant_id = 0) const int M = 2;
layout(constant_id = 1) const int N = 2;
const int AREA = M * N;
struct Tile { int rows[M]; int count; int cells[AREA]; };
layout(binding = 0) buffer D { int v[]; } d;
int totals[N][M] = {};
int sum(int cells[AREA]) {
  int all = 0;
  for (int i = 0; i < AREA; ++i) all = all * 3 + cells[i];
  return all;
}
void fill(inout Tile tile) {
  for (int i = 0; i < M; ++i) tile.rows[i] += d.v[i] + i;
  for (int i = 0; i < AREA; ++i) tile.cells[i] += d.v[i + 8] + i;
  tile.count += AREA;
}
void cells_of(Tile tile, out int cells[AREA]) {
  for (int i = 0; i < AREA; ++i) cells[i] = tile.cells[i];
}
void main() {
  Tile tile = {};
  int columns[N] = {};
  int ordinary[2] = int[](d.v[0], d.v[1]);
  fill(tile);
  int copy[AREA];
  cells_of(tile, copy);
  tile.cells[AREA - 1] = 77;
  for (int i = 0; i < AREA; ++i) {
    totals[i % N][i / N] += copy[i];
    columns[i % N] += totals[i % N][i / N] + tile.rows[i / N];
  }
  for (int i = 0; i < N; ++i) d.v[100 + i] = columns[i] + ordinary[i & 1];
  d.v[110] = sum(copy);
  d.v[111] = sum(tile.cells) + tile.count;
}
