; Each invocation stores one byte of a number that is not an i32, and none is lost.
target triple = "spirv1.6-unknown-vulkan1.3-compute"
%Mixed = type target("spirv.VulkanBuffer", [0 x { i64, float, half, i16 }], 12, 1)
%Triples = type target("spirv.VulkanBuffer", [0 x <3 x float>], 12, 1)
%Copy = type target("spirv.VulkanBuffer", [0 x i32], 12, 1)
@tile = internal addrspace(3) global { double, float, half, i16 } undef
define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="16,1,1" {
entry:
  %id = call i32 @llvm.spv.thread.id(i32 0)
  %mixed = call %Mixed @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
  %triples = call %Triples @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  %copy = call %Copy @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr null)
  %count = add i32 %id, 1
  %byte = trunc i32 %count to i8
  %record = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Mixed %mixed, i32 0)
  %p = getelementptr i8, ptr addrspace(11) %record, i32 %id
  store i8 %byte, ptr addrspace(11) %p
  ; The last four bytes are LLVM's padding, which the host's buffer lacks.
  %triple = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Triples %triples, i32 1)
  %q = getelementptr i8, ptr addrspace(11) %triple, i32 %id
  store i8 %byte, ptr addrspace(11) %q
  %r = getelementptr i8, ptr addrspace(3) @tile, i32 %id
  store i8 %byte, ptr addrspace(3) %r
  call void @llvm.spv.group.memory.barrier.with.group.sync()
  %word = and i32 %id, 3
  %s = getelementptr i32, ptr addrspace(3) @tile, i32 %word
  %x = load i32, ptr addrspace(3) %s
  %out = call ptr addrspace(11) @llvm.spv.resource.getpointer(%Copy %copy, i32 %id)
  store i32 %x, ptr addrspace(11) %out
  ret void
}
