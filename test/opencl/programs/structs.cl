// Particles that bounce in a box: nested, padded and packed structs, and one passed by value.
// launch: 16 4
// out: 16 b4fH3Bq
// value: 4fhq -0.5 -0.25 0.5 0.75 -7 5000000000
// out: 16 7B

typedef struct { float x, y; } Point;
typedef struct { Point at, speed; } Motion;
typedef struct {
    char charge;
    Motion motion;
    ushort bounces;
    uchar colour[3];
    long age;
} Particle;
typedef struct {
    Point corners[2];
    short penalty;
    long tick;
} World;
typedef struct __attribute__((packed)) {
    uchar tag;
    uint bits;
    short score;
} Record;

static Motion advance(Motion m) {
    m.at = (Point){m.at.x + m.speed.x, m.at.y + m.speed.y};
    return m;
}

kernel void structs(global Particle *particles, World world, global Record *records) {
    size_t me = get_global_id(0);
    Particle p = particles[me];
    Motion next = advance(p.motion);
    world.penalty *= me;
    if (next.at.x < world.corners[0].x || next.at.y > world.corners[me & 1].y) {
        p.motion.speed = (Point){-next.speed.y, next.speed.x};
        p.bounces++;
    } else {
        p.motion = next;
    }
    p.colour[me % 3] ^= p.charge;
    p.age = p.age / 2 + world.tick;
    particles[me] = p;
    union { float real; uint bits; } pun = {p.motion.at.x};
    records[me] = (Record){p.colour[1], pun.bits, world.penalty + p.charge};
}
