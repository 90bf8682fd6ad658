// One step of softened gravity. A body's mass is the magnitude of its w.
// launch: 32 8
// in: 32 4f
// out: 32 4f
// out: 32 3f
// value: 2f 0.05 0.25

kernel void nbody(global const float4 *bodies, global float4 *moved, global float *velocities,
                  float2 step_and_softening) {
    size_t me = get_global_id(0);
    float4 self = bodies[me];
    float3 pull = 0;
    for (size_t other = 0; other < get_global_size(0); other++) {
        if (other == me) continue;
        float3 to = bodies[other].xyz - self.xyz;
        float inverse = rsqrt(dot(to, to) + step_and_softening.y);
        pull += to * (fabs(bodies[other].w) * inverse * inverse * inverse);
    }
    float3 velocity = fma(pull, step_and_softening.xxx, vload3(me, velocities));
    self.xyz += velocity * step_and_softening.x;
    moved[me] = self;
    vstore3(velocity, me, velocities);
}
