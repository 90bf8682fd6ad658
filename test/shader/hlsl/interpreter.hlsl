// A stack machine: a switch in a loop, with cases that fall through, continue and return.
StructuredBuffer<uint> code : register(t0);
RWStructuredBuffer<uint> values : register(u1);

uint execute(uint input) {
    uint stack[8] = {input, 0, 0, 0, 0, 0, 0, 0}, top = 0;
    for (uint at = 0, steps = 0; steps < 500; steps++) {
        uint word = code[at++], operand = word >> 8;
        switch (word & 255) {
        case 0: return steps;
        case 1: stack[++top] = operand; break;
        case 2: stack[top + 1] = stack[top]; top++; break;
        case 3: stack[top] = -stack[top];
        case 4: top--; stack[top] += stack[top + 1]; break;
        case 5: stack[top] *= operand; break;
        case 6: stack[top] >>= operand; break;
        case 7: stack[top] &= operand; break;
        case 8:
            if (stack[top--] != 0)
                continue;
        default: at = operand;
        }
    }
    return ~stack[0];
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) { values[id.x] = execute(values[id.x]); }
