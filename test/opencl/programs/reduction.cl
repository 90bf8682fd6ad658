// Each group's sum, in double precision, and the index of its greatest element.
// launch: 64 16
// in: 300 f
// value: I 300
// local: 16 d
// out: 4 d
// out: 4 I

kernel void reduction(global const float *data, uint count, local double *partial,
                      global double *sums, global uint *greatest) {
    local uint best[16];
    uint me = get_local_id(0), mine = get_global_id(0);
    double sum = 0;
    for (uint i = mine; i < count; i += get_global_size(0)) {
        sum += data[i];
        if (data[i] > data[mine]) mine = i;
    }
    partial[me] = sum;
    best[me] = mine;
    for (uint step = get_local_size(0) / 2; step; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step) {
            partial[me] += partial[me + step];
            if (data[best[me + step]] > data[best[me]]) best[me] = best[me + step];
        }
    }
    if (me == 0) {
        sums[get_group_id(0)] = partial[0] / get_num_groups(0);
        greatest[get_group_id(0)] = best[0];
    }
}
