"""Prints a large deterministic library of compute shaders in HLSL: gen_hlsl.py SHADERS."""

import random
import sys

dice = random.Random(1)
print("RWStructuredBuffer<float> a:register(u0); RWStructuredBuffer<int> b:register(u1);")
print("StructuredBuffer<float4> v:register(t2); groupshared float l[64];")
for number in range(int(sys.argv[1])):
    print(f'[shader("compute")] [numthreads(64,1,1)] void f{number}')
    print(
        "(uint g:SV_DispatchThreadID,uint t:SV_GroupIndex){float x=a[g];int y=b[g];float4 w=v[g];"
    )
    for _ in range(50):
        c = dice.randrange(2, 999)
        statements = [
            f"x=x*{c}.5+a[g+{c}];",
            f"y=(y^{c})*b[g+{c}]+(y>>{c % 7 + 1});",
            f"if(y>{c}){{a[g+{c}]=x;y-=b[{c}];}}else x=sqrt(x+{c});",
            f"for(int i=0;i<y;i++){{x+=a[i*{c}+y];if(x>{c})break;}}",
            f"w=w.yzwx*v[g+{c}]+x;",
            f"l[t]=x;GroupMemoryBarrierWithGroupSync();x+=l[t^{c % 16}];",
            f"y+=WaveActiveSum(uint(x)+{c});",
            f"x=max(sin(x),float(y))+dot(w,v[{c}]);",
        ]
        print(dice.choice(statements))
    print("a[g]=x+w.x;b[g]=y;}")
