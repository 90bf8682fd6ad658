// Sorts each group's keys in place.
// launch: 64 32
// out: 64 i

static void order(local int *a, local int *b, bool rising) {
    if ((*a > *b) == rising) {
        int held = *a;
        *a = *b;
        *b = held;
    }
}

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void bitonic(global int *keys) {
    local int tile[32];
    uint me = get_local_id(0);
    tile[me] = keys[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= get_local_size(0); run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            if ((me ^ gap) > me) order(&tile[me], &tile[me ^ gap], !(me & run));
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    keys[get_global_id(0)] = tile[me];
}
