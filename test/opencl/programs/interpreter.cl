// A stack machine that runs random byte code, with fall-through, sparse cases and gotos.
// launch: 32 4
// in: 256 B
// out: 32 2I

enum Op { PUSH, ADD, SUBTRACT, MULTIPLY, DUPLICATE, SWAP, SKIP, LOOP, CLASSIFY, HALT = 15 };

static uint classify(ulong key) {
    switch (key) {
    case 0: return 17;
    case 1: case 3: return 4;
    case 0x100000002: return 99;
    case 0x300000000: return 1234;
    default: return key >> 31;
    }
}

kernel void interpreter(constant uchar *code, global uint2 *results) {
    uint stack[8] = {1, 2, 3}, top = 2, steps = 0;
    uchar pc = get_global_id(0) * 8;
    while (steps++ < 60) {
        uchar operand = code[pc] >> 4;
        uint *a = &stack[top % 8], *b = &stack[(top - 1) % 8];
        switch (code[pc++] & 15) {
        case PUSH: stack[++top % 8] = operand; break;
        case SUBTRACT: *a = -*a; // Falls through.
        case ADD: *b += *a; top--; break;
        case MULTIPLY: *b *= *a | 1; top--; break;
        case DUPLICATE: stack[++top % 8] = *a; continue;
        case SWAP: { uint held = *a; *a = *b; *b = held; break; }
        case SKIP: if (*a & 1) pc += operand; break;
        case LOOP: if (--*a % 4) pc -= operand; break;
        case CLASSIFY: case 9: case 10: *a += classify((ulong)(*b & 3) << 32 | operand & 3); break;
        case HALT: if (operand > 9) goto done; // Falls through.
        default:
            switch (operand & 3) {
            case 0: *a ^= 0x55; break;
            case 1: *a += 1000; break;
            case 2: *a <<= 3; break;
            case 3: *a = ~*a; break;
            }
        }
        stack[0] += pc;
    }
done:
    results[get_global_id(0)] = (uint2)(stack[top % 8] + 31 * stack[0], steps);
}
