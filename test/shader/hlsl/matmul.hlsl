// A product of matrices, in tiles that a workgroup shares. No size is a multiple of the tile's.
cbuffer Sizes : register(b0) { uint rows; uint inner; uint columns; };
StructuredBuffer<float> left : register(t1);
StructuredBuffer<float> right : register(t2);
RWStructuredBuffer<float> product : register(u3);
groupshared float leftTile[8][8];
groupshared float rightTile[8][8];

[numthreads(8, 8, 1)]
void main(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID) {
    float sum = 0;
    for (uint start = 0; start < inner; start += 8) {
        uint2 k = start + local.xy;
        leftTile[local.y][local.x] = id.y < rows && k.x < inner ? left[id.y * inner + k.x] : 0;
        rightTile[local.y][local.x] = id.x < columns && k.y < inner ? right[k.y * columns + id.x] : 0;
        GroupMemoryBarrierWithGroupSync();
        [unroll] for (uint i = 0; i < 8; i++)
            sum = mad(leftTile[local.y][i], rightTile[i][local.x], sum);
        GroupMemoryBarrierWithGroupSync();
    }
    if (id.y < rows && id.x < columns)
        product[id.y * columns + id.x] = sum;
}
