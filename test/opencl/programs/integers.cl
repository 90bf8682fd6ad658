// The integer built-ins and operators, each where signed and unsigned differ.
// launch: 32 4
// in: 32 4i
// out: 32 28I

kernel void integers(global const int4 *operands, global uint *out) {
    int4 v = operands[get_global_id(0)];
    int a = v.x, b = v.y, c = v.z >> 20 | 1;
    uint p = a, q = b;
    out += 28 * get_global_id(0);
    *out++ = abs(a);
    *out++ = abs_diff(a >> 1, b >> 1);
    *out++ = abs_diff(p, q);
    *out++ = add_sat(a, b);
    *out++ = add_sat(p, q);
    *out++ = sub_sat(a, b);
    *out++ = sub_sat(p, q);
    *out++ = hadd(a, b);
    *out++ = rhadd(p, q);
    *out++ = mul_hi(a, b);
    *out++ = mad_hi(p, q, 7u);
    *out++ = mad_sat(a >> 10, c, b);
    *out++ = mul24(a >> 18, c);
    *out++ = mad24(p >> 20, q >> 20, 3u);
    *out++ = clz(p >> (q & 31));
    *out++ = popcount(a);
    *out++ = rotate(p, q);
    *out++ = upsample((short)a, (ushort)b);
    *out++ = min(a, b) ^ max(p, q);
    *out++ = clamp(p, 1u << 30, 3u << 30);
    *out++ = a / c;
    *out++ = a % c;
    *out++ = p / (uint)c + q % 1000;
    *out++ = as_uint(add_sat(as_char4(a), as_char4(b)));
    *out++ = as_uint(max(as_ushort2(a), (ushort)30000));
    *out++ = as_uint(clamp(as_short2(b), (short)-9000, (short)9000));
    *out++ = mul_hi(as_long(v.lo), as_long(v.hi)) >> 32;
    *out++ = as_uint(as_uchar4(a) >> as_uchar4(b));
}
