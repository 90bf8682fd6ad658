// One step of gravity, with its constants pushed.
struct Body { float4 place; float4 speed; };
struct Step { float seconds; float softening; };
[[vk::push_constant]] Step constants;
StructuredBuffer<Body> before : register(t0);
RWStructuredBuffer<Body> after : register(u1);

float3 pull(Body on, Body by) {
    float3 way = by.place.xyz - on.place.xyz;
    float near = rsqrt(dot(way, way) + constants.softening);
    return way * (by.place.w * near * near * near);
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint count, stride;
    before.GetDimensions(count, stride);
    if (id.x >= count)
        return;
    Body own = before[id.x];
    for (uint other = 0; other < count; other++)
        own.speed.xyz += pull(own, before[other]) * constants.seconds;
    own.place.xyz += own.speed.xyz * constants.seconds;
    after[id.x] = own;
}
