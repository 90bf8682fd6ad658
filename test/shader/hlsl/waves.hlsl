// Each of the wave operations, with every lane active.
struct Answer { uint lanes; uint sum; int most; uint votes; uint next; };
StructuredBuffer<uint> keys : register(t0);
RWStructuredBuffer<Answer> answers : register(u1);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint key = keys[id.x];
    Answer answer;
    answer.lanes = WaveGetLaneCount();
    answer.sum = WaveActiveSum(key);
    answer.most = WaveActiveMax(int(key) - 3);
    answer.votes = WaveActiveCountBits(key > 2) << 3 | uint(WaveActiveAnyTrue(key == 0)) << 2
        | uint(WaveActiveAllTrue(key < 5)) << 1 | WaveIsFirstLane();
    answer.next = WaveReadLaneAt(key, (WaveGetLaneIndex() + 1) % answer.lanes);
    answers[id.x] = answer;
}
