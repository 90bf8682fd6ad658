// Appends the spheres that no plane rejects.
[[vk::binding(0)]] cbuffer Frustum { float4 planes[4]; };
[[vk::binding(1)]] StructuredBuffer<float4> spheres;
[[vk::binding(2)]] AppendStructuredBuffer<uint> visible;

bool isInside(float4 sphere) {
    for (int i = 0; i < 4; i++)
        if (dot(planes[i], float4(sphere.xyz, 1)) < -sphere.w)
            return false;
    return true;
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    if (isInside(spheres[id.x]))
        visible.Append(id.x);
}
