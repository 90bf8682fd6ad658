// Escape times, and a smooth shade. Fused arithmetic would change the times.
// launch: 16x16 8x2
// value: 4f -2.0 -1.2 0.17 0.15
// value: H 200
// out: 256 H
// out: 256 f

#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(float4 view, ushort limit, global ushort *times, global float *shades) {
    size_t x = get_global_id(0), y = get_global_id(1), at = y * get_global_size(0) + x;
    float2 c = view.lo + view.hi * (float2)(x, y), z = 0;
    ushort time = 0;
    while (true) {
        float2 squares = z * z;
        if (squares.x + squares.y > 16) {
            shades[at] = time - log2(log2(squares.x + squares.y));
            break;
        }
        if (++time == limit) {
            shades[at] = -1;
            break;
        }
        z = (float2)(squares.x - squares.y, 2 * z.x * z.y) + c;
    }
    times[at] = time;
}
