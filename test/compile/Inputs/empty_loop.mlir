// A loop that never runs gives its initial values. Also a switch, an inline region and a subgroup built-in.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%out: memref<4xvector<2xi32>>, %lanes: memref<4xindex>) kernel
        attributes {known_block_size = array<i32: 4, 1, 1>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %start = scf.index_switch %i -> vector<2xi32>
      case 0 {
        %v = arith.constant dense<[7, 9]> : vector<2xi32>
        scf.yield %v : vector<2xi32>
      }
      case 2 {
        %v = scf.execute_region -> vector<2xi32> {
          %w = arith.constant dense<5> : vector<2xi32>
          scf.yield %w : vector<2xi32>
        }
        scf.yield %v : vector<2xi32>
      }
      default {
        %v = arith.constant dense<[1, 3]> : vector<2xi32>
        scf.yield %v : vector<2xi32>
      }
      %end = scf.for %k = %c0 to %i step %c1 iter_args(%v = %start) -> vector<2xi32> {
        %twice = arith.addi %v, %v : vector<2xi32>
        scf.yield %twice : vector<2xi32>
      }
      memref.store %end, %out[%i] : memref<4xvector<2xi32>>
      %lane = gpu.lane_id
      memref.store %lane, %lanes[%i] : memref<4xindex>
      gpu.return
    }
  }
}
