// A launch's sizes may be integers of any type, and are checked when it runs.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: numpy-python -c 'import numpy as np; [np.save(str(n), np.int32(n)) for n in (-1, 2, 3)]'
// RUN: spirvane run %s --input 2.npy 2.npy | FileCheck %s
// CHECK-COUNT-4: -1
// RUN: not spirvane run %s --input 2.npy 3.npy 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: a launch must have the workgroups of [2, 1, 1] that its kernel declares
// RUN: not spirvane run %s --entry indexed --input ./-1.npy 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: the launch has -1 workgroups along x, and a count cannot be negative

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @print() kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
      %odd = arith.constant -1 : i48
      gpu.printf "%lld\n", %odd : i48
      gpu.return
    }
  }

  func.func @main(%groups: i32, %threads: i32) {
    %one = arith.constant 1 : i32
    gpu.launch_func @kernels::@print blocks in (%groups, %one, %one) threads in (%threads, %one, %one) : i32
    return
  }

  func.func @indexed(%groups: index) {
    %one = arith.constant 1 : index
    gpu.launch_func @kernels::@print blocks in (%groups, %one, %one) threads in (%one, %one, %one)
    return
  }
}
