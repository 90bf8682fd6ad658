// Takes the order, the scope and the fences of its atomics from the host, and shares a local struct.
// launch: 32 8
// standard: CL3.0
// in: 32 i 0 1000
// value: i 0
// value: i 5
// value: i 1
// value: I 3
// out: 4 2i 0 9

typedef struct {
    atomic_int sum;
    int first;
} Tally;

kernel void orders(global const int *in, int weak, int strong, int scope, uint fences,
                   global atomic_int *out) {
    local Tally tally;
    if (get_local_id(0) == 0) {
        atomic_store_explicit(&tally.sum, 0, weak, scope);
        tally.first = in[get_global_id(0)];
    }
    work_group_barrier(fences, scope);
    atomic_fetch_add_explicit(&tally.sum, in[get_global_id(0)] - tally.first, strong, scope);
    work_group_barrier(fences, scope);
    int sum = atomic_load_explicit(&tally.sum, strong, scope);
    atomic_fetch_add_explicit(out + 2 * get_group_id(0), sum, weak, scope);
    atomic_fetch_max_explicit(out + 2 * get_group_id(0) + 1, tally.first, strong, scope);
}
