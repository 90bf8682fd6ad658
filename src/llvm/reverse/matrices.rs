//! Expands the instructions on `OpTypeMatrix` into operations on vectors.
//!
//! A matrix is an array of column vectors, so a product is a sum of columns, each scaled by one
//! lane of the other operand. For a matrix of two columns:
//!
//! ```text
//! OpMatrixTimesVector %m %v    ->    0 + splat(%v[0]) * %m[0] + splat(%v[1]) * %m[1]
//! ```
//!
//! Upstream's tests check the order and the names of the instructions.

use super::body::Body;
use super::fault::{Result, unsupported_operands};
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Opcode::{self, *};

/// Translates a product or a transposition.
pub fn translate(body: &mut Body, opcode: Opcode, ty: Type, operands: &[Value]) -> Result<Value> {
    let column_count = |matrix: &Type| match matrix {
        Type::Array(column, count @ 2..=16) if matches!(**column, Type::Vector(..)) => {
            Ok(*count as u32)
        }
        _ => Err(unsupported_operands()),
    };
    match (opcode, operands) {
        (MatrixTimesScalar, [matrix, scalar]) => {
            let (count, rows) =
                (column_count(&matrix.ty)?, matrix.ty.part(0).map_or(1, |it| it.lanes().1));
            let factor = named_splat(body, scalar, rows, None);
            matrix_of(body, &ty, count, |body, at| {
                let column = extract_column(body, matrix, at);
                arithmetic(body, "fmul", &column, &factor)
            })
        }
        (MatrixTimesVector, [matrix, vector]) => {
            let count = column_count(&matrix.ty)?;
            Ok(linear_combination(body, &ty, vector, count, |body, at| {
                extract_column(body, matrix, at)
            }))
        }
        (VectorTimesMatrix, [vector, matrix]) => {
            let count = column_count(&matrix.ty)?;
            Ok(linear_combination(body, &ty, vector, vector.ty.lanes().1, |body, row| {
                (0..count).fold(ty.poison(), |whole, at| {
                    let column = extract_column(body, matrix, at);
                    let element = body.lane(&column, row);
                    body.with_lane(&whole, &element, at)
                })
            }))
        }
        (MatrixTimesMatrix, [left, right]) => {
            let (inner, count) = (column_count(&left.ty)?, column_count(&ty)?);
            let column_type = ty.part(0).cloned().expect("it has columns");
            matrix_of(body, &ty, count, |body, at| {
                let weights = extract_column(body, right, at);
                linear_combination(body, &column_type, &weights, inner, |body, at| {
                    extract_column(body, left, at)
                })
            })
        }
        (OuterProduct, [column, row]) => matrix_of(body, &ty, column_count(&ty)?, |body, at| {
            let factor = body.lane(row, at);
            let factor = named_splat(body, &factor, column.ty.lanes().1, None);
            arithmetic(body, "fmul", column, &factor)
        }),
        (Transpose, [matrix]) => {
            let (own, count) = (column_count(&matrix.ty)?, column_count(&ty)?);
            let all = Vec::from_iter((0..own).map(|at| extract_column(body, matrix, at)));
            matrix_of(body, &ty, count, |body, row| gather_row(body, &all, row, own == count))
        }
        _ => Err(unsupported_operands()),
    }
}

fn extract_column(body: &mut Body, matrix: &Value, at: u32) -> Value {
    let ty = matrix.ty.part(0).unwrap_or(&matrix.ty).clone();
    body.emit(ty, format_args!("extractvalue {matrix}, {at}"))
}

/// Returns a row of the matrix that has these columns. If the matrix is 2 by 2 or 4 by 4, the row
/// is made with shuffles, and otherwise lane by lane.
fn gather_row(body: &mut Body, columns: &[Value], at: u32, is_square: bool) -> Value {
    let (lane, lanes) = columns[0].ty.lanes();
    match columns {
        [a, b] if is_square => body.shuffle(a, b, &[at, at + lanes]),
        [_, _, _, _] if is_square => {
            let [low, high] =
                [&columns[..2], &columns[2..]].map(|pair| gather_row(body, pair, at, true));
            body.shuffle(&low, &high, &[0, 1, 2, 3])
        }
        _ => columns.iter().zip(0..).fold(
            lane.clone().repeated(columns.len() as u32).poison(),
            |whole, (column, place)| {
                let element = body.lane(column, at);
                body.emit(
                    whole.ty.clone(),
                    format_args!("insertelement {whole}, {element}, i64 {place}"),
                )
            },
        ),
    }
}

/// Emits the binary instruction `name`.
fn arithmetic(body: &mut Body, name: &str, a: &Value, b: &Value) -> Value {
    body.emit(a.ty.clone(), format_args!("{name} {a}, {}", b.text))
}

/// Returns a splat of `scalar`, with the names and the index type that LLVM's own builder gives.
fn named_splat(body: &mut Body, scalar: &Value, lanes: u32, name: Option<&str>) -> Value {
    let empty = scalar.ty.clone().repeated(lanes).poison();
    let first = body
        .named(".splatinsert")
        .emit(empty.ty.clone(), format_args!("insertelement {empty}, {scalar}, i64 0"));
    if let Some(name) = name {
        body.named(name);
    }
    body.shuffle(&first, &empty, &vec![0; lanes as usize])
}

/// Returns the sum of `count` vectors, each times its lane of `weights`.
fn linear_combination(
    body: &mut Body,
    ty: &Type,
    weights: &Value,
    count: u32,
    mut vector: impl FnMut(&mut Body, u32) -> Value,
) -> Value {
    (0..count).fold(ty.zero(), |sum, at| {
        let weight = body.lane(weights, at);
        let (weight, vector) =
            (named_splat(body, &weight, ty.lanes().1, Some(".splat")), vector(body, at));
        let term = arithmetic(body, "fmul", &weight, &vector);
        arithmetic(body, "fadd", &sum, &term)
    })
}

/// Builds a matrix from `count` columns.
fn matrix_of(
    body: &mut Body,
    ty: &Type,
    count: u32,
    mut column: impl FnMut(&mut Body, u32) -> Value,
) -> Result<Value> {
    Ok((0..count).fold(ty.poison(), |whole, at| {
        let column = column(body, at);
        body.emit(ty.clone(), format_args!("insertvalue {whole}, {column}, {at}"))
    }))
}
