"""long_chain.py LINKS CALLS: prints a shader in which each function passes a pointer on."""

import sys

links, calls = map(int, sys.argv[1:])
print('target triple = "spirv1.6-unknown-vulkan1.3-compute"')
print("@shared = internal addrspace(3) global i32 undef")
for link in range(links):
    print(f"define hidden void @f{link}(ptr addrspace(3) %p) alwaysinline {{")
    print("%x = load i32, ptr addrspace(3) %p\n%y = mul i32 %x, %x")
    print("store i32 %y, ptr addrspace(3) %p")
    print(f"call void @f{link - 1}(ptr addrspace(3) %p)\n" * calls * (link > 0) + "ret void\n}")
print('define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {')
print(f"call void @f{links - 1}(ptr addrspace(3) @shared)\nret void\n}}")
