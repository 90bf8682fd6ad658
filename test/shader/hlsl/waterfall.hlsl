// Serves one key at a time. Only the lanes with that key are active before the `break`, and all are
// after it. Once clang has joined those two blocks, nothing but the convergence tokens says so.
StructuredBuffer<uint> keys : register(t0);
struct Answer { uint lanes; uint sumOfKey; uint turn; uint sum; };
RWStructuredBuffer<Answer> answers : register(u1);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint key = keys[id.x], turn;
    for (turn = 0;; turn++)
        if (key == WaveActiveMin(key)) {
            answers[id.x].sumOfKey = WaveActiveSum(id.x);
            break;
        }
    answers[id.x].sum = WaveActiveSum(id.x);
    answers[id.x].lanes = WaveGetLaneCount();
    answers[id.x].turn = turn;
}
