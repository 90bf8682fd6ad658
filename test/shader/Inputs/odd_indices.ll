; An index of any width is signed.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
@table = internal addrspace(10) global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.group.id(i32 0)
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 %id)
  %x = load i32, ptr addrspace(11) %out
  %middle = getelementptr i32, ptr addrspace(10) @table, i32 4
  %narrow = trunc i32 %x to i3
  %p = getelementptr i32, ptr addrspace(10) %middle, i3 %narrow
  %a = load i32, ptr addrspace(10) %p
  %long = sext i32 %x to i40
  %q = getelementptr i32, ptr addrspace(10) %middle, i40 %long
  %b = load i32, ptr addrspace(10) %q
  %whole = add i32 %x, 4
  %wide = zext i32 %whole to i128
  %r = getelementptr [8 x i32], ptr addrspace(10) @table, i32 0, i128 %wide
  %c = load i32, ptr addrspace(10) %r
  %sum = add i32 %a, %b
  %result = add i32 %sum, %c
  store i32 %result, ptr addrspace(11) %out
  ret void
}
