// Comparisons, selections and shuffles, on data with infinities and NaNs.
// launch: 32 4
// in: 32 8f
// in: 32 4I
// out: 32 32i

kernel void vectors(global const float8 *reals, global const uint4 *masks, global int4 *out) {
    size_t me = get_global_id(0);
    float4 a = reals[me].even, b = reals[me].odd;
    uint4 mask = masks[me];
    if (me % 3 == 0) a.y = NAN;
    if (me % 4 == 1) b.zw = (float2)(-INFINITY, a.w);
    out += 8 * me;
    out[0] = isless(a, b) + 2 * isnotequal(a, b) + 4 * isunordered(a, b) + 8 * !(a >= b);
    out[1] = isnan(a) + 2 * isinf(b) + 4 * signbit(b) + 8 * isfinite(a) + 16 * isnormal(b);
    out[2] = (int4)(any(a > 0.5f), all(b < 0.5f), isgreater(a.y, b.y), islessgreater(a.w, b.w));
    out[3] = as_int4(select(a, b, mask)) ^ (a < b ? (int4)(1, 2, 3, 4) : as_int4(mask));
    out[4] = as_int4(bitselect(mask, mask.wzyx, as_uint4(b)));
    out[5] = as_int4(shuffle(b, mask)) ^ as_int4(shuffle2(a, b, mask >> 8));
    uchar16 bytes = as_uchar16(mask);
    bytes.s048c = bytes.sfb73;
    out[6] = as_int4((bytes > (uchar)99 && bytes.sfedcba9876543210 < (uchar)200) & as_char16(b));
    int4 lanes = as_int4(mask);
    lanes[me & 3] = lanes[mask.x & 3] / 2 + select(10, 20, (int)(me & 2));
    out[7] = lanes;
}
