// Each invocation reads from its own one of several buffers, and writes to one of two.
StructuredBuffer<uint> palettes[3] : register(t0);
RWStructuredBuffer<uint> even : register(u3);
RWStructuredBuffer<uint> odd : register(u4);

void put(RWStructuredBuffer<uint> buffer, uint at, uint value) { buffer[at] = value; }

[numthreads(16, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID) {
    uint colour = palettes[NonUniformResourceIndex(id.x % 3)][id.x / 3] + palettes[group.x][0];
    if (colour & 1)
        put(odd, id.x, colour);
    else
        put(even, id.x, colour);
}
