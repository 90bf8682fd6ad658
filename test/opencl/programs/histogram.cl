// Byte counts and statistics, by atomics whose results do not depend on their order.
// launch: 64 16
// in: 64 4B
// out: 16 I 0 5
// out: 6 i -9 9
// out: 5 I 256 4096

kernel void histogram(global const uchar4 *pixels, volatile global uint *bins,
                      volatile global int *signs, volatile global uint *bits) {
    local uint counts[16];
    size_t me = get_local_id(0);
    uchar4 pixel = pixels[get_global_id(0)];
    atomic_xchg(&counts[me], 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[pixel.x >> 4]);
    atomic_add(&counts[pixel.y & 15], 2);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    atomic_add(&bins[me], counts[me]);

    int centred = pixel.z - 128;
    atomic_min(&signs[0], centred);
    atomic_max(&signs[1], centred);
    atomic_sub(&signs[2], centred);
    atomic_dec(&signs[3]);
    atomic_xor(&signs[4], as_int(pixel));
    int seen = signs[5], expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(&signs[5], expected, expected + pixel.w);
    } while (seen != expected);
    atomic_min(&bits[0], (uint)centred);
    atomic_max(&bits[1], (uint)centred);
    atomic_or(&bits[2], 1u << (pixel.w & 30));
    atomic_and(&bits[3], ~(1u << (pixel.w & 30)));
}
