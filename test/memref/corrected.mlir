// Where upstream's result is wrong, and where it has none. The values are checked in ../run.
// RUN: mlir-opt --split-input-file -convert-memref-to-spirv %s | FileCheck %s --implicit-check-not=memref.

#image = #spirv.storage_class<Image>
#physical = #spirv.storage_class<PhysicalStorageBuffer>
#sb = #spirv.storage_class<StorageBuffer>
!rotated = memref<2x3x4xf32, affine_map<(a, b, c) -> (b, c, a)>, #image>
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.5, [Shader, PhysicalStorageBufferAddresses], []>, #spirv.resource_limits<>>} {
  // CHECK: spirv.GlobalVariable @__workgroup_mem__2
  // CHECK: spirv.GlobalVariable @__workgroup_mem__1
  func.func private @__workgroup_mem__0()
  func.func @names_are_unused() {
    %0 = memref.alloc() : memref<4xf32, #spirv.storage_class<Workgroup>>
    %1 = memref.alloc() : memref<4xf32, #spirv.storage_class<Workgroup>>
    return
  }

  // The layout's last result is x.
  // CHECK-LABEL: @rotation
  // CHECK-DAG: %[[A:.*]] = builtin.unrealized_conversion_cast %arg1
  // CHECK-DAG: %[[B:.*]] = builtin.unrealized_conversion_cast %arg2
  // CHECK-DAG: %[[C:.*]] = builtin.unrealized_conversion_cast %arg3
  // CHECK: spirv.CompositeConstruct %[[A]], %[[C]], %[[B]]
  func.func @rotation(%m: !rotated, %a: index, %b: index, %c: index) -> f32 {
    %0 = memref.load %m[%a, %b, %c] : !rotated
    return %0 : f32
  }

  // CHECK-LABEL: @alignment_is_a_power_of_two
  // CHECK: ["Aligned", 4] : vector<3xf32>
  // CHECK: ["Aligned", 4] : vector<2xf32>
  // CHECK: spirv.CopyMemory "StorageBuffer" %{{.*}}, "PhysicalStorageBuffer" %{{.*}} ["Aligned", 4]
  func.func @alignment_is_a_power_of_two(%i: index, %a: memref<4xvector<3xf32>, #physical>,
      %b: memref<4xcomplex<f32>, #physical>, %c: memref<4xcomplex<f32>, #sb>) {
    %0 = memref.load %a[%i] : memref<4xvector<3xf32>, #physical>
    %1 = memref.load %b[%i] : memref<4xcomplex<f32>, #physical>
    memref.copy %b, %c : memref<4xcomplex<f32>, #physical> to memref<4xcomplex<f32>, #sb>
    return
  }

  // CHECK-LABEL: @overlapping_rows
  // CHECK: !spirv.array<7 x f32, stride=4>
  func.func @overlapping_rows(%i: index, %m: memref<4x4xf32, strided<[1, 1]>, #sb>) {
    %0 = memref.load %m[%i, %i] : memref<4x4xf32, strided<[1, 1]>, #sb>
    return
  }

  // CHECK-LABEL: @use_listed_before_its_definition
  // CHECK-NOT: to index
  // CHECK: spirv.Store "StorageBuffer" %{{.*}}, %[[LOADED:.*]] : i32
  // CHECK: %[[LOADED]] = spirv.Load
  // CHECK-NEXT: cf.br
  func.func @use_listed_before_its_definition(%m: memref<index, #sb>) {
    cf.br ^define
  ^use:
    memref.store %0, %m[] : memref<index, #sb>
    return
  ^define:
    %0 = memref.load %m[] : memref<index, #sb>
    cf.br ^use
  }
}

// -----

#global = #spirv.storage_class<CrossWorkgroup>
!whole = memref<?xf32, #global>
!moved = memref<?xf32, strided<[1], offset: ?>, #global>
!fixed = memref<?xf32, strided<[1], offset: 5>, #global>
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, Vector16], []>, #spirv.resource_limits<>>} {
  // CHECK-LABEL: @offsets_count_from_the_start
  // CHECK: %[[START:.*]] = builtin.unrealized_conversion_cast %arg0
  // CHECK: spirv.InBoundsPtrAccessChain %[[START]]
  // CHECK: spirv.ConvertPtrToU %[[START]]
  // CHECK-NOT: InBounds
  // CHECK: %[[POSITION:.*]] = spirv.IAdd %{{.*}}, %cst5_i32
  // CHECK: spirv.PtrAccessChain %[[START]][%[[POSITION]]]
  func.func @offsets_count_from_the_start(%m: !whole, %i: index) {
    %moved = memref.reinterpret_cast %m to offset: [%i], sizes: [%i], strides: [1] : !whole to !moved
    %address = memref.extract_aligned_pointer_as_index %moved : !moved -> index
    %fixed = memref.reinterpret_cast %moved to offset: [5], sizes: [%i], strides: [1] : !moved to !fixed
    %0 = memref.load %fixed[%i] : !fixed
    return
  }

  // MLIR's parser refuses this pointer type, so it cannot be made from text.
  // CHECK-LABEL: @wide_vectors
  // CHECK: !spirv.ptr<!spirv.array<3 x vector<16xf32>>, CrossWorkgroup>, i32 -> !spirv.ptr<vector<16xf32>, CrossWorkgroup>
  func.func @wide_vectors(%m: memref<3xvector<16xf32>, #global>, %i: index) {
    %0 = memref.load %m[%i] : memref<3xvector<16xf32>, #global>
    return
  }
}
