// Vectors of three in structured buffers: alone, in arrays, and in structs that LLVM packs or not.
struct Corner { float3 place; float weight; };
struct Face { int tag; float3 edges[2]; Corner corners[2]; float last; };
struct Frame { float3 u; float3 v; };
RWStructuredBuffer<float3> points : register(u0);
RWStructuredBuffer<Face> faces : register(u1);
RWStructuredBuffer<Frame> frames : register(u2);

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    Face face = faces[id.x];
    face.edges[id.x & 1] += points[id.x];
    face.last = faces[id.x].corners[id.x & 1].weight + frames[id.x].v[id.x % 3];
    faces[id.x] = face;
    points[id.x] = face.corners[1].place;
    frames[id.x].u.z = face.tag;
}
