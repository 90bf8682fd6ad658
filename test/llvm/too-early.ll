; What a module needs is found once it is whole, but a refusal still names its instruction.
; REQUIRES: host-opt
; RUN: not llc -mtriple=spirv1.0-unknown-vulkan-compute %s -o - 2>&1 | FileCheck %s
; CHECK: error: in function @sum: it needs SPIR-V 1.3; give that version in the target triple
; CHECK-NEXT: %all = call i32 @llvm.spv.wave.reduce.sum.i32(i32 %twice)

define i32 @sum(i32 %x) {
  %twice = add i32 %x, %x
  %all = call i32 @llvm.spv.wave.reduce.sum.i32(i32 %twice)
  ret i32 %all
}

declare i32 @llvm.spv.wave.reduce.sum.i32(i32)
