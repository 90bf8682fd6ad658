// Every way of naming a pass reaches ours, and stock alone does not.
// DEFINE: %{all} = -map-memref-spirv-storage-class -convert-memref-to-spirv -decorate-spirv-composite-type-layout
// RUN: mlir-opt %s --mlir-timing %{all} 2>&1 | FileCheck %s
// RUN: stock-mlir-opt %s --mlir-timing %{all} --load-pass-plugin=%plugin 2>&1 | FileCheck %s
// RUN: mlir-opt %s --mlir-timing --load-pass-plugin=%plugin %{all} 2>&1 | FileCheck %s
// RUN: mlir-opt %s --mlir-timing 2>&1 \
// RUN:   --pass-pipeline='builtin.module(func.func(map-memref-spirv-storage-class,convert-memref-to-spirv),decorate-spirv-composite-type-layout)' \
// RUN:   | FileCheck %s
// RUN: stock-mlir-opt %s --mlir-timing %{all} 2>&1 | FileCheck %s --check-prefix=STOCK --implicit-check-not=Spirvane
// CHECK-DAG: SpirvaneMapStorageClass
// CHECK-DAG: SpirvaneMemRefToSPIRV
// CHECK-DAG: SpirvaneCompositeLayout
// CHECK-DAG: spirv.Variable
// STOCK: ConvertMemRefToSPIRVPass

// RUN: mlir-opt %s %{all} --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=DEFAULTS
// DEFAULTS: map-memref-spirv-storage-class{client-api=vulkan}
// DEFAULTS: convert-memref-to-spirv{bool-num-bits=8 explain=false use-64bit-index=false}

// RUN: not mlir-opt %s --pass-pipeline='builtin.module(func.func(decorate-spirv-composite-type-layout))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ANCHOR
// ANCHOR: restricted to 'builtin.module'

func.func @f() {
  %0 = memref.alloca() : memref<f32, 6>
  return
}
