// Local arrays of resources, which are copied, passed on and indexed by data.
RWStructuredBuffer<int> even : register(u0);
RWStructuredBuffer<int> odd : register(u1);
RWStructuredBuffer<int> rest : register(u2);

void add(RWStructuredBuffer<int> pools[3], uint which, uint at, int amount) { pools[which][at] += amount; }

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    RWStructuredBuffer<int> first[3] = {even, odd, rest};
    RWStructuredBuffer<int> second[3] = first;
    second[id.x % 3] = rest;
    add(second, id.x & 1, id.x, 100);
    first[2][id.x] += first[id.x & 1][id.x];
}
