; An atomic changes whichever member its offset lands on, whatever type that has.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%Mixed = type target("spirv.VulkanBuffer", [0 x { [1 x i32], float, i64 }], 12, 1)
%Copy = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
%Sums = type target("spirv.VulkanBuffer", [0 x { [2 x float], i32 }], 12, 1)
@tile = internal addrspace(3) global { [1 x i32], float, double } undef
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="4,1,1" {
entry:
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %mixed = call %Mixed @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %copy = call %Copy @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  %sums = call %Sums @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr null)
  %record = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Mixed %mixed, i32 0)
  %p = getelementptr { [1 x i32], float, i64 }, ptr addrspace(11) %record, i32 0, i32 0, i32 %id
  %old = atomicrmw add ptr addrspace(11) %p, i32 10 monotonic
  %q = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %old, ptr addrspace(3) %q
  atomicrmw add ptr addrspace(3) %q, i32 20 monotonic
  %x = load i32, ptr addrspace(3) %q
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Copy %copy, i32 %id)
  store i32 %x, ptr addrspace(11) %out
  ; The mask keeps this one from the i32, on which it would be refused.
  %bit = and i32 %id, 1
  %second = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Sums %sums, i32 1)
  %r = getelementptr float, ptr addrspace(11) %second, i32 %bit
  atomicrmw fadd ptr addrspace(11) %r, float 1.0 monotonic
  ret void
}
