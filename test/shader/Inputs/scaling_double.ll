; ldexp, frexp and modf have C's results out of range, and for zeros, infinities and NaNs.
target triple = "spirv1.3-unknown-vulkan1.1-compute"

@name = private constant [2 x i8] c"b\00"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
  %i = call i32 @llvm.spv.thread.id(i32 0)
  %a.buffer = call target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
  %a.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) %a.buffer, i32 %i)
  %n.buffer = call target("spirv.VulkanBuffer", [0 x <2 x i32>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @name)
  %n.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x i32>], 12, 1) %n.buffer, i32 %i)
  %fraction.buffer = call target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @name)
  %fraction.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) %fraction.buffer, i32 %i)
  %rest.buffer = call target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr @name)
  %rest.at = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) %rest.buffer, i32 %i)
  %a = load <2 x double>, ptr addrspace(11) %a.at
  %n = load <2 x i32>, ptr addrspace(11) %n.at
  %scaled = call <2 x double> @llvm.ldexp(<2 x double> %a, <2 x i32> %n)
  store <2 x double> %scaled, ptr addrspace(11) %a.at
  %pair = call {<2 x double>, <2 x i32>} @llvm.frexp(<2 x double> %a)
  %fraction = extractvalue {<2 x double>, <2 x i32>} %pair, 0
  store <2 x double> %fraction, ptr addrspace(11) %fraction.at
  %exponent = extractvalue {<2 x double>, <2 x i32>} %pair, 1
  store <2 x i32> %exponent, ptr addrspace(11) %n.at
  %parts = call {<2 x double>, <2 x double>} @llvm.modf(<2 x double> %a)
  %rest = extractvalue {<2 x double>, <2 x double>} %parts, 0
  store <2 x double> %rest, ptr addrspace(11) %rest.at
  ret void
}
