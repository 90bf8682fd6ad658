// Plain C that the optimizer turns into LLVM's intrinsics.
// launch: 32 4
// in: 32 16I
// out: 32 16I
// out: 32 16I

typedef struct { uint words[16]; } Packet;

static uint swap_bytes(uint x) { return x << 24 | (x & 0xff00) << 8 | x >> 8 & 0xff00 | x >> 24; }

static uchar reverse_bits(uchar x) {
    x = x << 4 | x >> 4;
    x = (x & 0x33) << 2 | x >> 2 & 0x33;
    return (x & 0x55) << 1 | x >> 1 & 0x55;
}

kernel void idioms(global const Packet *restrict packets, global Packet *restrict copies,
                   global uint *restrict out) {
    size_t me = get_global_id(0);
    Packet packet = packets[me], padded = {0};
    uint a = packet.words[0], b = packet.words[1], length = b % 12;
    int s = a, t = b;
    for (uint i = 0; i < length; i++) padded.words[i] = packet.words[i + 2];
    for (uint i = 0; i < a % 4; i++) padded.words[12 + i] = ~0u;
    __builtin_memmove(padded.words + 1, padded.words, 4 * (a >> 29));
    copies[me] = padded;

    out += 16 * me;
    out[0] = swap_bytes(a);
    out[1] = (ushort)((ushort)b << 8 | (ushort)b >> 8);
    out[2] = a << (b & 31) | a >> (-b & 31);
    out[3] = a >> (b & 31) | a << (-b & 31);
    out[4] = a << 7 | b >> 25;
    out[5] = reverse_bits(a);
    out[6] = a + b < a ? ~0u : a + b;
    out[7] = a > b ? a - b : 0;
    long wide = (long)s + t;
    out[8] = wide > INT_MAX ? INT_MAX : wide < INT_MIN ? INT_MIN : wide;
    uint x = a >> 15, y = b >> 15;
    out[9] = x && x * y / x != y;
    out[10] = (s < 0 ? -s : s) ^ (s < t ? s : t) ^ (a > b ? a : b);
    out[11] = (s > t) - (s < t);
    int sum, product;
    out[12] = __builtin_add_overflow(s, t, &sum) ? 1 : sum;
    out[13] = __builtin_mul_overflow(s >> 15, t >> 15, &product) ? 1 : product;
    uint ones = 0;
    for (uint rest = a; rest; rest &= rest - 1) ones++;
    out[14] = ones + (length && !(length & length - 1));
    out[15] = __builtin_ctz(a | 256) + __builtin_clzl(b | 1);
}
