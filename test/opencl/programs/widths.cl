// Reverses bits, narrows signed integers, and multiplies in variables of 128 bits.
// launch: 64 8
// in: 64 4q
// out: 64 8q

kernel void widths(global const long4 *in, global long *out) {
    long4 v = in[get_global_id(0)];
    out += 8 * get_global_id(0);
    out[0] = __builtin_bitreverse64(v.x) ^ __builtin_bitreverse32(v.y);
    out[1] = __builtin_bitreverse16(v.z) << 8 | __builtin_bitreverse8(v.w);
    out[2] = convert_char(v.x) + convert_short(v.y) + (long)convert_int(v.z);
    out[3] = as_long(convert_short4(v));

    // The factors have about 128 bits between them, so that some products overflow.
    int split = v.w & 31;
    _BitInt(128) a = (_BitInt(128))v.x << split, b = v.y >> split, product;
    b = b * (v.z & 15);
    out[4] = __builtin_mul_overflow(a, b, &product);
    out[5] = product >> 64;
    unsigned _BitInt(128) x = a < 0 ? -a : a, y = b < 0 ? -b : b, magnitude;
    out[6] = __builtin_mul_overflow(x, y, &magnitude);
    out[7] = magnitude;
}
