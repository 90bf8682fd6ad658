// One step of heat diffusion in a box with insulated walls.
// launch: 8x6x4 4x2x2
// in: 192 f
// out: 192 f
// value: f 0.125

static size_t cell(int x, int y, int z) {
    int w = get_global_size(0), h = get_global_size(1), d = get_global_size(2);
    return (clamp(z, 0, d - 1) * h + clamp(y, 0, h - 1)) * w + clamp(x, 0, w - 1);
}

kernel void stencil(global const float *restrict old, global float *restrict next, float rate) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float centre = old[cell(x, y, z)], around = 0;
    for (int s = -1; s <= 1; s += 2)
        around += old[cell(x + s, y, z)] + old[cell(x, y + s, z)] + old[cell(x, y, z + s)];
    next[cell(x, y, z)] = centre + rate * (around - 2 * get_work_dim() * centre);
}
