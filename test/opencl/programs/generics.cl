// C11-style atomics, and one function for pointers to every kind of memory.
// launch: 32 8
// standard: CL3.0
// in: 32 4i -1000 1000
// out: 32 i
// out: 5 i 0 9
// out: 1 I 0 9

__attribute__((noinline)) int total(const int *values, int count) {
    int sum = 0;
    while (count--) sum = 3 * sum + *values++;
    return sum;
}

kernel void generics(global const int *data, global int *out, global atomic_int *shared,
                     global atomic_uint *greatest) {
    local int tile[8];
    local atomic_int arrived;
    size_t me = get_global_linear_id(), lane = get_local_linear_id();
    int own[2] = {data[4 * me], me};
    tile[lane] = data[4 * me + 1];
    if (lane == 0) atomic_store(&arrived, 100);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&arrived, own[0], memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    const int *any = me & 1 ? (const int *)tile : (const int *)own;
    int sum = total(data + 4 * me, 4) + total(tile, 8) + total(any, 2);
    out[me] = sum + atomic_load_explicit(&arrived, memory_order_acquire);

    atomic_fetch_sub(&shared[0], sum);
    atomic_fetch_min_explicit(&shared[1], sum, memory_order_acq_rel);
    atomic_fetch_xor(&shared[2], sum);
    atomic_fetch_max(greatest, (uint)sum);
    int seen = -1;
    while (!atomic_compare_exchange_strong(&shared[3], &seen, seen + own[0])) {}
    if (me == 5) atomic_exchange(&shared[4], sum);
}
