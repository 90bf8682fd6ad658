// Each workgroup's exclusive prefix sums, by a sweep up a tree and one down.
RWStructuredBuffer<uint> data : register(u0);
RWStructuredBuffer<uint> totals : register(u1);
groupshared uint tree[128];

[numthreads(64, 1, 1)]
void main(uint3 group : SV_GroupID, uint index : SV_GroupIndex) {
    uint base = group.x * 128, stride = 1;
    tree[index] = data[base + index];
    tree[index + 64] = data[base + index + 64];
    for (uint count = 64; count > 0; count /= 2, stride *= 2) {
        GroupMemoryBarrierWithGroupSync();
        if (index < count)
            tree[stride * (2 * index + 2) - 1] += tree[stride * (2 * index + 1) - 1];
    }
    if (index == 0) {
        totals[group.x] = tree[127];
        tree[127] = 0;
    }
    for (uint count = 1; count < 128; count *= 2) {
        stride /= 2;
        GroupMemoryBarrierWithGroupSync();
        if (index < count) {
            uint a = stride * (2 * index + 1) - 1, b = a + stride, kept = tree[a];
            tree[a] = tree[b];
            tree[b] += kept;
        }
    }
    GroupMemoryBarrierWithGroupSync();
    data[base + index] = tree[index];
    data[base + index + 64] = tree[index + 64];
}
