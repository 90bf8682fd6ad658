// Finds the first box of a hierarchy that holds each point, and leaves two loops at once to say so.
struct Node { float3 low; int first; float3 high; int count; };
StructuredBuffer<Node> nodes : register(t0);
StructuredBuffer<float4> points : register(t1);
RWStructuredBuffer<int2> hits : register(u2);

struct Stack {
    int items[16];
    int size;
    void push(int item) { items[size++] = item; }
    int pop() { return items[--size]; }
};

int search(float3 place, out int visited) {
    Stack stack;
    stack.size = visited = 0;
    stack.push(0);
    do {
        Node parent = nodes[stack.pop()];
        for (int child = parent.first; child < parent.first + parent.count; child++) {
            visited++;
            if (any(place < nodes[child].low) || !all(place <= nodes[child].high))
                continue;
            if (nodes[child].count == 0)
                return child;
            stack.push(child);
        }
    } while (stack.size > 0);
    return -1;
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    int visited, found = search(points[id.x].xyz, visited);
    hits[id.x] = int2(found, visited);
}
