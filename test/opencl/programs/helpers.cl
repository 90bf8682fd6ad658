// Number theory through calls that stay calls, with out-parameters and narrow arguments.
// launch: 32 4
// in: 32 2i 1 30000
// out: 32 6i

#define CALLED __attribute__((noinline))

typedef struct { int low, high, steps[3]; } Span;

CALLED int euclid(int a, int b, int *x, int *y) {
    int u = 0, v = 1;
    *x = 1, *y = 0;
    while (b) {
        int q = a / b, r = a % b, s = *x - q * u, t = *y - q * v;
        a = b, b = r, *x = u, *y = v, u = s, v = t;
    }
    return a;
}

CALLED bool split(char bias, ushort value, bool negate, global int *rest) {
    if (rest) *rest = (negate ? -value : value) + bias;
    return value % 3 == 0;
}

CALLED Span widen(Span span, int by) {
    span.low -= by;
    span.steps[by % 3] = span.high += by;
    return span;
}

CALLED void larger(int *a, int *b, int **chosen) { *chosen = *a > *b ? a : b; }

kernel void helpers(global const int2 *pairs, global int *out) {
    int2 pair = pairs[get_global_id(0)];
    out += 6 * get_global_id(0);
    int x, y, *chosen;
    out[0] = euclid(pair.x, pair.y, &x, &y);
    larger(&x, &y, &chosen);
    *chosen *= 2;
    out[1] = x - y;
    out[2] = split(pair.x, 2 * pair.y, x < 0, pair.x & 1 ? &out[3] : 0);
    Span first = {x, y, {1, 2, 3}}, second = widen(first, pair.y);
    out[4] = first.low + first.steps[1];
    out[5] = second.low * 3 + second.steps[pair.x % 3];
}
