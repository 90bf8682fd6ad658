; An empty array and a vector of bools do not cover the members that follow them.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.group.id(i32 0)
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 %id)
  %x = load i32, ptr addrspace(11) %out
  %s = alloca { [0 x i32], i32 }
  %member = getelementptr { [0 x i32], i32 }, ptr %s, i32 0, i32 1
  store i32 %x, ptr %member
  %a = load i32, ptr %s
  %t = alloca <{ <4 x i1>, i8 }>
  store <{ <4 x i1>, i8 }> <{ <4 x i1> <i1 0, i1 0, i1 1, i1 0>, i8 30 }>, ptr %t
  %second = getelementptr i8, ptr %t, i32 1
  %byte = load i8, ptr %second
  %bools = load <4 x i1>, ptr %t
  %lane = extractelement <4 x i1> %bools, i32 2
  %kept = select i1 %lane, i8 %byte, i8 0
  %b = zext i8 %kept to i32
  %result = add i32 %a, %b
  store i32 %result, ptr addrspace(11) %out
  ret void
}
