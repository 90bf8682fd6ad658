// Filters samples by a matrix, and keeps running sums in records that clang packs against alignment.
struct Sums { float last; double total; uint64_t count; uint flags; };
cbuffer Settings : register(b0) { float3 gains[2]; float bias; };
cbuffer Placed : register(b3) { float3 near[2] : packoffset(c0); float4 placed : packoffset(c5); };
RWStructuredBuffer<Sums> sums : register(u1);
RWBuffer<int> samples : register(u2);

float offset() {
    static float first = placed.y + bias;
    return first++;
}

[numthreads(8, 2, 1)]
void main(uint index : SV_GroupIndex) {
    float3x3 sobel = {1, 2, 1, 0, 0, 0, -1, -2, -1};
    float1 part = frac(float1(samples[index] * 0.25));
    Sums own = sums[index];
    own.last = sobel[index % 3][index / 3 % 3] * gains[index & 1].z + part.x + offset() * offset();
    own.total += own.last;
    own.count += 0xffffffffu;
    own.flags = __builtin_spirv_workgroup_size(0) * 10 + __builtin_spirv_workgroup_size(1);
    sums[index] = own;
    samples[index] /= 2;
}
