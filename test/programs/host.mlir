// Launches among host code: what is printed comes in order, and values cross both ways.
// RUN: spirvane run %s | FileCheck %s
// RUN: spirvane run %s --benchmark --device LLVMpipe 2>&1 >/dev/null | FileCheck %s --check-prefix=TIME
// RUN: spirvane run %root/examples/softmax.mlir | FileCheck %s --check-prefix=README
// RUN: spirvane devices | FileCheck %s --check-prefix=DEVICES
// RUN: spirvane devices --profile 0 > %t.json && spirvane compile %root/examples/saxpy.mlir --target %t.json -o %t.spv
// RUN: not spirvane run %s --device 7 2>&1 | FileCheck %s --check-prefix=WHICH
// RUN: not spirvane run %s --entry other 2>&1 | FileCheck %s --check-prefix=ENTRY
// RUN: not spirvane run %s -o %s 2>&1 | grep 'would overwrite the source'

// README{LITERAL}: [[0.1807
// README-NEXT: [0.1470
// DEVICES: 0: llvmpipe{{.*}}; CPU, Vulkan 1.{{[1-4]}}, {{[0-9.]+}} GiB
// WHICH: there is no device '7'; 0 is llvmpipe
// ENTRY: there is no func.func @other; choose one of main with --entry

memref.global "private" constant @weights : memref<4xi32> = dense<[1, 10, 100, 1000]>

func.func @main() -> (memref<4xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %limit = arith.constant 3 : i32
  %one = arith.constant 1 : i32
  // The view starts where no binding can.
  %bytes = gpu.alloc() : memref<24xi8>
  %sums = memref.view %bytes[%c4][] : memref<24xi8> to memref<4xi32>
  %token = gpu.wait async
  %filled = gpu.memset async [%token] %sums, %one : memref<4xi32>, i32
  gpu.wait [%filled]
  // CHECK: round from 1
  // CHECK-NEXT: 1000 -5000000000 0.50 100%
  // CHECK-NEXT: round from 2
  // CHECK-NEXT: 1000
  %last = scf.while : () -> i32 {
    %first = memref.load %sums[%c0] : memref<4xi32>
    %more = arith.cmpi slt, %first, %limit : i32
    scf.condition(%more) %first : i32
  } do {
  ^bb0(%first: i32):
    vector.print str "round from "
    vector.print %first : i32
    // TIME: launches
    // TIME-NEXT: 2 {{ *[0-9.]+ +[0-9.]+}} main_kernel::main_kernel, at line [[@LINE+2]]
    // TIME-NEXT: in all
    gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%i, %j, %k) in (%bx = %c4, %by = %c1, %bz = %c1) {
      %weights = memref.get_global @weights : memref<4xi32>
      %weight = memref.load %weights[%i] : memref<4xi32>
      %old = memref.atomic_rmw addi %weight, %sums[%i] : (i32, memref<4xi32>) -> i32
      %c3 = arith.constant 3 : index
      %is_last = arith.cmpi eq, %i, %c3 : index
      scf.if %is_last {
        %long = arith.constant -5000000000 : i64
        %half = arith.constant 0.5 : f16
        gpu.printf "%d %lld %.2f 100%%\n", %weight, %long, %half : i32, i64, f16
      }
      gpu.terminator
    }
    scf.yield
  }
  %result = memref.alloc() : memref<4xi32>
  gpu.memcpy %result, %sums : memref<4xi32>, memref<4xi32>
  // CHECK-NEXT: [ 3 21 201 2001]
  // CHECK-NEXT: 3
  return %result, %last : memref<4xi32>, i32
}
