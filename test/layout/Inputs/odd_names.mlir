spirv.module Logical GLSL450 {
  spirv.GlobalVariable @"self" : !spirv.ptr<!spirv.struct<(!spirv.array<1 x f32>)>, Uniform>
  spirv.GlobalVariable @"Self" : !spirv.ptr<!spirv.struct<(!spirv.array<2 x f32>)>, Uniform>
  spirv.GlobalVariable @"NULL" : !spirv.ptr<!spirv.struct<(!spirv.array<3 x f32>)>, Uniform>
  spirv.GlobalVariable @"i" : !spirv.ptr<!spirv.struct<(!spirv.array<4 x f32>)>, Uniform>
  spirv.GlobalVariable @"default" : !spirv.ptr<!spirv.struct<(!spirv.array<5 x f32>)>, Uniform>
  spirv.GlobalVariable @"3d" : !spirv.ptr<!spirv.struct<(!spirv.array<6 x f32>)>, Uniform>
  spirv.GlobalVariable @"a_b" : !spirv.ptr<!spirv.struct<(!spirv.array<7 x f32>)>, Uniform>
  spirv.GlobalVariable @"a.b" : !spirv.ptr<!spirv.struct<(!spirv.array<8 x f32>)>, Uniform>
  spirv.GlobalVariable @"größe" : !spirv.ptr<!spirv.struct<(!spirv.array<9 x f32>)>, Uniform>
  spirv.GlobalVariable @"日本" : !spirv.ptr<!spirv.struct<(!spirv.array<10 x f32>)>, Uniform>
  spirv.GlobalVariable @"x\0A#error\\" : !spirv.ptr<!spirv.struct<(!spirv.array<11 x f32>)>, Uniform>
  spirv.GlobalVariable @"??/ */ \22" : !spirv.ptr<!spirv.struct<(!spirv.array<12 x f32>)>, Uniform>
  spirv.GlobalVariable @"\E2\80\AE" : !spirv.ptr<!spirv.struct<(!spirv.array<13 x f32>)>, Uniform>
  spirv.GlobalVariable @empty : !spirv.ptr<!spirv.struct<()>, StorageBuffer>
  spirv.GlobalVariable @only : !spirv.ptr<!spirv.struct<(!spirv.rtarray<!spirv.struct<struct.S$1, (f32, !spirv.struct<()>)>>)>, StorageBuffer>
  spirv.GlobalVariable @shuffled : !spirv.ptr<!spirv.struct<(f64 [16], i8 [3])>, StorageBuffer>
}
