// Sharpens an image and blends in a resampled one, with a constant and a passed sampler.
// PoCL declares the image functions only for OpenCL C 3.0.
// launch: 8x4 4x2
// standard: CL3.0
// in-image: 8x4 4f
// in-image: 5x3 4f
// sampler:
// out-image: 8x4 4f

constant sampler_t edge =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

static float4 texel(read_only image2d_t image, int2 at) { return read_imagef(image, edge, at); }

kernel void images(read_only image2d_t photo, read_only image2d_t texture, sampler_t tiled,
                   write_only image2d_t result) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sharp = 3 * read_imagef(photo, at);
    sharp -= texel(photo, at + (int2)(1, 0)) + texel(photo, at - (int2)(0, 1));
    float2 uv = convert_float2(at) * 1.75f / convert_float2(get_image_dim(result));
    float4 colour = mix(sharp, read_imagef(texture, tiled, uv), 0.25f);
    colour.w = get_image_width(texture) * 10 + get_image_height(texture);
    write_imagef(result, at, colour.zyxw);
}
