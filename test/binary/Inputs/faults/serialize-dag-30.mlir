// COMMAND: mlir-translate --no-implicit-module --serialize-spirv %s | spirv-dis - | grep -c OpTypeStruct
// RIGHT: 31, at once
// CHECK: {{^}}31{{$}}
!s0 = !spirv.struct<(f32)>
!s1 = !spirv.struct<(!s0, !s0)>
!s2 = !spirv.struct<(!s1, !s1)>
!s3 = !spirv.struct<(!s2, !s2)>
!s4 = !spirv.struct<(!s3, !s3)>
!s5 = !spirv.struct<(!s4, !s4)>
!s6 = !spirv.struct<(!s5, !s5)>
!s7 = !spirv.struct<(!s6, !s6)>
!s8 = !spirv.struct<(!s7, !s7)>
!s9 = !spirv.struct<(!s8, !s8)>
!s10 = !spirv.struct<(!s9, !s9)>
!s11 = !spirv.struct<(!s10, !s10)>
!s12 = !spirv.struct<(!s11, !s11)>
!s13 = !spirv.struct<(!s12, !s12)>
!s14 = !spirv.struct<(!s13, !s13)>
!s15 = !spirv.struct<(!s14, !s14)>
!s16 = !spirv.struct<(!s15, !s15)>
!s17 = !spirv.struct<(!s16, !s16)>
!s18 = !spirv.struct<(!s17, !s17)>
!s19 = !spirv.struct<(!s18, !s18)>
!s20 = !spirv.struct<(!s19, !s19)>
!s21 = !spirv.struct<(!s20, !s20)>
!s22 = !spirv.struct<(!s21, !s21)>
!s23 = !spirv.struct<(!s22, !s22)>
!s24 = !spirv.struct<(!s23, !s23)>
!s25 = !spirv.struct<(!s24, !s24)>
!s26 = !spirv.struct<(!s25, !s25)>
!s27 = !spirv.struct<(!s26, !s26)>
!s28 = !spirv.struct<(!s27, !s27)>
!s29 = !spirv.struct<(!s28, !s28)>
!s30 = !spirv.struct<(!s29, !s29)>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.GlobalVariable @data : !spirv.ptr<!s30, Private>
}
