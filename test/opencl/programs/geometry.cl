// Shades a sphere, with the geometric, common and mathematical functions.
// launch: 32 4
// in: 32 4f
// value: 4f 0.2 -0.1 3.0 1.5
// out: 32 8f

kernel void geometry(global const float4 *rays, float4 sphere, global float4 *out) {
    size_t me = get_global_id(0);
    float4 r = rays[me];
    float3 ray = normalize((float3)(r.xy, 1.5f));
    float along = dot(ray, sphere.xyz), miss = length(cross(ray, sphere.xyz));
    float4 colour = (float4)(step(0.0f, r.zw), sign(r.x), radians(90 * r.y));
    if (miss < 0.9f * sphere.w) {
        float3 hit = ray * (along - sqrt(sphere.w * sphere.w - miss * miss));
        float3 normal = (hit - sphere.xyz) / distance(hit, sphere.xyz);
        colour.xyz = clamp(-normal, 0.1f, 0.9f) * smoothstep(0.0f, 1.0f, fmax(-normal.z, 0.2f));
    }
    out[2 * me] = colour;
    float cosine, whole, sine = sincos(r.z, &cosine), part = fract(4 * r.w, &whole);
    int exponent;
    float mantissa = frexp(r.x, &exponent);
    out[2 * me + 1] = (float4)(sine - 2 * cosine, copysign(part, r.y) + whole,
                               ldexp(mantissa, 1) + exponent, exp(r.y) + floor(3 * r.z));
}
