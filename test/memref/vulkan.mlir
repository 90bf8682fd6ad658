// What upstream emits and no Vulkan device accepts is put right.
// RUN: mlir-opt --split-input-file -convert-memref-to-spirv %s | FileCheck %s

#function = #spirv.storage_class<Function>
!local = memref<4xf32, #function>
module attributes {spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.5, [Shader, PhysicalStorageBufferAddresses], []>, api=Vulkan, #spirv.resource_limits<>>} {
  // CHECK-LABEL: @atomics
  // CHECK: spirv.AtomicIAdd <Device> <AcquireRelease|UniformMemory>
  // CHECK: spirv.AtomicAnd <Workgroup> <AcquireRelease|WorkgroupMemory>
  // CHECK: spirv.AtomicOr <Workgroup> <AcquireRelease|WorkgroupMemory>
  func.func @atomics(%a: memref<i32, #spirv.storage_class<StorageBuffer>>, %x: i32,
                     %b: memref<i8, #spirv.storage_class<Workgroup>>, %y: i8) {
    %0 = memref.atomic_rmw addi %x, %a[] : (i32, memref<i32, #spirv.storage_class<StorageBuffer>>) -> i32
    memref.store %y, %b[] : memref<i8, #spirv.storage_class<Workgroup>>
    return
  }

  // CHECK-LABEL: @widened
  // CHECK: spirv.Load "PhysicalStorageBuffer" {{.*}}["Aligned", 4] : i32
  // CHECK: spirv.Load "PhysicalStorageBuffer" {{.*}}["Aligned", 16] : i32
  func.func @widened(%text: memref<32xi8, #spirv.storage_class<PhysicalStorageBuffer>>, %i: index) {
    %0 = memref.load %text[%i] {alignment = 1} : memref<32xi8, #spirv.storage_class<PhysicalStorageBuffer>>
    %1 = memref.load %text[%i] {alignment = 16} : memref<32xi8, #spirv.storage_class<PhysicalStorageBuffer>>
    return
  }

  // CHECK-LABEL: @passed_on_once
  // CHECK: spirv.Variable
  // CHECK-NOT: memref.alloca
  func.func @passed_on_once(%i: index, %x: f32) {
    cf.br ^allocate
  ^allocate:
    %m = memref.alloca() : !local
    cf.br ^use(%m : !local)
  ^use(%n: !local):
    memref.store %x, %n[%i] : !local
    return
  }

  // CHECK-LABEL: @nested
  // CHECK: spirv.Variable
  // CHECK-NEXT: scf.for
  // CHECK-NOT: spirv.Variable
  // CHECK: spirv.Store "Function"
  func.func @nested(%n: index, %c: i1, %x: f32) {
    scf.for %i = %n to %n step %n {
      scf.if %c {
        %m = memref.alloca() : !local
        memref.store %x, %m[%i] : !local
      }
    }
    return
  }

  // CHECK-LABEL: @later_block
  // CHECK-NEXT: spirv.Variable
  // CHECK-NEXT: cf.br
  func.func @later_block() {
    cf.br ^next
  ^next:
    %m = memref.alloca() : !local
    return
  }

  // Each iteration may be another invocation, which needs memory of its own.
  // CHECK-LABEL: @parallel
  // CHECK-NEXT: scf.forall
  // CHECK-NEXT: spirv.Variable
  // CHECK-NEXT: scf.if
  func.func @parallel(%c: i1) {
    scf.forall (%i) in (8) {
      scf.if %c {
        %m = memref.alloca() : !local
      }
    }
    return
  }
}

// -----

// CHECK-LABEL: @pinned
// CHECK: spirv.AtomicIAdd <Device> <AcquireRelease> %
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @pinned(%a: memref<i32, #spirv.storage_class<StorageBuffer>>, %x: i32) {
    %0 = memref.atomic_rmw addi %x, %a[] : (i32, memref<i32, #spirv.storage_class<StorageBuffer>>) -> i32
    return
  }
}
