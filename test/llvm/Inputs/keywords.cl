// The built-in functions that clang knows itself, and that opencl-c.h does not declare.

#pragma OPENCL EXTENSION cl_khr_subgroups : enable

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void sample(read_only image2d_t image, global float4 *out) {
  *out = read_imagef(image, nearest, (int2)(1, 2));
}

kernel void pipes(read_only pipe int in, write_only pipe int out, global int *data) {
  data[1] = read_pipe(in, data) + write_pipe(out, data);
  data[2] = get_pipe_num_packets(in) + get_pipe_max_packets(out);
  reserve_id_t taken = reserve_read_pipe(in, 2), given = reserve_write_pipe(out, 2);
  data[3] = read_pipe(in, taken, 1, data) + write_pipe(out, given, 1, data);
  commit_read_pipe(in, taken);
  commit_write_pipe(out, given);
  work_group_commit_read_pipe(in, work_group_reserve_read_pipe(in, 2));
  sub_group_commit_write_pipe(out, sub_group_reserve_write_pipe(out, 2));
}

int spaces(int *any) { return *to_global(any) + *to_local(any) + *to_private(any); }

kernel void blocks(global uint *data, queue_t queue) {
  ndrange_t range = ndrange_1D(4);
  clk_event_t done;
  void (^plain)(void) = ^{ data[0] = 1; };
  data[1] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, plain);
  data[2] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 0, NULL, &done, plain);
  data[3] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, ^(local void *tile) { *(local uint *)tile = data[0]; }, 64);
  data[4] = get_kernel_work_group_size(plain) + get_kernel_preferred_work_group_size_multiple(plain);
  data[5] = get_kernel_sub_group_count_for_ndrange(range, plain);
  data[6] = get_kernel_max_sub_group_size_for_ndrange(range, plain);
  printf("%u\n", data[0]);
}
