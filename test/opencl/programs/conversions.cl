// Quantizes samples with every rounding mode and saturation. Halves are compared as bits.
// launch: 32 4
// in: 32 4f -400 400
// in: 32 i
// in: 32 4e
// out: 32 16i
// out: 32 8H

kernel void conversions(global const float4 *reals, global const int *integers,
                        global const half *halves, global int *out, global half *narrow) {
    size_t me = get_global_id(0);
    float4 v = reals[me];
    int n = integers[me];
    out += 16 * me;
    out[0] = as_int(convert_uchar4_sat_rte(v));
    out[1] = as_int(convert_char4_sat(v));
    out[2] = convert_int_rtp(v.x);
    out[3] = convert_int_rtn(v.y);
    out[4] = convert_int_rte((int)v.z + 0.5f);
    out[5] = convert_ushort_sat(n >> 14);
    out[6] = convert_short_sat((uint)n >> 16);
    out[7] = convert_char_sat(n >> 23);
    out[8] = convert_uint_sat(n);
    out[9] = as_int(convert_float_rtz(n));
    out[10] = as_int(convert_float_rtp((uint)n));
    out[11] = convert_long(v.w * 0x1p40f) >> 20;
    out[12] = convert_uint_sat(v.x * 0x1p24f);
    out[13] = as_int(convert_int2(as_char4(n).lo).y + convert_int2(as_uchar4(n).hi).x);
    out[14] = as_int((float)((double)n / 3));
    out[15] = as_int(vload_half(4 * me + 1, halves));
    vstore_half4(vload_half4(me, halves) * v, 2 * me, narrow);
    vstore_half_rtp(v.x, 8 * me + 4, narrow);
    vstore_half_rtz(v.y, 8 * me + 5, narrow);
    vstore_half2_rtn(v.zw, 4 * me + 3, narrow);
}
