// Each group's inclusive prefix sums, between two buffers whose pointers swap.
// launch: 64 16
// in: 64 h
// local: 32 i
// out: 64 i

kernel void scan(global const short *values, local int *scratch, global int *sums) {
    size_t me = get_local_id(0), size = get_local_size(0);
    local int *from = scratch, *to = scratch + size;
    from[me] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t reach = 1; reach < size; reach <<= 1) {
        to[me] = from[me] + (me >= reach ? from[me - reach] : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *held = from;
        from = to;
        to = held;
    }
    sums[get_global_id(0)] = from[me];
}
