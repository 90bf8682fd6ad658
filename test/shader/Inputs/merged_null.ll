; A pointer that is null stays null through a select and a phi.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%B = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.spv.group.id(i32 0)
  %buffer = call %B @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%B %buffer, i32 %id)
  %x = load i32, ptr addrspace(11) %out
  %a = alloca i32
  store i32 7, ptr %a
  %is_zero = icmp eq i32 %x, 0
  %selected = select i1 %is_zero, ptr null, ptr %a
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %merge, label %other
other:
  br label %merge
merge:
  %p = phi ptr [ null, %entry ], [ %selected, %other ]
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %end, label %read
read:
  %loaded = load i32, ptr %p
  br label %end
end:
  %value = phi i32 [ -1, %merge ], [ %loaded, %read ]
  %is_above_null = icmp ugt ptr %selected, null
  %bonus = select i1 %is_above_null, i32 100, i32 0
  %result = add i32 %value, %bonus
  store i32 %result, ptr addrspace(11) %out
  ret void
}
