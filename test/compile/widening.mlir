// What the optimisations make of each kind of access. The random kernels check the values.
// REQUIRES: spirv-tools, host-opt
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{options} =
// DEFINE: %{check} = spirvane compile %t/%{name}.mlir -o %t/out.spv %{options} \
// DEFINE:   && spirv-val --target-env vulkan1.3 %t/out.spv && spirv-dis %t/out.spv \
// DEFINE:   | FileCheck %t/%{name}.mlir --implicit-check-not=OpAtomic --implicit-check-not='OpStore %{{[0-9]+}} '

// REDEFINE: %{name} = bytes
// RUN: %{check}
// RUN: spirvane compile %t/bytes.mlir -O0 | spirv-dis | FileCheck %t/bytes.mlir --check-prefix=PLAIN
// RUN: mlir-opt %t/bytes.mlir --pass-pipeline='builtin.module(spirvane-isolate-kernels,gpu.module(spirvane-lower-memref))' \
// RUN:   | FileCheck %t/bytes.mlir --check-prefix=PASS
// RUN: mlir-opt %t/bytes.mlir --pass-pipeline='builtin.module(spirvane-vulkan-pipeline{opt-level=0})' | grep -c AtomicOr
// RUN: not mlir-opt %t/bytes.mlir --pass-pipeline='builtin.module(spirvane-vulkan-pipeline{opt-level=4})' 2>&1 | grep 'from 0 to 3'
// REDEFINE: %{name} = scalar-loop
// RUN: %{check}
// REDEFINE: %{name} = long-loop
// RUN: %{check}
// REDEFINE: %{name} = promises
// RUN: %{check}
// REDEFINE: %{name} = shared
// RUN: %{check}
// REDEFINE: %{name} = signs
// RUN: %{check} --implicit-check-not=OpSelect --implicit-check-not=OpSRem --implicit-check-not=OpSDiv
// REDEFINE: %{name} = read-after-write
// RUN: %{check} --implicit-check-not=NonWritable
// REDEFINE: %{name} = helper
// RUN: %{check}
// REDEFINE: %{name} = signed-rows
// RUN: %{check}
// REDEFINE: %{name} = activation
// RUN: %{check}
// REDEFINE: %{options} = --target vulkan1.3+dot-product+addresses
// REDEFINE: %{name} = dot
// RUN: %{check}
// REDEFINE: %{name} = address
// RUN: %{check}
// RUN: sed 's/f32/f16/g' %t/address.mlir | spirvane compile - --target vulkan1.3+addresses+float16 | spirv-val --target-env vulkan1.3 -

//--- bytes.mlir
// Each has a block of its own, or NVIDIA's driver takes the qualifier for other variables too.
// CHECK-DAG: OpMemberDecorate %[[IN:_struct_[0-9]+]] 0 NonWritable
// CHECK-DAG: OpMemberDecorate %[[OUT:_struct_[0-9]+]] 0 NonReadable
// CHECK-DAG: %main_arg_0_by_16 = OpVariable %_ptr_StorageBuffer_[[IN]]
// CHECK-DAG: %main_arg_1_by_16 = OpVariable %_ptr_StorageBuffer_[[OUT]]
// CHECK: OpLoad %v4uint
// CHECK-NOT: OpLoad
// CHECK: OpStore %{{[0-9]+}} %
// PLAIN-NOT: v4uint
// PLAIN-COUNT-16: OpAtomicOr
// PASS: spirv.Load "StorageBuffer" {{.*}} : vector<4xi32>
// PASS: spirv.Store "StorageBuffer" {{.*}} : vector<4xi32>
gpu.module @kernels {
  gpu.func @main(%a: memref<?xi8>, %b: memref<?xi8>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %g = gpu.global_id x
    %i = affine.apply affine_map<(g) -> (g * 16)>(%g)
    %x = vector.load %a[%i] : memref<?xi8>, vector<16xi8>
    %y = arith.addi %x, %x : vector<16xi8>
    vector.store %y, %b[%i] : memref<?xi8>, vector<16xi8>
    gpu.return
  }
}

//--- scalar-loop.mlir
// The two may be one buffer, so a test keeps the loop's order where they overlap. No word is shared either way.
// CHECK-NOT: OpLoopMerge
// CHECK: OpBranchConditional
// CHECK: OpLoad %v4float
// CHECK: OpStore %{{[0-9]+}} %
// CHECK-NEXT: OpBranch
// CHECK: OpStore %{{[0-9]+}} %
// CHECK: OpStore %{{[0-9]+}} %
// CHECK: OpStore %{{[0-9]+}} %
// CHECK: OpStore %{{[0-9]+}} %
!floats = memref<4xf32, strided<[1], offset: ?>>
!bytes = memref<4xi8, strided<[1], offset: ?>>
gpu.module @kernels {
  gpu.func @main(%a: memref<64x256xf32>, %b: memref<64x256xi8>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %row = gpu.block_id x
    %j = affine.apply affine_map<(t) -> (t * 4)>(%t)
    %in = memref.subview %a[%row, %j] [1, 4] [1, 1] : memref<64x256xf32> to !floats
    %out = memref.subview %b[%row, %j] [1, 4] [1, 1] : memref<64x256xi8> to !bytes
    affine.for %k = 0 to 4 {
      %x = affine.load %in[%k] : !floats
      %q = arith.fptosi %x : f32 to i8
      affine.store %q, %out[%k] : !bytes
    }
    gpu.return
  }
}

//--- long-loop.mlir
// CHECK: OpLoopMerge
// CHECK: OpLoad %v4float
// CHECK: OpLoopMerge
// CHECK: OpLoad %float
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  gpu.func @main(%a: memref<?xf32>, %b: memref<f32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %n = memref.dim %a, %c0 : memref<?xf32>
    %sum = affine.for %k = 0 to %n iter_args(%s = %zero) -> f32 {
      %x = affine.load %a[%k] : memref<?xf32>
      %next = arith.addf %s, %x : f32
      affine.yield %next : f32
    }
    memref.store %sum, %b[] : memref<f32>
    gpu.return
  }
}

//--- promises.mlir
// CHECK-NOT: OpBitwiseAnd
// CHECK: OpLoad %v4float
// CHECK: OpLoad %v2float
// CHECK: OpLoad %v2float
// CHECK: OpStore %{{[0-9]+}} %
!row = memref<4xf32, strided<[1], offset: ?>>
gpu.module @kernels {
  gpu.func @main(%a: !row, %b: memref<?x?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %g = gpu.global_id x
    %aligned = memref.assume_alignment %a, 64 : !row
    %x = vector.load %aligned[%c0] : !row, vector<4xf32>
    %y = vector.load %b[%g, %c0] {alignment = 8} : memref<?x?xf32>, vector<4xf32>
    %z = arith.addf %x, %y : vector<4xf32>
    vector.store %z, %aligned[%c0] : !row, vector<4xf32>
    gpu.return
  }
}

//--- shared.mlir
// No buffer has been written before the barrier, so it orders only workgroup memory.
// CHECK: OpVariable %_ptr_Workgroup__arr_v4float_uint_64 Workgroup
// CHECK: OpLoad %v4float
// CHECK: OpStore %{{[0-9]+}} %
// CHECK: OpControlBarrier %uint_2 %uint_2 %uint_264
// CHECK: OpAccessChain %_ptr_Workgroup_float %workgroup_memory %{{[0-9]+}} %{{[0-9]+}}
// CHECK: OpStore %{{[0-9]+}} %
!tile = memref<256xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @main(%a: memref<256xf32>, %b: memref<64xf32>) workgroup(%tile: !tile) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %i = affine.apply affine_map<(t) -> (t * 4)>(%t)
    %pad = arith.constant 0.0 : f32
    %x = vector.transfer_read %a[%i], %pad : memref<256xf32>, vector<4xf32>
    vector.transfer_write %x, %tile[%i] : vector<4xf32>, !tile
    gpu.barrier
    %y = memref.load %tile[%t] : !tile
    memref.store %y, %b[%t] : memref<64xf32>
    gpu.return
  }
}

//--- signs.mlir
// CHECK: OpUMod
// CHECK: OpUDiv
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  gpu.func @main(%m: memref<?x12xindex>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %b = gpu.block_id x
    %j = affine.apply affine_map<(t, b) -> ((b * 1024 + t) mod 12)>(%t, %b)
    %i = affine.apply affine_map<(t, b) -> ((b * 1024 + t) floordiv 12)>(%t, %b)
    memref.store %t, %m[%i, %j] : memref<?x12xindex>
    gpu.return
  }
}

//--- read-after-write.mlir
// If the two are one buffer, the load must see the store.
// CHECK-DAG: OpDecorate %main_arg_0 Aliased
// CHECK-DAG: OpDecorate %main_arg_1 Aliased
// CHECK: OpStore %{{[0-9]+}} %
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  gpu.func @main(%a: memref<?xindex>, %b: memref<?xindex>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %g = gpu.global_id x
    memref.store %g, %b[%g] : memref<?xindex>
    %x = memref.load %a[%g] : memref<?xindex>
    %i = affine.apply affine_map<(g) -> (g + 100)>(%g)
    memref.store %x, %b[%i] : memref<?xindex>
    gpu.return
  }
}

//--- helper.mlir
// CHECK: OpLoad %v4float
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  func.func @double(%m: memref<?xf32>, %i: index) {
    %x = vector.load %m[%i] : memref<?xf32>, vector<4xf32>
    %y = arith.addf %x, %x : vector<4xf32>
    vector.store %y, %m[%i] : memref<?xf32>, vector<4xf32>
    return
  }
  gpu.func @main(%m: memref<?xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %g = gpu.global_id x
    %i = affine.apply affine_map<(g) -> (g * 4)>(%g)
    func.call @double(%m, %i) : (memref<?xf32>, index) -> ()
    gpu.return
  }
}

//--- dot.mlir
// CHECK-NOT: OpIMul %uint %{{[0-9]+}} %{{[0-9]+}}
// CHECK-COUNT-2: OpSUDot %uint %{{[0-9]+}} %{{[0-9]+}} PackedVectorFormat4x8Bit
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  gpu.func @main(%a: memref<64x8xi8>, %b: memref<8xi8>, %c: memref<64xi32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %t = gpu.thread_id x
    %zero = arith.constant 0 : i32
    %sum = affine.for %k = 0 to 8 iter_args(%s = %zero) -> i32 {
      %x = memref.load %a[%t, %k] : memref<64x8xi8>
      %y = memref.load %b[%k] : memref<8xi8>
      %unsigned = arith.extui %x : i8 to i32
      %signed = arith.extsi %y : i8 to i32
      %product = arith.muli %unsigned, %signed : i32
      %next = arith.addi %s, %product : i32
      affine.yield %next : i32
    }
    memref.store %sum, %c[%t] : memref<64xi32>
    gpu.return
  }
}

//--- address.mlir
// An address is aligned only as its elements are, unless the source promises more.
// CHECK: OpLoad %v4float %{{[0-9]+}} Aligned 16
// CHECK-COUNT-4: OpStore %{{[0-9]+}} %{{[0-9]+}} Aligned 4
!far = memref<4xf32, #spirv.storage_class<PhysicalStorageBuffer>>
gpu.module @kernels {
  gpu.func @main(%a: !far, %b: !far) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %aligned = memref.assume_alignment %a, 16 : !far
    %x = vector.load %aligned[%c0] : !far, vector<4xf32>
    vector.store %x, %b[%c0] : !far, vector<4xf32>
    gpu.return
  }
}

//--- signed-rows.mlir
// CHECK: OpLoad %v4uint
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  gpu.func @main(%a: memref<?x1024xf16>, %o: memref<?x1024xf16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c1024 = arith.constant 1024 : index
    %g = gpu.global_id x
    %j = arith.muli %g, %c8 : index
    scf.for %k = %c0 to %c8 step %c1 {
      %i = arith.addi %j, %k : index
      %r0 = arith.divsi %i, %c1024 : index
      %r1 = arith.remsi %i, %c1024 : index
      %x = memref.load %a[%r0, %r1] : memref<?x1024xf16>
      memref.store %x, %o[%r0, %r1] : memref<?x1024xf16>
    }
    gpu.return
  }
}

//--- activation.mlir
// CHECK: OpLoad %v4uint
// CHECK: OpStore %{{[0-9]+}} %
gpu.module @kernels {
  func.func @act(%x: f32) -> f32 {
    %y = math.tanh %x : f32
    return %y : f32
  }
  gpu.func @main(%a: memref<?xf16>, %o: memref<?xf16>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %g = gpu.global_id x
    %j = arith.muli %g, %c8 : index
    scf.for %k = %c0 to %c8 step %c1 {
      %i = arith.addi %j, %k : index
      %x = memref.load %a[%i] : memref<?xf16>
      %w = arith.extf %x : f16 to f32
      %y = func.call @act(%w) : (f32) -> f32
      %z = arith.truncf %y : f32 to f16
      memref.store %z, %o[%i] : memref<?xf16>
    }
    gpu.return
  }
}
