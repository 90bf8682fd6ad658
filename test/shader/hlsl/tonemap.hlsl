// Blurs and tone-maps typed buffers.
Buffer<float4> source : register(t0);
RWBuffer<float4> target : register(u1);
RWBuffer<uint> levels : register(u2);
static const float taps[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint width;
    target.GetDimensions(width);
    float4 sum = 0;
    [loop] for (int i = 0; i < 5; i++)
        sum += source[clamp(int(id.x) + i - 2, 0, int(width) - 1)] * taps[i];
    float3 mapped = 1 - exp(-sum.rgb);
    target[id.x] = float4(select(mapped < 0.5, mapped, sqrt(mapped)), 1);
    target[id.x].a = lerp(0.25, log10(sum.a + 1), 0.5);
    levels[id.x] += uint(floor(source[id.x].g));
}
