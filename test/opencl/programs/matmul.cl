// C = A B through local tiles, with sizes that the tile does not divide.
// launch: 12x8 4x4
// in: 70 f
// in: 110 f
// out: 77 f
// value: 4i 7 11 10 0

#define TILE 4

kernel void matmul(global const float *a, global const float *b, global float *c, int4 sizes) {
    local float left[TILE][TILE], right[TILE][TILE + 1];
    int rows = sizes.x, columns = sizes.y, depth = sizes.z;
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int base = 0; base < depth; base += TILE) {
        left[y][x] = row < rows && base + x < depth ? a[row * depth + base + x] : 0;
        right[y][x] = column < columns && base + y < depth ? b[(base + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < TILE; k++) sum = mad(left[y][k], right[k][x], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) c[row * columns + column] = sum;
}
