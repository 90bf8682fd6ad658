// Filters one channel of interleaved audio, staged by asynchronous copies.
// launch: 32 8
// in: 68 f
// in: 8 2f
// out: 32 2f

kernel void copies(global const float *stereo, global const float2 *gains, global float2 *out) {
    local float left[10];
    local float2 gain[8], filtered[8];
    size_t me = get_local_id(0), first = get_group_id(0) * 8;
    event_t events[2];
    events[0] = async_work_group_strided_copy(left, stereo + 2 * first, 10, 2, 0);
    events[1] = async_work_group_copy(gain, gains, 8, 0);
    prefetch(stereo + 2 * first, 4);
    wait_group_events(2, events);
    filtered[me] = gain[7 - me] * (left[me] + 2 * left[me + 1] + left[me + 2]);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t stored = async_work_group_copy(out + first, filtered, 8, 0);
    wait_group_events(1, &stored);
}
