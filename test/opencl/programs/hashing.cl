// 64-bit hashes and narrow checksums of strings of different lengths.
// launch: 32 4
// in: 32 32b
// value: Q 0x9e3779b97f4a7c15
// value: b -77
// out: 32 4Q

static ulong scramble(ulong h) {
    h = (h ^ h >> 31) * 0xd1342543de82ef95;
    return h ^ (ulong)((long)h >> 47);
}

kernel void hashing(global const char *text, ulong seed, char salt, global ulong4 *hashes) {
    size_t me = get_global_id(0);
    global const char *start = text + 32 * me;
    ulong hash = seed;
    ushort crc = 0xffff;
    short sum = 0;
    uchar parity = salt;
    for (global const char *c = start; c <= start + me; c++) {
        hash = (hash ^ *c) * 0x100000001b3;
        crc ^= (uchar)*c << 8;
        for (char bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
        sum = sum * 3 + *c * salt;
        parity = (parity >> 1) + (*c < salt) + (uchar)*c / 7;
    }
    long series = 0;
    for (long i = 0; i < parity; i++) series += i;
    ulong words = ((global const ushort *)start)[3] + (long)((global const short *)start)[5];
    hashes[me] = (ulong4)(scramble(hash), (ulong)crc << 40 | parity, (long)hash % 1000003 + sum,
                          hash / (words | 1) + series);
}
