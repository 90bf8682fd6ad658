// A kernel's first fault is reported at its op, and nothing is written.
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{entry} =
// DEFINE: %{fails} = not spirvane run %s --check -o %t/out.npz --entry %{entry} 2>&1 | FileCheck %s --check-prefix=%{entry}
// REDEFINE: %{entry} = store
// RUN: %{fails}
// REDEFINE: %{entry} = helper
// RUN: %{fails}
// REDEFINE: %{entry} = subview
// RUN: %{fails}
// REDEFINE: %{entry} = shared
// RUN: %{fails}
// REDEFINE: %{entry} = assertion
// RUN: %{fails}
// REDEFINE: %{entry} = host
// RUN: %{fails}
// REDEFINE: %{entry} = divide
// RUN: %{fails}
// An assertion is checked without --check too.
// RUN: not spirvane run %s -o %t/out.npz --entry assertion 2>&1 | FileCheck %s --check-prefix=assertion
// RUN: ls %t | count 0
// RUN: spirvane run %s --check --entry guarded | FileCheck %s --check-prefix=guarded
// Without --check, a stray access to a buffer does the process no harm.
// RUN: env SPIRVANE_VALIDATE=0 spirvane run %s --entry store

!m = memref<2x4xf32>
!row = memref<4xf32, strided<[1], offset: ?>>
module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @store(%m: !m, %i: index, %x: f32) kernel {
    %t = gpu.thread_id x
    // store: check.mlir:[[@LINE+1]]:5: error: index 100000000 is outside dimension 0, of size 2
    memref.store %x, %m[%i, %t] : !m
    gpu.return
  }
  func.func @read(%m: !m, %i: index) -> vector<4xf32> {
    // helper: :[[@LINE+1]]:10: error: index 4 is outside dimension 1, of size 4
    %v = vector.load %m[%i, %i] : !m, vector<4xf32>
    return %v : vector<4xf32>
  }
  gpu.func @helper(%m: !m, %i: index, %x: f32) kernel {
    %v = func.call @read(%m, %i) : (!m, index) -> vector<4xf32>
    gpu.return
  }
  gpu.func @subview(%m: !m, %i: index, %x: f32) kernel {
    %row = memref.subview %m[%i, 0] [1, 4] [1, 1] : !m to !row
    // subview: :[[@LINE+1]]:5: error: the access reaches element 9 of a buffer that has 8
    affine.store %x, %row[1] : !row
    gpu.return
  }
  gpu.func @shared(%m: !m, %i: index, %x: f32) workgroup(%s: memref<4xf32, 3>) kernel {
    // shared: :[[@LINE+1]]:12: error: index -7 is outside dimension 0, of size 4
    %old = memref.atomic_rmw addf %x, %s[%i] : (f32, memref<4xf32, 3>) -> f32
    gpu.return
  }
  gpu.func @assertion(%m: !m, %i: index, %x: f32) kernel {
    %t = gpu.thread_id x
    %holds = arith.cmpi ne, %t, %i : index
    // assertion: :[[@LINE+1]]:5: error: assertion failed: 100%d wrong
    cf.assert %holds, "100%d wrong"
    gpu.return
  }
  gpu.func @guarded(%m: !m, %i: index, %x: f32) kernel {
    %v = vector.broadcast %x : f32 to vector<8xf32>
    vector.transfer_write %v, %m[%i, %i] : vector<8xf32>, !m
    gpu.return
  }
}

func.func @store() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant 100000000 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@store blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  return
}

func.func @helper() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant 1 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@helper blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  return
}

func.func @subview() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant 2 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@subview blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  return
}

func.func @shared() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant -7 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@shared blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  return
}

func.func @assertion() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant 0 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@assertion blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  return
}

func.func @guarded() {
  %m = memref.alloc() : !m
  %one = arith.constant 1 : index
  %i = arith.constant 1 : index
  %x = arith.constant 2.0 : f32
  gpu.launch_func @kernels::@guarded blocks in (%one, %one, %one) threads in (%one, %one, %one) args(%m : !m, %i : index, %x : f32)
  %last = affine.load %m[1, 3] : !m
  // guarded: 2
  vector.print %last : f32
  return
}

func.func @host() {
  %m = memref.alloc() : !m
  // host: :[[@LINE+1]]:8: error: index 2 is outside dimension 0, of size 2
  %x = affine.load %m[2, 0] : !m
  return
}

func.func @divide() {
  %zero = arith.constant 0 : i32
  // divide: :[[@LINE+1]]:8: error: division by zero
  %x = arith.divsi %zero, %zero : i32
  return
}
}
