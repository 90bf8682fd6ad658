; A pointer just before an array is less than its start, so a loop that counts down ends.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.group.id(i32 0)
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 %id)
  %x = load i32, ptr addrspace(11) %out
  %a = alloca [4 x i32]
  %p = getelementptr i32, ptr %a, i32 %x
  %is_before = icmp ult ptr %p, %a
  %is_inside = icmp uge ptr %p, %a
  %before = select i1 %is_before, i32 1, i32 0
  %inside = select i1 %is_inside, i32 2, i32 0
  %result = or i32 %before, %inside
  store i32 %result, ptr addrspace(11) %out
  ret void
}
