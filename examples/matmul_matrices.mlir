// C = A B on the matrix units, for 4096 x 4096 matrices of f16, summed in f32.
//
//   spirvane compile matmul_matrices.mlir -o matmul.spv \
//       --target vulkan1.3+subgroups+float16+storage16+cooperative-matrix
//
// Dispatch 32 x 32 groups. Each makes 128 x 128 of C, and each of its four subgroups of 32 makes
// 64 x 64 of that, as 16 matrices. A step takes 32 of the sum's terms from tiles in shared memory,
// while the next tiles are on their way from the buffers.

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">
!input = memref<4096x4096xf16>
!output = memref<4096x4096xf32>
!part = memref<128x128xf32, strided<[4096, 1], offset: ?>>

// The rows of a tile are padded by 16 bytes, so that a matrix's rows are in different banks.
!a_tile = memref<128x40xf16, #gpu.address_space<workgroup>>
!b_tile = memref<32x136xf16, #gpu.address_space<workgroup>>

// The group copies a tile in four bands. An invocation's share is 16 bytes of each.
!a_bands = memref<128x32x4096xf16>
!b_bands = memref<512x8x4096xf16>
!a_tile_bands = memref<4x32x40xf16, #gpu.address_space<workgroup>>
!b_tile_bands = memref<4x8x136xf16, #gpu.address_space<workgroup>>
!share = vector<4x8xf16>
#across_bands = affine_map<(band, row, column) -> (band, column)>

gpu.module @kernels {
  gpu.func @main(%a: !input, %b: !input, %c: !output) workgroup(%a_tile: !a_tile, %b_tile: !b_tile)
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c32 = arith.constant 32 : index
    %c4096 = arith.constant 4096 : index
    %pad = arith.constant 0.0 : f16
    %none = arith.constant 0.0 : f32
    %zero = gpu.subgroup_mma_constant_matrix %none : !C
    %t = gpu.thread_id x
    %bx = gpu.block_id x
    %by = gpu.block_id y

    %a_from = memref.expand_shape %a [[0, 1], [2]] output_shape [128, 32, 4096] : !input into !a_bands
    %b_from = memref.expand_shape %b [[0, 1], [2]] output_shape [512, 8, 4096] : !input into !b_bands
    %a_to = memref.expand_shape %a_tile [[0, 1], [2]] output_shape [4, 32, 40] : !a_tile into !a_tile_bands
    %b_to = memref.expand_shape %b_tile [[0, 1], [2]] output_shape [4, 8, 136] : !b_tile into !b_tile_bands
    %a_band = affine.apply affine_map<(by) -> (by * 4)>(%by)
    %a_row = affine.apply affine_map<(t) -> (t floordiv 4)>(%t)
    %a_column = affine.apply affine_map<(t) -> (t mod 4 * 8)>(%t)
    %b_row = affine.apply affine_map<(t) -> (t floordiv 16)>(%t)
    %b_column = affine.apply affine_map<(t) -> (t mod 16 * 8)>(%t)
    %b_start = affine.apply affine_map<(bx, j) -> (bx * 128 + j)>(%bx, %b_column)

    // Where the subgroup's matrices are in the group's part of C.
    %i0 = affine.apply affine_map<(t) -> (t floordiv 64 * 64)>(%t)
    %i1 = affine.apply affine_map<(t) -> (t floordiv 64 * 64 + 16)>(%t)
    %i2 = affine.apply affine_map<(t) -> (t floordiv 64 * 64 + 32)>(%t)
    %i3 = affine.apply affine_map<(t) -> (t floordiv 64 * 64 + 48)>(%t)
    %j0 = affine.apply affine_map<(t) -> (t floordiv 32 mod 2 * 64)>(%t)
    %j1 = affine.apply affine_map<(t) -> (t floordiv 32 mod 2 * 64 + 16)>(%t)
    %j2 = affine.apply affine_map<(t) -> (t floordiv 32 mod 2 * 64 + 32)>(%t)
    %j3 = affine.apply affine_map<(t) -> (t floordiv 32 mod 2 * 64 + 48)>(%t)

    %a_first = vector.transfer_read %a_from[%a_band, %a_row, %a_column], %pad
        {permutation_map = #across_bands, in_bounds = [true, true]} : !a_bands, !share
    %b_first = vector.transfer_read %b_from[%c0, %b_row, %b_start], %pad
        {permutation_map = #across_bands, in_bounds = [true, true]} : !b_bands, !share
    vector.transfer_write %a_first, %a_to[%c0, %a_row, %a_column] {permutation_map = #across_bands} : !share, !a_tile_bands
    vector.transfer_write %b_first, %b_to[%c0, %b_row, %b_column] {permutation_map = #across_bands} : !share, !b_tile_bands
    gpu.barrier

    %sums:16 = scf.for %k = %c0 to %c4096 step %c32 iter_args(
        %s00 = %zero, %s01 = %zero, %s02 = %zero, %s03 = %zero,
        %s10 = %zero, %s11 = %zero, %s12 = %zero, %s13 = %zero,
        %s20 = %zero, %s21 = %zero, %s22 = %zero, %s23 = %zero,
        %s30 = %zero, %s31 = %zero, %s32 = %zero, %s33 = %zero)
        -> (!C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C) {
      // The last step fetches the first tiles again, which spares it a branch.
      %a_start = affine.apply affine_map<(k, j) -> ((k + 32) mod 4096 + j)>(%k, %a_column)
      %b_band = affine.apply affine_map<(k) -> ((k + 32) mod 4096 floordiv 8)>(%k)
      %a_next = vector.transfer_read %a_from[%a_band, %a_row, %a_start], %pad
          {permutation_map = #across_bands, in_bounds = [true, true]} : !a_bands, !share
      %b_next = vector.transfer_read %b_from[%b_band, %b_row, %b_start], %pad
          {permutation_map = #across_bands, in_bounds = [true, true]} : !b_bands, !share

      %step:16 = scf.for %l = %c0 to %c32 step %c16 iter_args(
          %u00 = %s00, %u01 = %s01, %u02 = %s02, %u03 = %s03,
          %u10 = %s10, %u11 = %s11, %u12 = %s12, %u13 = %s13,
          %u20 = %s20, %u21 = %s21, %u22 = %s22, %u23 = %s23,
          %u30 = %s30, %u31 = %s31, %u32 = %s32, %u33 = %s33)
          -> (!C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C) {
        %a0 = gpu.subgroup_mma_load_matrix %a_tile[%i0, %l] {leadDimension = 40 : index} : !a_tile -> !A
        %a1 = gpu.subgroup_mma_load_matrix %a_tile[%i1, %l] {leadDimension = 40 : index} : !a_tile -> !A
        %a2 = gpu.subgroup_mma_load_matrix %a_tile[%i2, %l] {leadDimension = 40 : index} : !a_tile -> !A
        %a3 = gpu.subgroup_mma_load_matrix %a_tile[%i3, %l] {leadDimension = 40 : index} : !a_tile -> !A
        %b0 = gpu.subgroup_mma_load_matrix %b_tile[%l, %j0] {leadDimension = 136 : index} : !b_tile -> !B
        %b1 = gpu.subgroup_mma_load_matrix %b_tile[%l, %j1] {leadDimension = 136 : index} : !b_tile -> !B
        %b2 = gpu.subgroup_mma_load_matrix %b_tile[%l, %j2] {leadDimension = 136 : index} : !b_tile -> !B
        %b3 = gpu.subgroup_mma_load_matrix %b_tile[%l, %j3] {leadDimension = 136 : index} : !b_tile -> !B
        %v00 = gpu.subgroup_mma_compute %a0, %b0, %u00 : !A, !B -> !C
        %v01 = gpu.subgroup_mma_compute %a0, %b1, %u01 : !A, !B -> !C
        %v02 = gpu.subgroup_mma_compute %a0, %b2, %u02 : !A, !B -> !C
        %v03 = gpu.subgroup_mma_compute %a0, %b3, %u03 : !A, !B -> !C
        %v10 = gpu.subgroup_mma_compute %a1, %b0, %u10 : !A, !B -> !C
        %v11 = gpu.subgroup_mma_compute %a1, %b1, %u11 : !A, !B -> !C
        %v12 = gpu.subgroup_mma_compute %a1, %b2, %u12 : !A, !B -> !C
        %v13 = gpu.subgroup_mma_compute %a1, %b3, %u13 : !A, !B -> !C
        %v20 = gpu.subgroup_mma_compute %a2, %b0, %u20 : !A, !B -> !C
        %v21 = gpu.subgroup_mma_compute %a2, %b1, %u21 : !A, !B -> !C
        %v22 = gpu.subgroup_mma_compute %a2, %b2, %u22 : !A, !B -> !C
        %v23 = gpu.subgroup_mma_compute %a2, %b3, %u23 : !A, !B -> !C
        %v30 = gpu.subgroup_mma_compute %a3, %b0, %u30 : !A, !B -> !C
        %v31 = gpu.subgroup_mma_compute %a3, %b1, %u31 : !A, !B -> !C
        %v32 = gpu.subgroup_mma_compute %a3, %b2, %u32 : !A, !B -> !C
        %v33 = gpu.subgroup_mma_compute %a3, %b3, %u33 : !A, !B -> !C
        scf.yield %v00, %v01, %v02, %v03,
                  %v10, %v11, %v12, %v13,
                  %v20, %v21, %v22, %v23,
                  %v30, %v31, %v32, %v33
            : !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C
      }

      gpu.barrier
      vector.transfer_write %a_next, %a_to[%c0, %a_row, %a_column] {permutation_map = #across_bands} : !share, !a_tile_bands
      vector.transfer_write %b_next, %b_to[%c0, %b_row, %b_column] {permutation_map = #across_bands} : !share, !b_tile_bands
      gpu.barrier
      scf.yield %step#0, %step#1, %step#2, %step#3,
                %step#4, %step#5, %step#6, %step#7,
                %step#8, %step#9, %step#10, %step#11,
                %step#12, %step#13, %step#14, %step#15
          : !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C, !C
    }

    %top = affine.apply affine_map<(b) -> (b * 128)>(%by)
    %left = affine.apply affine_map<(b) -> (b * 128)>(%bx)
    %part = memref.subview %c[%top, %left] [128, 128] [1, 1] : !output to !part
    gpu.subgroup_mma_store_matrix %sums#0, %part[%i0, %j0] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#1, %part[%i0, %j1] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#2, %part[%i0, %j2] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#3, %part[%i0, %j3] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#4, %part[%i1, %j0] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#5, %part[%i1, %j1] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#6, %part[%i1, %j2] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#7, %part[%i1, %j3] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#8, %part[%i2, %j0] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#9, %part[%i2, %j1] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#10, %part[%i2, %j2] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#11, %part[%i2, %j3] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#12, %part[%i3, %j0] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#13, %part[%i3, %j1] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#14, %part[%i3, %j2] {leadDimension = 4096 : index} : !C, !part
    gpu.subgroup_mma_store_matrix %sums#15, %part[%i3, %j3] {leadDimension = 4096 : index} : !C, !part
    gpu.return
  }
}
