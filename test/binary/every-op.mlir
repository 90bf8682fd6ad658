// Every op of the dialect comes back from a round trip as it was written.
// A construct comes back in a block of its own, so @main is compared only with stock's.
// REQUIRES: host-opt
// DEFINE: %{but-main} = sed -e '/^$/d' -e '/func @main/,/^  }/d'
// RUN: stock-mlir-opt --no-implicit-module %s | %{but-main} > %t.before
// RUN: mlir-translate --no-implicit-module --test-spirv-roundtrip %s | %{but-main} | diff %t.before -
// RUN: %python %S/against_stock.py %s
// RUN: stock-mlir-opt --no-implicit-module --mlir-print-op-generic %s | %python %S/has_every_op.py %root

spirv.module Physical64 OpenCL requires #spirv.vce<v1.6, [Kernel, Shader, Linkage], []> {
  spirv.SpecConstant @size spec_id(1) = 4 : i32
  spirv.SpecConstantComposite @pair (@size, @size) : vector<2xi32>
  spirv.EXT.SpecConstantCompositeReplicate @same (@size) : vector<3xi32>
  spirv.GlobalVariable @state initializer(@size) : !spirv.ptr<i32, Private>
  spirv.GlobalVariable @tensor bind(0, 0) : !spirv.ptr<!spirv.arm.tensor<2xi8>, UniformConstant>
  spirv.func @globals() -> i32 "Inline|Pure" {
    %address = spirv.mlir.addressof @state : !spirv.ptr<i32, Private>
    %undefined = spirv.Undef : i32
    spirv.Store "Private" %address, %undefined : i32
    %ones = spirv.EXT.ConstantCompositeReplicate [1 : i32] : vector<2xi32>
    %one = spirv.CompositeExtract %ones[0 : i32] : vector<2xi32>
    %size = spirv.mlir.referenceof @size : i32
    %two = spirv.Constant 2 : i32
    %twice = spirv.SpecConstantOperation wraps "spirv.IMul"(%size, %two) : (i32, i32) -> i32
    spirv.ReturnValue %twice : i32
  }
  spirv.func @main() "None" {
    %n = spirv.FunctionCall @globals() : () -> i32
    %go = spirv.IEqual %n, %n : i32
    %chosen = spirv.mlir.selection -> i32 {
      spirv.Switch %n : i32, [default: ^done(%n : i32), -7: ^never]
    ^never:
      spirv.Unreachable
    ^done(%value: i32):
      spirv.mlir.merge %value : i32
    }
    spirv.mlir.loop control(DontUnroll) {
      spirv.Branch ^header(%chosen : i32)
    ^header(%i: i32):
      spirv.BranchConditional %go [3, 1], ^continue, ^merge
    ^continue:
      spirv.Branch ^header(%i : i32)
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.func @AccessChain(%arg0: !spirv.ptr<!spirv.array<4 x f32>, CrossWorkgroup>, %arg1: i32) "None" {
    %0 = spirv.AccessChain %arg0[%arg1] : !spirv.ptr<!spirv.array<4 x f32>, CrossWorkgroup>, i32 -> !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @AtomicAnd(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicAnd <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicCompareExchange(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.AtomicCompareExchange <Device> <Acquire|UniformMemory> <None> %arg0, %arg1, %arg2 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicCompareExchangeWeak(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.AtomicCompareExchangeWeak <Device> <Acquire|UniformMemory> <None> %arg0, %arg1, %arg2 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicExchange(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicExchange <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicIAdd(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicIAdd <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicIDecrement(%arg0: !spirv.ptr<i32, StorageBuffer>) "None" {
    %0 = spirv.AtomicIDecrement <Device> <Acquire|UniformMemory> %arg0 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicIIncrement(%arg0: !spirv.ptr<i32, StorageBuffer>) "None" {
    %0 = spirv.AtomicIIncrement <Device> <Acquire|UniformMemory> %arg0 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicISub(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicISub <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicOr(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicOr <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicSMax(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicSMax <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicSMin(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicSMin <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicUMax(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicUMax <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicUMin(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicUMin <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @AtomicXor(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.AtomicXor <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<i32, StorageBuffer>
    spirv.Return
  }
  spirv.func @BitCount(%arg0: i32) "None" {
    %0 = spirv.BitCount %arg0 : i32
    spirv.Return
  }
  spirv.func @BitFieldInsert(%arg0: i32, %arg1: i32, %arg2: i32, %arg3: i32) "None" {
    %0 = spirv.BitFieldInsert %arg0, %arg1, %arg2, %arg3 : i32, i32, i32
    spirv.Return
  }
  spirv.func @BitFieldSExtract(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.BitFieldSExtract %arg0, %arg1, %arg2 : i32, i32, i32
    spirv.Return
  }
  spirv.func @BitFieldUExtract(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.BitFieldUExtract %arg0, %arg1, %arg2 : i32, i32, i32
    spirv.Return
  }
  spirv.func @BitReverse(%arg0: i32) "None" {
    %0 = spirv.BitReverse %arg0 : i32
    spirv.Return
  }
  spirv.func @Bitcast(%arg0: f32) "None" {
    %0 = spirv.Bitcast %arg0 : f32 to i32
    spirv.Return
  }
  spirv.func @BitwiseAnd(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.BitwiseAnd %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @BitwiseOr(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.BitwiseOr %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @BitwiseXor(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.BitwiseXor %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @CL_acos(%arg0: f32) "None" {
    %0 = spirv.CL.acos %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_acosh(%arg0: f32) "None" {
    %0 = spirv.CL.acosh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_asin(%arg0: f32) "None" {
    %0 = spirv.CL.asin %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_asinh(%arg0: f32) "None" {
    %0 = spirv.CL.asinh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_atan2(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.CL.atan2 %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @CL_atan(%arg0: f32) "None" {
    %0 = spirv.CL.atan %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_atanh(%arg0: f32) "None" {
    %0 = spirv.CL.atanh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_ceil(%arg0: f32) "None" {
    %0 = spirv.CL.ceil %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_cos(%arg0: f32) "None" {
    %0 = spirv.CL.cos %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_cosh(%arg0: f32) "None" {
    %0 = spirv.CL.cosh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_erf(%arg0: f32) "None" {
    %0 = spirv.CL.erf %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_exp(%arg0: f32) "None" {
    %0 = spirv.CL.exp %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_fabs(%arg0: f32) "None" {
    %0 = spirv.CL.fabs %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_fmax(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.CL.fmax %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @CL_fmin(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.CL.fmin %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @CL_floor(%arg0: f32) "None" {
    %0 = spirv.CL.floor %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_fma(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.CL.fma %arg0, %arg1, %arg2 : f32
    spirv.Return
  }
  spirv.func @CL_log(%arg0: f32) "None" {
    %0 = spirv.CL.log %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_mix(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.CL.mix %arg0, %arg1, %arg2 : f32
    spirv.Return
  }
  spirv.func @CL_pow(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.CL.pow %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @CL_printf(%arg0: !spirv.ptr<i8, UniformConstant>, %arg1: i32, %arg2: f32) "None" {
    %0 = spirv.CL.printf %arg0 %arg1, %arg2 : !spirv.ptr<i8, UniformConstant>, i32, f32 -> i32
    spirv.Return
  }
  spirv.func @CL_rint(%arg0: f32) "None" {
    %0 = spirv.CL.rint %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_round(%arg0: f32) "None" {
    %0 = spirv.CL.round %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_rsqrt(%arg0: f32) "None" {
    %0 = spirv.CL.rsqrt %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_s_abs(%arg0: i32) "None" {
    %0 = spirv.CL.s_abs %arg0 : i32
    spirv.Return
  }
  spirv.func @CL_s_max(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.CL.s_max %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @CL_s_min(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.CL.s_min %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @CL_sin(%arg0: f32) "None" {
    %0 = spirv.CL.sin %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_sinh(%arg0: f32) "None" {
    %0 = spirv.CL.sinh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_sqrt(%arg0: f32) "None" {
    %0 = spirv.CL.sqrt %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_tan(%arg0: f32) "None" {
    %0 = spirv.CL.tan %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_tanh(%arg0: f32) "None" {
    %0 = spirv.CL.tanh %arg0 : f32
    spirv.Return
  }
  spirv.func @CL_u_max(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.CL.u_max %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @CL_u_min(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.CL.u_min %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @CompositeConstruct(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.CompositeConstruct %arg0, %arg1, %arg2 : (f32, f32, f32) -> vector<3xf32>
    spirv.Return
  }
  spirv.func @CompositeExtract(%arg0: vector<3xf32>) "None" {
    %0 = spirv.CompositeExtract %arg0[1 : i32] : vector<3xf32>
    spirv.Return
  }
  spirv.func @CompositeInsert(%arg0: f32, %arg1: vector<3xf32>) "None" {
    %0 = spirv.CompositeInsert %arg0, %arg1[1 : i32] : f32 into vector<3xf32>
    spirv.Return
  }
  spirv.func @ControlBarrier() "None" {
    spirv.ControlBarrier <Subgroup>, <Device>, <Acquire|UniformMemory>
    spirv.Return
  }
  spirv.func @ConvertFToS(%arg0: f32) "None" {
    %0 = spirv.ConvertFToS %arg0 : f32 to i32
    spirv.Return
  }
  spirv.func @ConvertFToU(%arg0: f32) "None" {
    %0 = spirv.ConvertFToU %arg0 : f32 to i32
    spirv.Return
  }
  spirv.func @ConvertPtrToU(%arg0: !spirv.ptr<f32, CrossWorkgroup>) "None" {
    %0 = spirv.ConvertPtrToU %arg0 : !spirv.ptr<f32, CrossWorkgroup> to i64
    spirv.Return
  }
  spirv.func @ConvertSToF(%arg0: i32) "None" {
    %0 = spirv.ConvertSToF %arg0 : i32 to f32
    spirv.Return
  }
  spirv.func @ConvertUToF(%arg0: i32) "None" {
    %0 = spirv.ConvertUToF %arg0 : i32 to f32
    spirv.Return
  }
  spirv.func @ConvertUToPtr(%arg0: i64) "None" {
    %0 = spirv.ConvertUToPtr %arg0 : i64 to !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @CopyMemory(%arg0: !spirv.ptr<f32, StorageBuffer>, %arg1: !spirv.ptr<f32, StorageBuffer>) "None" {
    spirv.CopyMemory  "StorageBuffer" %arg0,  "StorageBuffer" %arg1 ["Aligned", 4], ["Volatile"] : f32
    spirv.Return
  }
  spirv.func @Dot(%arg0: vector<3xf32>, %arg1: vector<3xf32>) "None" {
    %0 = spirv.Dot %arg0, %arg1 : vector<3xf32> -> f32
    spirv.Return
  }
  spirv.func @EXT_AtomicFAdd(%arg0: !spirv.ptr<f32, StorageBuffer>, %arg1: f32) "None" {
    %0 = spirv.EXT.AtomicFAdd <Device> <Acquire|UniformMemory> %arg0, %arg1 : !spirv.ptr<f32, StorageBuffer>
    spirv.Return
  }
  spirv.func @EXT_EmitMeshTasks(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    spirv.EXT.EmitMeshTasks %arg0, %arg1, %arg2 : i32, i32, i32
  }
  spirv.func @EXT_SetMeshOutputs(%arg0: i32, %arg1: i32) "None" {
    spirv.EXT.SetMeshOutputs %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @EmitVertex() "None" {
    spirv.EmitVertex
    spirv.Return
  }
  spirv.func @EndPrimitive() "None" {
    spirv.EndPrimitive
    spirv.Return
  }
  spirv.func @FAdd(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FAdd %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FConvert(%arg0: f32) "None" {
    %0 = spirv.FConvert %arg0 : f32 to f64
    spirv.Return
  }
  spirv.func @FDiv(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FDiv %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FMod(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FMod %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FMul(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FMul %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FNegate(%arg0: f32) "None" {
    %0 = spirv.FNegate %arg0 : f32
    spirv.Return
  }
  spirv.func @FOrdEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FOrdGreaterThanEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdGreaterThanEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FOrdGreaterThan(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdGreaterThan %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FOrdLessThanEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdLessThanEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FOrdLessThan(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdLessThan %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FOrdNotEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FOrdNotEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FRem(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FRem %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FSub(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FSub %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordGreaterThanEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordGreaterThanEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordGreaterThan(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordGreaterThan %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordLessThanEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordLessThanEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordLessThan(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordLessThan %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @FUnordNotEqual(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.FUnordNotEqual %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_Acos(%arg0: f32) "None" {
    %0 = spirv.GL.Acos %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Acosh(%arg0: f32) "None" {
    %0 = spirv.GL.Acosh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Asin(%arg0: f32) "None" {
    %0 = spirv.GL.Asin %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Asinh(%arg0: f32) "None" {
    %0 = spirv.GL.Asinh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Atan(%arg0: f32) "None" {
    %0 = spirv.GL.Atan %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Atanh(%arg0: f32) "None" {
    %0 = spirv.GL.Atanh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Ceil(%arg0: f32) "None" {
    %0 = spirv.GL.Ceil %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Cos(%arg0: f32) "None" {
    %0 = spirv.GL.Cos %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Cosh(%arg0: f32) "None" {
    %0 = spirv.GL.Cosh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Cross(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.Cross %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_Distance(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.Distance %arg0, %arg1 : f32, f32 -> f32
    spirv.Return
  }
  spirv.func @GL_Exp2(%arg0: f32) "None" {
    %0 = spirv.GL.Exp2 %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Exp(%arg0: f32) "None" {
    %0 = spirv.GL.Exp %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_FAbs(%arg0: f32) "None" {
    %0 = spirv.GL.FAbs %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_FClamp(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.GL.FClamp %arg0, %arg1, %arg2 : f32
    spirv.Return
  }
  spirv.func @GL_FMax(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.FMax %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_FMin(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.FMin %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_FMix(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.GL.FMix %arg0 : f32, %arg1 : f32, %arg2 : f32 -> f32
    spirv.Return
  }
  spirv.func @GL_FSign(%arg0: f32) "None" {
    %0 = spirv.GL.FSign %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_FindILsb(%arg0: i32) "None" {
    %0 = spirv.GL.FindILsb %arg0 : i32
    spirv.Return
  }
  spirv.func @GL_FindSMsb(%arg0: i32) "None" {
    %0 = spirv.GL.FindSMsb %arg0 : i32
    spirv.Return
  }
  spirv.func @GL_FindUMsb(%arg0: i32) "None" {
    %0 = spirv.GL.FindUMsb %arg0 : i32
    spirv.Return
  }
  spirv.func @GL_Floor(%arg0: f32) "None" {
    %0 = spirv.GL.Floor %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Fma(%arg0: f32, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.GL.Fma %arg0, %arg1, %arg2 : f32
    spirv.Return
  }
  spirv.func @GL_Fract(%arg0: f32) "None" {
    %0 = spirv.GL.Fract %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_FrexpStruct(%arg0: f32) "None" {
    %0 = spirv.GL.FrexpStruct %arg0 : f32 -> !spirv.struct<(f32, i32)>
    spirv.Return
  }
  spirv.func @GL_InverseSqrt(%arg0: f32) "None" {
    %0 = spirv.GL.InverseSqrt %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Ldexp(%arg0: f32, %arg1: i32) "None" {
    %0 = spirv.GL.Ldexp %arg0 : f32, %arg1 : i32 -> f32
    spirv.Return
  }
  spirv.func @GL_Length(%arg0: f32) "None" {
    %0 = spirv.GL.Length %arg0 : f32 -> f32
    spirv.Return
  }
  spirv.func @GL_Log2(%arg0: f32) "None" {
    %0 = spirv.GL.Log2 %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Log(%arg0: f32) "None" {
    %0 = spirv.GL.Log %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Normalize(%arg0: f32) "None" {
    %0 = spirv.GL.Normalize %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_PackHalf2x16(%arg0: vector<2xf32>) "None" {
    %0 = spirv.GL.PackHalf2x16 %arg0 : vector<2xf32> -> i32
    spirv.Return
  }
  spirv.func @GL_PackSnorm4x8(%arg0: vector<4xf32>) "None" {
    %0 = spirv.GL.PackSnorm4x8 %arg0 : vector<4xf32> -> i32
    spirv.Return
  }
  spirv.func @GL_Pow(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.Pow %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_Reflect(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.GL.Reflect %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @GL_RoundEven(%arg0: f32) "None" {
    %0 = spirv.GL.RoundEven %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Round(%arg0: f32) "None" {
    %0 = spirv.GL.Round %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_SAbs(%arg0: i32) "None" {
    %0 = spirv.GL.SAbs %arg0 : i32
    spirv.Return
  }
  spirv.func @GL_SClamp(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.GL.SClamp %arg0, %arg1, %arg2 : i32
    spirv.Return
  }
  spirv.func @GL_SMax(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GL.SMax %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @GL_SMin(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GL.SMin %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @GL_SSign(%arg0: i32) "None" {
    %0 = spirv.GL.SSign %arg0 : i32
    spirv.Return
  }
  spirv.func @GL_Sin(%arg0: f32) "None" {
    %0 = spirv.GL.Sin %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Sinh(%arg0: f32) "None" {
    %0 = spirv.GL.Sinh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Sqrt(%arg0: f32) "None" {
    %0 = spirv.GL.Sqrt %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Tan(%arg0: f32) "None" {
    %0 = spirv.GL.Tan %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_Tanh(%arg0: f32) "None" {
    %0 = spirv.GL.Tanh %arg0 : f32
    spirv.Return
  }
  spirv.func @GL_UClamp(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.GL.UClamp %arg0, %arg1, %arg2 : i32
    spirv.Return
  }
  spirv.func @GL_UMax(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GL.UMax %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @GL_UMin(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GL.UMin %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @GL_UnpackHalf2x16(%arg0: i32) "None" {
    %0 = spirv.GL.UnpackHalf2x16 %arg0 : i32 -> vector<2xf32>
    spirv.Return
  }
  spirv.func @GL_UnpackSnorm4x8(%arg0: i32) "None" {
    %0 = spirv.GL.UnpackSnorm4x8 %arg0 : i32 -> vector<4xf32>
    spirv.Return
  }
  spirv.func @GenericCastToPtrExplicit(%arg0: !spirv.ptr<f32, Generic>) "None" {
    %0 = spirv.GenericCastToPtrExplicit %arg0 : !spirv.ptr<f32, Generic> to !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @GenericCastToPtr(%arg0: !spirv.ptr<f32, Generic>) "None" {
    %0 = spirv.GenericCastToPtr %arg0 : !spirv.ptr<f32, Generic> to !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @GroupBroadcast(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupBroadcast <Subgroup> %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @GroupFAdd(%arg0: f32) "None" {
    %0 = spirv.GroupFAdd <Subgroup> <Reduce> %arg0 : f32
    spirv.Return
  }
  spirv.func @GroupFMax(%arg0: f32) "None" {
    %0 = spirv.GroupFMax <Subgroup> <Reduce> %arg0 : f32
    spirv.Return
  }
  spirv.func @GroupFMin(%arg0: f32) "None" {
    %0 = spirv.GroupFMin <Subgroup> <Reduce> %arg0 : f32
    spirv.Return
  }
  spirv.func @KHR_GroupFMul(%arg0: f32) "None" {
    %0 = spirv.KHR.GroupFMul <Subgroup> <Reduce> %arg0 : f32
    spirv.Return
  }
  spirv.func @GroupIAdd(%arg0: i32) "None" {
    %0 = spirv.GroupIAdd <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @KHR_GroupIMul(%arg0: i32) "None" {
    %0 = spirv.KHR.GroupIMul <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @GroupNonUniformAllEqual(%arg0: f32) "None" {
    %0 = spirv.GroupNonUniformAllEqual <Subgroup> %arg0 : f32, i1
    spirv.Return
  }
  spirv.func @GroupNonUniformAll(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformAll <Subgroup> %arg0 : i1
    spirv.Return
  }
  spirv.func @GroupNonUniformAny(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformAny <Subgroup> %arg0 : i1
    spirv.Return
  }
  spirv.func @GroupNonUniformBallotBitCount(%arg0: vector<4xi32>) "None" {
    %0 = spirv.GroupNonUniformBallotBitCount <Subgroup> <Reduce> %arg0 : vector<4xi32> -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBallotFindLSB(%arg0: vector<4xi32>) "None" {
    %0 = spirv.GroupNonUniformBallotFindLSB <Subgroup> %arg0 : vector<4xi32>, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBallotFindMSB(%arg0: vector<4xi32>) "None" {
    %0 = spirv.GroupNonUniformBallotFindMSB <Subgroup> %arg0 : vector<4xi32>, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBallot(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformBallot <Subgroup> %arg0 : vector<4xi32>
    spirv.Return
  }
  spirv.func @GroupNonUniformBitwiseAnd(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformBitwiseAnd <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBitwiseOr(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformBitwiseOr <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBitwiseXor(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformBitwiseXor <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformBroadcast(%arg0: i32, %arg1: i32) "None" {
    %cst1_i32 = spirv.Constant 1 : i32
    %0 = spirv.GroupNonUniformBroadcast <Subgroup> %arg0, %cst1_i32 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformElect() "None" {
    %0 = spirv.GroupNonUniformElect <Subgroup> : i1
    spirv.Return
  }
  spirv.func @GroupNonUniformFAdd(%arg0: f32) "None" {
    %0 = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %arg0 : f32 -> f32
    spirv.Return
  }
  spirv.func @GroupNonUniformFMax(%arg0: f32) "None" {
    %0 = spirv.GroupNonUniformFMax <Subgroup> <Reduce> %arg0 : f32 -> f32
    spirv.Return
  }
  spirv.func @GroupNonUniformFMin(%arg0: f32) "None" {
    %0 = spirv.GroupNonUniformFMin <Subgroup> <Reduce> %arg0 : f32 -> f32
    spirv.Return
  }
  spirv.func @GroupNonUniformFMul(%arg0: f32) "None" {
    %0 = spirv.GroupNonUniformFMul <Subgroup> <Reduce> %arg0 : f32 -> f32
    spirv.Return
  }
  spirv.func @GroupNonUniformIAdd(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformIMul(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformIMul <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformLogicalAnd(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformLogicalAnd <Subgroup> <Reduce> %arg0 : i1 -> i1
    spirv.Return
  }
  spirv.func @GroupNonUniformLogicalOr(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformLogicalOr <Subgroup> <Reduce> %arg0 : i1 -> i1
    spirv.Return
  }
  spirv.func @GroupNonUniformLogicalXor(%arg0: i1) "None" {
    %0 = spirv.GroupNonUniformLogicalXor <Subgroup> <Reduce> %arg0 : i1 -> i1
    spirv.Return
  }
  spirv.func @GroupNonUniformQuadSwap(%arg0: i32, %arg1: i32) "None" {
    %cst1_i32 = spirv.Constant 1 : i32
    %0 = spirv.GroupNonUniformQuadSwap <Subgroup> %arg0 %cst1_i32 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformRotateKHR(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupNonUniformRotateKHR <Subgroup> %arg0, %arg1 : i32, i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformSMax(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformSMax <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformSMin(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformSMin <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformShuffleDown(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupNonUniformShuffleDown <Subgroup> %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformShuffle(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupNonUniformShuffle <Subgroup> %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformShuffleUp(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupNonUniformShuffleUp <Subgroup> %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformShuffleXor(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.GroupNonUniformShuffleXor <Subgroup> %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @GroupNonUniformUMax(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformUMax <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupNonUniformUMin(%arg0: i32) "None" {
    %0 = spirv.GroupNonUniformUMin <Subgroup> <Reduce> %arg0 : i32 -> i32
    spirv.Return
  }
  spirv.func @GroupSMax(%arg0: i32) "None" {
    %0 = spirv.GroupSMax <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @GroupSMin(%arg0: i32) "None" {
    %0 = spirv.GroupSMin <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @GroupUMax(%arg0: i32) "None" {
    %0 = spirv.GroupUMax <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @GroupUMin(%arg0: i32) "None" {
    %0 = spirv.GroupUMin <Subgroup> <Reduce> %arg0 : i32
    spirv.Return
  }
  spirv.func @IAddCarry(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.IAddCarry %arg0, %arg1 : !spirv.struct<(i32, i32)>
    spirv.Return
  }
  spirv.func @IAdd(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.IAdd %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @IEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.IEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @IMul(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.IMul %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @INTEL_ControlBarrierArrive() "None" {
    spirv.INTEL.ControlBarrierArrive <Subgroup> <Device> <Acquire|UniformMemory>
    spirv.Return
  }
  spirv.func @INTEL_ControlBarrierWait() "None" {
    spirv.INTEL.ControlBarrierWait <Subgroup> <Device> <Acquire|UniformMemory>
    spirv.Return
  }
  spirv.func @INTEL_ConvertBF16ToF(%arg0: i16) "None" {
    %0 = spirv.INTEL.ConvertBF16ToF %arg0 : i16 to f32
    spirv.Return
  }
  spirv.func @INTEL_ConvertFToBF16(%arg0: f32) "None" {
    %0 = spirv.INTEL.ConvertFToBF16 %arg0 : f32 to i16
    spirv.Return
  }
  spirv.func @INTEL_RoundFToTF32(%arg0: f32) "None" {
    %0 = spirv.INTEL.RoundFToTF32 %arg0 : f32 to f32
    spirv.Return
  }
  spirv.func @INTEL_SubgroupBlockRead(%arg0: !spirv.ptr<i32, StorageBuffer>) "None" {
    %0 = spirv.INTEL.SubgroupBlockRead %arg0 : !spirv.ptr<i32, StorageBuffer> -> i32
    spirv.Return
  }
  spirv.func @INTEL_SubgroupBlockWrite(%arg0: !spirv.ptr<i32, StorageBuffer>, %arg1: i32) "None" {
    spirv.INTEL.SubgroupBlockWrite "StorageBuffer" %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @INotEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.INotEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @ISubBorrow(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ISubBorrow %arg0, %arg1 : !spirv.struct<(i32, i32)>
    spirv.Return
  }
  spirv.func @ISub(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ISub %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @ImageDrefGather(%arg0: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, %arg1: vector<2xf32>, %arg2: f32) "None" {
    %0 = spirv.ImageDrefGather %arg0, %arg1, %arg2  : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, vector<2xf32>, f32 -> vector<4xf32>
    spirv.Return
  }
  spirv.func @ImageFetch(%arg0: !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>, %arg1: vector<2xi32>) "None" {
    %0 = spirv.ImageFetch %arg0, %arg1  : !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>, vector<2xi32> -> vector<4xf32>
    spirv.Return
  }
  spirv.func @Image(%arg0: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>) "None" {
    %0 = spirv.Image %arg0 : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>
    spirv.Return
  }
  spirv.func @ImageQuerySize(%arg0: !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f>) "None" {
    %0 = spirv.ImageQuerySize %arg0 : !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f> -> vector<2xi32>
    spirv.Return
  }
  spirv.func @ImageRead(%arg0: !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f>, %arg1: vector<2xi32>) "None" {
    %0 = spirv.ImageRead %arg0, %arg1  : !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f>, vector<2xi32> -> vector<4xf32>
    spirv.Return
  }
  spirv.func @ImageSampleExplicitLod(%arg0: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, %arg1: vector<2xf32>, %arg2: f32) "None" {
    %0 = spirv.ImageSampleExplicitLod %arg0, %arg1 ["Lod"], %arg2 : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, vector<2xf32>, f32 -> vector<4xf32>
    spirv.Return
  }
  spirv.func @ImageSampleImplicitLod(%arg0: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, %arg1: vector<2xf32>, %arg2: f32) "None" {
    %0 = spirv.ImageSampleImplicitLod %arg0, %arg1 ["Bias"], %arg2 : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, vector<2xf32>, f32 -> vector<4xf32>
    spirv.Return
  }
  spirv.func @ImageSampleProjDrefImplicitLod(%arg0: !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, %arg1: vector<3xf32>, %arg2: f32) "None" {
    %0 = spirv.ImageSampleProjDrefImplicitLod %arg0, %arg1, %arg2  : !spirv.sampled_image<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NeedSampler, Rgba32f>>, vector<3xf32>, f32 -> f32
    spirv.Return
  }
  spirv.func @ImageWrite(%arg0: !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f>, %arg1: vector<2xi32>, %arg2: vector<4xf32>) "None" {
    spirv.ImageWrite %arg0, %arg1, %arg2  : !spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Rgba32f>, vector<2xi32>, vector<4xf32>
    spirv.Return
  }
  spirv.func @InBoundsPtrAccessChain(%arg0: !spirv.ptr<f32, CrossWorkgroup>, %arg1: i32) "None" {
    %0 = spirv.InBoundsPtrAccessChain %arg0[%arg1] : !spirv.ptr<f32, CrossWorkgroup>, i32 -> !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @IsFinite(%arg0: f32) "None" {
    %0 = spirv.IsFinite %arg0 : f32
    spirv.Return
  }
  spirv.func @IsInf(%arg0: f32) "None" {
    %0 = spirv.IsInf %arg0 : f32
    spirv.Return
  }
  spirv.func @IsNan(%arg0: f32) "None" {
    %0 = spirv.IsNan %arg0 : f32
    spirv.Return
  }
  spirv.func @KHR_AssumeTrue(%arg0: i1) "None" {
    spirv.KHR.AssumeTrue %arg0
    spirv.Return
  }
  spirv.func @KHR_CooperativeMatrixLength() "None" {
    %0 = spirv.KHR.CooperativeMatrixLength : !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>
    spirv.Return
  }
  spirv.func @KHR_CooperativeMatrixLoad(%arg0: !spirv.ptr<f32, StorageBuffer>, %arg1: i32) "None" {
    %0 = spirv.KHR.CooperativeMatrixLoad %arg0, %arg1, <ColumnMajor>, <Volatile|Aligned>, 4 : !spirv.ptr<f32, StorageBuffer>, i32 -> !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>
    spirv.Return
  }
  spirv.func @KHR_CooperativeMatrixMulAdd(%arg0: !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, %arg1: !spirv.coopmatrix<8x8xf32, Subgroup, MatrixB>, %arg2: !spirv.coopmatrix<8x8xf32, Subgroup, MatrixAcc>) "None" {
    %0 = spirv.KHR.CooperativeMatrixMulAdd %arg0, %arg1, %arg2 : !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, !spirv.coopmatrix<8x8xf32, Subgroup, MatrixB> -> !spirv.coopmatrix<8x8xf32, Subgroup, MatrixAcc>
    spirv.Return
  }
  spirv.func @KHR_CooperativeMatrixStore(%arg0: !spirv.ptr<f32, StorageBuffer>, %arg1: !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, %arg2: i32) "None" {
    spirv.KHR.CooperativeMatrixStore %arg0, %arg1, %arg2, <ColumnMajor>, <Volatile|Aligned>, 4 : !spirv.ptr<f32, StorageBuffer>, !spirv.coopmatrix<8x8xf32, Subgroup, MatrixA>, i32
    spirv.Return
  }
  spirv.func @KHR_SubgroupBallot(%arg0: i1) "None" {
    %0 = spirv.KHR.SubgroupBallot %arg0 : vector<4xi32>
    spirv.Return
  }
  spirv.func @Kill() "None" {
    spirv.Kill
  }
  spirv.func @Load(%arg0: !spirv.ptr<f32, StorageBuffer>) "None" {
    %0 = spirv.Load "StorageBuffer" %arg0 ["Volatile|Aligned", 4] : f32
    spirv.Return
  }
  spirv.func @LogicalAnd(%arg0: i1, %arg1: i1) "None" {
    %0 = spirv.LogicalAnd %arg0, %arg1 : i1
    spirv.Return
  }
  spirv.func @LogicalEqual(%arg0: i1, %arg1: i1) "None" {
    %0 = spirv.LogicalEqual %arg0, %arg1 : i1
    spirv.Return
  }
  spirv.func @LogicalNotEqual(%arg0: i1, %arg1: i1) "None" {
    %0 = spirv.LogicalNotEqual %arg0, %arg1 : i1
    spirv.Return
  }
  spirv.func @LogicalNot(%arg0: i1) "None" {
    %0 = spirv.LogicalNot %arg0 : i1
    spirv.Return
  }
  spirv.func @LogicalOr(%arg0: i1, %arg1: i1) "None" {
    %0 = spirv.LogicalOr %arg0, %arg1 : i1
    spirv.Return
  }
  spirv.func @MatrixTimesMatrix(%arg0: !spirv.matrix<3 x vector<3xf32>>, %arg1: !spirv.matrix<3 x vector<3xf32>>) "None" {
    %0 = spirv.MatrixTimesMatrix %arg0, %arg1 : !spirv.matrix<3 x vector<3xf32>>, !spirv.matrix<3 x vector<3xf32>> -> !spirv.matrix<3 x vector<3xf32>>
    spirv.Return
  }
  spirv.func @MatrixTimesScalar(%arg0: !spirv.matrix<3 x vector<3xf32>>, %arg1: f32) "None" {
    %0 = spirv.MatrixTimesScalar %arg0, %arg1 : !spirv.matrix<3 x vector<3xf32>>, f32
    spirv.Return
  }
  spirv.func @MatrixTimesVector(%arg0: !spirv.matrix<3 x vector<3xf32>>, %arg1: vector<3xf32>) "None" {
    %0 = spirv.MatrixTimesVector %arg0, %arg1 : !spirv.matrix<3 x vector<3xf32>>, vector<3xf32> -> vector<3xf32>
    spirv.Return
  }
  spirv.func @MemoryBarrier() "None" {
    spirv.MemoryBarrier <Device>, <Acquire|UniformMemory>
    spirv.Return
  }
  spirv.func @Not(%arg0: i32) "None" {
    %0 = spirv.Not %arg0 : i32
    spirv.Return
  }
  spirv.func @Ordered(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.Ordered %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @PtrAccessChain(%arg0: !spirv.ptr<f32, CrossWorkgroup>, %arg1: i32) "None" {
    %0 = spirv.PtrAccessChain %arg0[%arg1] : !spirv.ptr<f32, CrossWorkgroup>, i32 -> !spirv.ptr<f32, CrossWorkgroup>
    spirv.Return
  }
  spirv.func @PtrCastToGeneric(%arg0: !spirv.ptr<f32, CrossWorkgroup>) "None" {
    %0 = spirv.PtrCastToGeneric %arg0 : !spirv.ptr<f32, CrossWorkgroup> to !spirv.ptr<f32, Generic>
    spirv.Return
  }
  spirv.func @SConvert(%arg0: i32) "None" {
    %0 = spirv.SConvert %arg0 : i32 to i64
    spirv.Return
  }
  spirv.func @SDiv(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SDiv %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SDotAccSat(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.SDotAccSat %arg0, %arg1, %arg2, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @SDot(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SDot %arg0, %arg1, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @SGreaterThanEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SGreaterThanEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SGreaterThan(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SGreaterThan %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SLessThanEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SLessThanEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SLessThan(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SLessThan %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SMod(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SMod %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SMulExtended(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SMulExtended %arg0, %arg1 : !spirv.struct<(i32, i32)>
    spirv.Return
  }
  spirv.func @SNegate(%arg0: i32) "None" {
    %0 = spirv.SNegate %arg0 : i32
    spirv.Return
  }
  spirv.func @SRem(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SRem %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @SUDotAccSat(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.SUDotAccSat %arg0, %arg1, %arg2, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @SUDot(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.SUDot %arg0, %arg1, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @Select(%arg0: i1, %arg1: f32, %arg2: f32) "None" {
    %0 = spirv.Select %arg0, %arg1, %arg2 : i1, f32
    spirv.Return
  }
  spirv.func @ShiftLeftLogical(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ShiftLeftLogical %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @ShiftRightArithmetic(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ShiftRightArithmetic %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @ShiftRightLogical(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ShiftRightLogical %arg0, %arg1 : i32, i32
    spirv.Return
  }
  spirv.func @Store(%arg0: !spirv.ptr<f32, StorageBuffer>, %arg1: f32) "None" {
    spirv.Store "StorageBuffer" %arg0, %arg1 ["Volatile|Aligned", 4] : f32
    spirv.Return
  }
  spirv.func @Transpose(%arg0: !spirv.matrix<3 x vector<3xf32>>) "None" {
    %0 = spirv.Transpose %arg0 : !spirv.matrix<3 x vector<3xf32>> -> !spirv.matrix<3 x vector<3xf32>>
    spirv.Return
  }
  spirv.func @UConvert(%arg0: i32) "None" {
    %0 = spirv.UConvert %arg0 : i32 to i64
    spirv.Return
  }
  spirv.func @UDiv(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UDiv %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @UDotAccSat(%arg0: i32, %arg1: i32, %arg2: i32) "None" {
    %0 = spirv.UDotAccSat %arg0, %arg1, %arg2, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @UDot(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UDot %arg0, %arg1, <PackedVectorFormat4x8Bit> : i32 -> i32
    spirv.Return
  }
  spirv.func @UGreaterThanEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UGreaterThanEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @UGreaterThan(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UGreaterThan %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @ULessThanEqual(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ULessThanEqual %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @ULessThan(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.ULessThan %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @UMod(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UMod %arg0, %arg1 : i32
    spirv.Return
  }
  spirv.func @UMulExtended(%arg0: i32, %arg1: i32) "None" {
    %0 = spirv.UMulExtended %arg0, %arg1 : !spirv.struct<(i32, i32)>
    spirv.Return
  }
  spirv.func @Unordered(%arg0: f32, %arg1: f32) "None" {
    %0 = spirv.Unordered %arg0, %arg1 : f32
    spirv.Return
  }
  spirv.func @Variable() "None" {
    %0 = spirv.Variable : !spirv.ptr<f32, Function>
    spirv.Return
  }
  spirv.func @VectorExtractDynamic(%arg0: vector<3xf32>, %arg1: i32) "None" {
    %0 = spirv.VectorExtractDynamic %arg0[%arg1] : vector<3xf32>, i32
    spirv.Return
  }
  spirv.func @VectorInsertDynamic(%arg0: vector<3xf32>, %arg1: f32, %arg2: i32) "None" {
    %0 = spirv.VectorInsertDynamic %arg1, %arg0[%arg2] : vector<3xf32>, i32
    spirv.Return
  }
  spirv.func @VectorShuffle(%arg0: vector<3xf32>, %arg1: vector<3xf32>) "None" {
    %0 = spirv.VectorShuffle [4 : i32, -1 : i32] %arg0, %arg1 : vector<3xf32>, vector<3xf32> -> vector<2xf32>
    spirv.Return
  }
  spirv.func @VectorTimesMatrix(%arg0: vector<3xf32>, %arg1: !spirv.matrix<3 x vector<3xf32>>) "None" {
    %0 = spirv.VectorTimesMatrix %arg0, %arg1 : vector<3xf32>, !spirv.matrix<3 x vector<3xf32>> -> vector<3xf32>
    spirv.Return
  }
  spirv.func @VectorTimesScalar(%arg0: vector<3xf32>, %arg1: f32) "None" {
    %0 = spirv.VectorTimesScalar %arg0, %arg1 : (vector<3xf32>, f32) -> vector<3xf32>
    spirv.Return
  }
  spirv.ARM.GraphEntryPoint @graph, @tensor, @tensor
  spirv.ARM.Graph @graph(%input: !spirv.arm.tensor<2xi8>) -> !spirv.arm.tensor<2xi8> attributes {entry_point = true} {
    %weights = spirv.ARM.GraphConstant {graph_constant_id = 3 : i32} : !spirv.arm.tensor<2xi8>
    spirv.ARM.GraphOutputs %weights : !spirv.arm.tensor<2xi8>
  }
  spirv.EntryPoint "Kernel" @main, @state
  spirv.ExecutionMode @main "LocalSize", 1, 2, 3
}
