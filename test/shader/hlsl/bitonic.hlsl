// Sorts records by their keys, in workgroup memory.
struct Item { int key; uint2 payload; };
RWStructuredBuffer<Item> items : register(u0);
groupshared int2 places[64];

void order(inout int2 low, inout int2 high) {
    if (low.x > high.x) {
        int2 kept = low;
        low = high;
        high = kept;
    }
}

[numthreads(64, 1, 1)]
void main(uint index : SV_GroupIndex) {
    Item own = items[index];
    places[index] = int2(own.key, index);
    for (uint size = 2; size <= 64; size *= 2)
        for (uint gap = size / 2; gap > 0; gap /= 2) {
            GroupMemoryBarrierWithGroupSync();
            uint other = index ^ gap;
            if (other < index)
                continue;
            if (index & size)
                order(places[other], places[index]);
            else
                order(places[index], places[other]);
        }
    GroupMemoryBarrierWithGroupSync();
    for (uint rank = 0; rank < 64; rank++)
        if (places[rank].y == index)
            items[rank] = own;
}
