//! Converts between OpenCL C's names for image types and the operands of `OpTypeImage`.
//!
//! The *numbers* of an image are those operands after the sampled type: dimension, depth, arrayed,
//! multisampled, sampled, format and access qualifier. `image2d_array_wo` is `[1, 0, 1, 0, 0, 0, 1]`.

use khronos::Dim;

/// Returns an image type's name, such as `image2d_array`, without its access qualifier.
pub fn image_name(numbers: &[u32]) -> String {
    let dim = match Dim::from_u32(numbers[0]) {
        Some(Dim::Dim1D) => "1d",
        Some(Dim::Dim3D) => "3d",
        Some(Dim::DimBuffer) => "1d_buffer",
        _ => "2d",
    };
    let words = [(2, "_array"), (3, "_msaa"), (1, "_depth")];
    format!(
        "image{dim}{}",
        String::from_iter(words.map(|(at, word)| if numbers[at] == 1 { word } else { "" }))
    )
}

/// Returns the numbers for an image type's name, which may end in `_ro`, `_wo` or `_rw`.
pub fn image_numbers(name: &str) -> Option<Vec<u32>> {
    let dim = match name.strip_prefix("image")?.get(..2)? {
        _ if name.contains("buffer") => Dim::DimBuffer,
        "1d" => Dim::Dim1D,
        "2d" => Dim::Dim2D,
        "3d" => Dim::Dim3D,
        _ => return None,
    };
    let [is_depth, is_array, is_msaa] =
        ["depth", "array", "msaa"].map(|word| name.contains(word).into());
    let access =
        ["_wo", "_rw"].iter().position(|end| name.ends_with(end)).map_or(0, |at| at as u32 + 1);
    Some(vec![dim as u32, is_depth, is_array, is_msaa, 0, 0, access])
}
