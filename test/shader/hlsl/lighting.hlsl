// Shades points by the lights in a constant buffer, whose members HLSL packs into rows of 16 bytes.
struct Light { float3 place; float range; float3 colour; };
cbuffer Scene : register(b0) {
    float3 eye;
    float shine;
    Light lights[3];
    float weights[3];
    uint count;
};
struct Surface { float3 place; float3 u; float3 v; };
StructuredBuffer<Surface> surfaces : register(t1);
RWStructuredBuffer<float4> colours : register(u2);

[numthreads(16, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    Surface surface = surfaces[id.x];
    float3 normal = normalize(cross(surface.u, surface.v)), sum = 0;
    for (uint i = 0; i < count; i++) {
        float3 way = lights[i].place - surface.place;
        float fade = 1 - smoothstep(0.0, lights[i].range, length(way));
        [branch] if (fade <= 0)
            continue;
        way = normalize(way);
        float mirrored = saturate(dot(reflect(-way, normal), normalize(eye - surface.place)));
        float amount = max(dot(normal, way), 0.0) + pow(mirrored + 0.01, shine);
        sum += lights[i].colour * (amount * fade * weights[i]);
    }
    colours[id.x] = float4(sum, any(sum > 0.5));
}
