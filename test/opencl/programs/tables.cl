// Formats quantities from constant tables and strings.
// launch: 32 4
// in: 32 I
// out: 32 24B
// out: 32 f

typedef struct {
    char name[6];
    short scale;
    float2 range;
} Unit;

constant char digits[] = "0123456789abcdef";
constant Unit units[] = {{"mm", 1, (float2)(0, 1)}, {"inch", -25, (float2)(2.5f, -4)}, {"yard"}};
constant int weights[3][4] = {{3, -1, 4, 1}, {0}, {5, 9, -2}};
constant ushort sparse[40] = {7, 11};
constant char *constant verdicts[] = {"low", "fair", "high"};

static global char *append(global char *to, constant char *text) {
    while (*text) *to++ = *text++;
    return to;
}

kernel void tables(global const uint *numbers, global char *lines, global float *scaled) {
    size_t me = get_global_id(0);
    uint n = numbers[me];
    constant Unit *unit = &units[n % 3];
    global char *line = lines + 24 * me, *end = line;
    for (int shift = 12; shift >= 0; shift -= 4) *end++ = digits[n >> shift & 15];
    end = append(append(end, n & 16 ? " of " : ", "), unit->name);
    end = append(end, verdicts[(n >> 8) % 3]);
    line[23] = end - line;
    const int primes[] = {2, 3, 5, 7, 11};
    scaled[me] = unit->range.y * unit->scale + weights[me % 3][n >> 30] * primes[n % 5];
    scaled[me] += sparse[me];
}
