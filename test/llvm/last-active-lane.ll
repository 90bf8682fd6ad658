; lli cannot compile this intrinsic, so LLVM folds its translation instead.
; RUN: llvm-spirv %s -o - | llvm-spirv -r | opt -O1 -S | FileCheck %s

; CHECK: ret i16 30
define spir_func i16 @some() {
  %last = call i16 @llvm.experimental.vector.extract.last.active(<4 x i16> <i16 10, i16 20, i16 30, i16 40>, <4 x i1> <i1 1, i1 0, i1 1, i1 0>, i16 7)
  ret i16 %last
}

; CHECK: ret i16 7
define spir_func i16 @none() {
  %last = call i16 @llvm.experimental.vector.extract.last.active(<2 x i16> <i16 10, i16 20>, <2 x i1> zeroinitializer, i16 7)
  ret i16 %last
}
