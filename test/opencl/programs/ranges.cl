// Fills and moves ranges of bytes, which may be empty, constant, or overlap in either direction.
// launch: 64 8
// in: 64 4B 0 16
// out: 64 160B

kernel void ranges(global const uchar4 *plans, global uchar *out) {
    uchar4 plan = plans[get_global_id(0)];
    global uchar *row = out + 160 * get_global_id(0);
    size_t count = get_global_id(0) % 8 ? plan.x : 0;
    __builtin_memmove(row + plan.y, row + plan.z, count);
    __builtin_memset(row + 32, plan.w, count);
    __builtin_memset(row + 49, 0, 7);
    __builtin_memset(row + 57, 0xa5, 11);
    __builtin_memset(row + 69, 3, 40);
    __builtin_memset_inline(row + 110, plan.w, 9);

    // The same helper serves pointers to different types.
    uint words[4] = {1, 2, 3, 4};
    ushort halves[8] = {5, 6, 7, 8, 9, 10, 11, 12};
    __builtin_memset(words, plan.y, count);
    __builtin_memset(halves, plan.z, plan.w);
    for (int i = 0; i < 16; i++) {
        row[120 + i] = ((uchar *)words)[i];
        row[140 + i] = ((uchar *)halves)[i];
    }
}
