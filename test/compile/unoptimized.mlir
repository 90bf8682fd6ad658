// What the optimisations must leave as it is.
// REQUIRES: spirv-tools, host-opt
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{check} = spirvane compile %t/%{name}.mlir -o %t/out.spv --target vulkan1.3+cooperative-matrix+float16+storage16+memory-model+int64 \
// DEFINE:   && spirv-val --target-env vulkan1.3 %t/out.spv && spirv-dis %t/out.spv | FileCheck %t/%{name}.mlir

// REDEFINE: %{name} = matrices
// RUN: %{check}
// REDEFINE: %{name} = dead-matrix
// RUN: %{check}
// REDEFINE: %{name} = barrier-in-helper
// RUN: %{check}
// REDEFINE: %{name} = variable-in-loop
// RUN: %{check}
// REDEFINE: %{name} = long-shift
// RUN: %{check}
// REDEFINE: %{name} = own-selection
// RUN: %{check}
// REDEFINE: %{name} = bounded-allocation
// RUN: %{check}

//--- matrices.mlir
// Invocations may take different arms of a test for overlap.
// CHECK: OpSelectionMerge [[MERGE:%[0-9]+]]
// CHECK-NOT: OpCooperativeMatrix
// CHECK: [[MERGE]] = OpLabel
// CHECK: OpCooperativeMatrixMulAddKHR
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf16>, %b: memref<?xf32>, %n: index) workgroup(%s: memref<16x16xf16, 3>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %t = gpu.thread_id x
    %i = arith.muli %t, %c4 : index
    %j = arith.muli %t, %c8 : index
    %h = arith.constant 1.0 : f16
    %ones = gpu.subgroup_mma_constant_matrix %h : !gpu.mma_matrix<16x16xf16, "COp">
    scf.for %k = %c0 to %c4 step %c1 {
      %ik = arith.addi %i, %k : index
      %jk = arith.addi %j, %k : index
      %x0 = memref.load %a[%ik] : memref<?xf16>
      %x = arith.extf %x0 : f16 to f32
      memref.store %x, %b[%jk] : memref<?xf32>
    }
    %A = gpu.subgroup_mma_load_matrix %s[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16, 3> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %B = gpu.subgroup_mma_load_matrix %s[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16, 3> -> !gpu.mma_matrix<16x16xf16, "BOp">
    %C = gpu.subgroup_mma_compute %A, %B, %ones : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %C, %s[%c0, %c0] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16, 3>
    gpu.return
  }
}

//--- dead-matrix.mlir
// The reflection is the same at every level.
// CHECK: OpCapability CooperativeMatrixKHR
gpu.module @kernels {
  gpu.func @main(%o: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c80 = arith.constant 80 : index
    %t = gpu.thread_id x
    %p = arith.cmpi ugt, %t, %c80 : index
    %x = memref.load %o[%t] : memref<?xf32>
    scf.if %p {
      %ones = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
      %e = gpu.subgroup_mma_extract_thread_local %ones[%c0] : !gpu.mma_matrix<16x16xf32, "COp"> -> f32
      memref.store %e, %o[%t] : memref<?xf32>
    }
    gpu.return
  }
}

//--- barrier-in-helper.mlir
// CHECK: OpDecorate %main_arg_0 Aliased
// CHECK: OpDecorate %main_arg_1 Aliased
gpu.module @kernels {
  func.func @sync() {
    gpu.barrier
    return
  }
  gpu.func @main(%a: memref<?xi32>, %b: memref<?xi32>, %o: memref<?xi32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c1 = arith.constant 1 : index
    %t = gpu.thread_id x
    %t1 = arith.addi %t, %c1 : index
    %old = memref.load %a[%t1] : memref<?xi32>
    func.call @sync() : () -> ()
    memref.store %old, %b[%t] : memref<?xi32>
    func.call @sync() : () -> ()
    %x = memref.load %a[%t1] : memref<?xi32>
    func.call @sync() : () -> ()
    memref.store %x, %b[%t] : memref<?xi32>
    gpu.return
  }
}

//--- variable-in-loop.mlir
// CHECK-COUNT-4: OpVariable %_ptr_Function
gpu.module @kernels {
  gpu.func @main(%a: memref<?xi32>, %o: memref<?xi32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %z = spirv.Constant 0 : i32
    scf.for %k = %c0 to %c4 step %c1 {
      %v = spirv.Variable init(%z) : !spirv.ptr<i32, Function>
      %x = memref.load %a[%k] : memref<?xi32>
      %old = spirv.Load "Function" %v : i32
      %n = arith.addi %old, %x : i32
      spirv.Store "Function" %v, %n : i32
      memref.store %n, %o[%k] : memref<?xi32>
    }
    gpu.return
  }
}

//--- long-shift.mlir
// CHECK: OpShiftLeftLogical %ulong
gpu.module @kernels {
  gpu.func @main(%o: memref<?xi64>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %x = memref.load %o[%c0] : memref<?xi64>
    %e = arith.constant 8 : i32
    %f = arith.constant 5 : i32
    %n = arith.muli %e, %f : i32
    %y = spirv.ShiftLeftLogical %x, %n : i64, i32
    memref.store %y, %o[%c1] : memref<?xi64>
    gpu.return
  }
}

//--- own-selection.mlir
// CHECK: OpSelectionMerge
// CHECK-NOT: OpAtomic
// CHECK: OpStore
gpu.module @kernels {
  gpu.func @main(%o: memref<?xi8>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %i = arith.muli %t, %c4 : index
    %v = arith.constant dense<[1,2,3,4]> : vector<4xi8>
    %p = arith.cmpi ult, %t, %c2 : index
    spirv.mlir.selection {
      spirv.BranchConditional %p, ^a, ^m
    ^a:
      vector.store %v, %o[%i] : memref<?xi8>, vector<4xi8>
      spirv.Branch ^m
    ^m:
      spirv.mlir.merge
    }
    gpu.return
  }
}

//--- bounded-allocation.mlir
// CHECK: OpTypeArray %uint %uint_8
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf32>) kernel
      attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %b = gpu.block_id x
    %n = memref.dim %a, %c0 : memref<?xf32>
    %i = arith.muli %b, %c8 : index
    %left = arith.subi %n, %i : index
    %l = arith.minsi %left, %c8 : index
    %bytes = arith.muli %l, %c4 : index
    %raw = memref.alloca(%bytes) : memref<?xi8>
    %v = memref.view %raw[%c0][%l] : memref<?xi8> to memref<?xf32>
    %x = memref.load %a[%i] : memref<?xf32>
    memref.store %x, %v[%c0] : memref<?xf32>
    gpu.return
  }
}
