; A conversion of narrow floats names the extension that it needs, and says whether permitting it helps.
; REQUIRES: host-opt
; RUN: not llvm-spirv %s -o %t.spv 2>&1 | FileCheck %s --check-prefix=BYTE
; RUN: not llvm-spirv %s -o %t.spv --spirv-ext=+SPV_EXT_float8 2>&1 | FileCheck %s --check-prefix=NIBBLE

target triple = "spir64"

; BYTE: in function @widen_byte: RequiresExtension
; BYTE: permit it with --spirv-ext=+SPV_EXT_float8
define spir_func half @widen_byte(i8 %x) {
  %wide = call spir_func half @_Z36__builtin_spirv_ConvertE5M2ToFP16EXTc(i8 %x)
  ret half %wide
}

; NIBBLE: in function @widen_nibble: RequiresExtension
; NIBBLE: Even with that, spirvane has no floats E2M1
define spir_func half @widen_nibble(i8 %x) {
  %nibble = trunc i8 %x to i4
  %wide = call spir_func half @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTi(i4 %nibble)
  ret half %wide
}

declare spir_func half @_Z36__builtin_spirv_ConvertE5M2ToFP16EXTc(i8)
declare spir_func half @_Z36__builtin_spirv_ConvertE2M1ToFP16EXTi(i4)
