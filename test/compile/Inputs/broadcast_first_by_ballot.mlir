// The first lane skips the broadcast, so the second is the first that is active. The target has only ballots.
gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, GroupNonUniformBallot], []>, #spirv.resource_limits<>>] {
  gpu.func @main(%m: memref<4xi64>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %lane = gpu.lane_id
    %takes_part = arith.cmpi ne, %lane, %c0 : index
    scf.if %takes_part {
      %x = memref.load %m[%lane] : memref<4xi64>
      %y = gpu.subgroup_broadcast %x, first_active_lane : i64
      memref.store %y, %m[%lane] : memref<4xi64>
    }
    gpu.return
  }
}
