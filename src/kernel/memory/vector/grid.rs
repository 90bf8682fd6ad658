//! Finds the position in a flat list of each point of a *box*, which is a multi-dimensional range.
//!
//! Nearly every vector op walks one box, and finds each point in some list of lanes by strides. A
//! stride of zero broadcasts or reduces, and strides out of order transpose:
//!
//! ```text
//! offsets([2, 3], [3, 1]) = 0 1 2 3 4 5
//! offsets([2, 3], [0, 1]) = 0 1 2 0 1 2
//! offsets([2, 3], [1, 2]) = 0 2 4 1 3 5
//! ```

use crate::mlir::{AffineExpr, AffineMap, Attribute};

/// Returns the strides of a box of these sizes that is listed in row-major order.
pub fn strides(sizes: &[usize]) -> Vec<usize> {
    let mut strides = vec![1; sizes.len()];
    for inner in (1..sizes.len()).rev() {
        strides[inner - 1] = sizes[inner] * strides[inner];
    }
    strides
}

/// Returns the offset of each point of the box, in row-major order.
pub fn offsets(sizes: &[usize], strides: &[usize]) -> Vec<usize> {
    let dimensions = sizes.iter().zip(strides).filter(|&(&size, _)| size != 1);
    dimensions.fold(vec![0], |outer, (&size, &stride)| {
        outer.iter().flat_map(|start| (0..size).map(move |step| start + step * stride)).collect()
    })
}

/// Projects each point of the box onto `dimensions`, and returns its offset in a row-major vector
/// that has only those dimensions, in that order. For example, `projected([2, 3], [0])` is `0 0 0 1
/// 1 1`.
pub fn projected(sizes: &[usize], dimensions: &[usize]) -> Vec<usize> {
    let own_sizes = Vec::from_iter(dimensions.iter().map(|&dimension| sizes[dimension]));
    let mut box_strides = vec![0; sizes.len()];
    for (&dimension, stride) in dimensions.iter().zip(strides(&own_sizes)) {
        box_strides[dimension] += stride;
    }
    offsets(sizes, &box_strides)
}

/// Returns the item of `list` at each of `offsets`.
pub fn pick<T: Copy>(list: &[T], offsets: &[usize]) -> Vec<T> {
    offsets.iter().map(|&offset| list[offset]).collect()
}

/// Returns the input dimension that each result of an affine map names, with None for a result that
/// is the constant zero. The whole answer is None if any result is something else.
pub fn map_dimensions(map: Attribute) -> Option<Vec<Option<usize>>> {
    let dimension = |result| match result {
        AffineExpr::Input(dimension) => Some(Some(dimension)),
        AffineExpr::Constant(0) => Some(None),
        _ => None,
    };
    AffineMap::read(map)?.results.into_iter().map(dimension).collect()
}
