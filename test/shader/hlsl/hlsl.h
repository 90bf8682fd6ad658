// Debian's clang has no hlsl.h. This declares what the shaders beside it use, from its builtins.

#define BUILTIN(name) __attribute__((clang_builtin_alias(__builtin_##name)))
#define VECTORS(T) typedef vector<T, 2> T##2; typedef vector<T, 3> T##3; typedef vector<T, 4> T##4;

typedef unsigned int uint;
typedef unsigned long uint64_t;
VECTORS(float) VECTORS(int) VECTORS(uint) VECTORS(bool)
typedef matrix<float, 3, 3> float3x3;

#define ONE(T, name, builtin) BUILTIN(builtin) T name(T);
#define TWO(T, name, builtin) BUILTIN(builtin) T name(T, T);
#define THREE(T, name, builtin) BUILTIN(builtin) T name(T, T, T);
#define NUMBERS(T) \
    TWO(T, min, elementwise_min) TWO(T, max, elementwise_max) THREE(T, clamp, hlsl_elementwise_clamp)
#define FLOATS(T) \
    NUMBERS(T) ONE(T, abs, elementwise_abs) ONE(T, floor, elementwise_floor) \
    ONE(T, sqrt, elementwise_sqrt) ONE(T, sin, elementwise_sin) ONE(T, exp, elementwise_exp) \
    ONE(T, log10, elementwise_log10) TWO(T, pow, elementwise_pow) TWO(T, step, hlsl_step) \
    ONE(T, rsqrt, hlsl_elementwise_rsqrt) ONE(T, frac, hlsl_elementwise_frac) \
    ONE(T, saturate, hlsl_elementwise_saturate) THREE(T, lerp, hlsl_lerp) THREE(T, mad, hlsl_mad)

NUMBERS(int) NUMBERS(uint) FLOATS(float) FLOATS(float3) FLOATS(float4)
typedef vector<float, 1> float1;
ONE(float1, frac, hlsl_elementwise_frac)
ONE(float3, normalize, hlsl_normalize)
TWO(float3, cross, hlsl_crossf32)
BUILTIN(hlsl_dot) float dot(float3, float3);
BUILTIN(hlsl_dot) float dot(float4, float4);
BUILTIN(hlsl_any) bool any(bool3);
BUILTIN(hlsl_all) bool all(bool3);
BUILTIN(hlsl_select) float3 select(bool3, float3, float3);
BUILTIN(hlsl_dot4add_i8packed) int dot4add_i8packed(uint, uint, int);
BUILTIN(hlsl_elementwise_f16tof32) float f16tof32(uint);
ONE(uint, firstbitlow, hlsl_elementwise_firstbitlow)
ONE(uint, firstbithigh, hlsl_elementwise_firstbithigh)
ONE(uint, countbits, elementwise_popcount)
ONE(uint, reversebits, elementwise_bitreverse)
ONE(uint, NonUniformResourceIndex, hlsl_resource_nonuniformindex)
inline float length(float3 v) { return __builtin_spirv_length(v); }
inline float3 reflect(float3 v, float3 n) { return __builtin_spirv_reflect(v, n); }
inline float smoothstep(float a, float b, float x) { return __builtin_spirv_smoothstep(a, b, x); }

#define WAVE(name) BUILTIN(hlsl_##name) __attribute__((convergent))
WAVE(group_memory_barrier_with_group_sync) void GroupMemoryBarrierWithGroupSync();
WAVE(wave_get_lane_index) uint WaveGetLaneIndex();
WAVE(wave_get_lane_count) uint WaveGetLaneCount();
WAVE(wave_is_first_lane) bool WaveIsFirstLane();
WAVE(wave_active_sum) uint WaveActiveSum(uint);
WAVE(wave_active_max) int WaveActiveMax(int);
WAVE(wave_active_min) uint WaveActiveMin(uint);
WAVE(wave_active_any_true) bool WaveActiveAnyTrue(bool);
WAVE(wave_active_all_true) bool WaveActiveAllTrue(bool);
WAVE(wave_active_count_bits) uint WaveActiveCountBits(bool);
WAVE(wave_read_lane_at) uint WaveReadLaneAt(uint, uint);
