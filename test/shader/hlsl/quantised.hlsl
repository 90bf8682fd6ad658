// A layer of a network with int8 weights and half scales, and a 64-bit hash of what it gives.
struct Block { uint scale; uint weights[4]; };
struct Result { uint64_t hash; float value; uint bits; };
StructuredBuffer<Block> blocks : register(t0);
StructuredBuffer<uint4> inputs : register(t1);
RWStructuredBuffer<Result> results : register(u2);

[numthreads(16, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    Result result = (Result)0;
    for (uint column = 0; column < 3; column++) {
        Block block = blocks[id.x * 3 + column];
        int sum = 0;
        for (uint i = 0; i < 4; i++)
            sum = dot4add_i8packed(block.weights[i], inputs[column][i], sum);
        result.value += sum * f16tof32(block.scale);
        result.hash = (result.hash ^ uint(sum)) * 0x100000001b3ull;
    }
    uint low = uint(result.hash);
    result.bits = reversebits(low) << 18 | countbits(low) << 12 | firstbithigh(low) << 6 | firstbitlow(low);
    results[id.x] = result;
}
