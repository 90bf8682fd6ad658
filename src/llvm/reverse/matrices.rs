//! `OpTypeMatrix`, which is an array of columns. Upstream's tests pin the order of each op's instructions.

use super::types::Type;
use super::{Read, Translator, Value};
use crate::spirv::words::Opcode::{self, *};

impl Translator<'_> {
    pub(super) fn matrix_op(
        &mut self,
        opcode: Opcode,
        ty: Type,
        operands: &[Value],
    ) -> Read<Value> {
        let columns = |matrix: &Type| match matrix {
            Type::Array(column, count @ 2..=16) if matches!(**column, Type::Vector(..)) => {
                Ok(*count as u32)
            }
            _ => Err(self.unsupported()),
        };
        match (opcode, operands) {
            (MatrixTimesScalar, [matrix, scalar]) => {
                let (count, rows) =
                    (columns(&matrix.ty)?, matrix.ty.part(0).map_or(1, |it| it.lanes().1));
                let factor = self.spread(scalar, rows, None);
                self.matrix_of(&ty, count, |this, at| {
                    let column = this.column(matrix, at);
                    this.arithmetic("fmul", &column, &factor)
                })
            }
            (MatrixTimesVector, [matrix, vector]) => {
                let count = columns(&matrix.ty)?;
                Ok(self.combination(&ty, vector, count, |this, at| this.column(matrix, at)))
            }
            (VectorTimesMatrix, [vector, matrix]) => {
                let count = columns(&matrix.ty)?;
                Ok(self.combination(&ty, vector, vector.ty.lanes().1, |this, row| {
                    (0..count).fold(ty.poison(), |whole, at| {
                        let column = this.column(matrix, at);
                        let element = this.lane(&column, row);
                        this.with_lane(&whole, &element, at)
                    })
                }))
            }
            (MatrixTimesMatrix, [left, right]) => {
                let (inner, count) = (columns(&left.ty)?, columns(&ty)?);
                let column_type = ty.part(0).cloned().expect("it has columns");
                self.matrix_of(&ty, count, |this, at| {
                    let weights = this.column(right, at);
                    this.combination(&column_type, &weights, inner, |this, at| {
                        this.column(left, at)
                    })
                })
            }
            (OuterProduct, [column, row]) => self.matrix_of(&ty, columns(&ty)?, |this, at| {
                let factor = this.lane(row, at);
                let factor = this.spread(&factor, column.ty.lanes().1, None);
                this.arithmetic("fmul", column, &factor)
            }),
            (Transpose, [matrix]) => {
                let (own, count) = (columns(&matrix.ty)?, columns(&ty)?);
                let all = Vec::from_iter((0..own).map(|at| self.column(matrix, at)));
                self.matrix_of(&ty, count, |this, row| this.row(&all, row, own == count))
            }
            _ => Err(self.unsupported()),
        }
    }

    fn column(&mut self, matrix: &Value, at: u32) -> Value {
        let ty = matrix.ty.part(0).unwrap_or(&matrix.ty).clone();
        self.emit(ty, format_args!("extractvalue {matrix}, {at}"))
    }

    fn row(&mut self, columns: &[Value], at: u32, is_square: bool) -> Value {
        let (lane, lanes) = columns[0].ty.lanes();
        match columns {
            [a, b] if is_square => self.shuffle(a, b, &[at, at + lanes]),
            [_, _, _, _] if is_square => {
                let [low, high] =
                    [&columns[..2], &columns[2..]].map(|pair| self.row(pair, at, true));
                self.shuffle(&low, &high, &[0, 1, 2, 3])
            }
            _ => columns.iter().zip(0..).fold(
                lane.clone().repeated(columns.len() as u32).poison(),
                |whole, (column, place)| {
                    let element = self.lane(column, at);
                    self.emit(
                        whole.ty.clone(),
                        format_args!("insertelement {whole}, {element}, i64 {place}"),
                    )
                },
            ),
        }
    }

    fn arithmetic(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        self.emit(a.ty.clone(), format_args!("{name} {a}, {}", b.text))
    }

    /// A splat, with the names that LLVM's own builder gives.
    fn spread(&mut self, scalar: &Value, lanes: u32, name: Option<&str>) -> Value {
        let empty = scalar.ty.clone().repeated(lanes).poison();
        let first = self
            .named(".splatinsert")
            .emit(empty.ty.clone(), format_args!("insertelement {empty}, {scalar}, i64 0"));
        self.named(name.unwrap_or_default()).shuffle(&first, &empty, &vec![0; lanes as usize])
    }

    /// The sum of so many vectors, each times its lane of `weights`.
    fn combination(
        &mut self,
        ty: &Type,
        weights: &Value,
        count: u32,
        mut vector: impl FnMut(&mut Self, u32) -> Value,
    ) -> Value {
        (0..count).fold(ty.zero(), |sum, at| {
            let weight = self.lane(weights, at);
            let (weight, vector) =
                (self.spread(&weight, ty.lanes().1, Some(".splat")), vector(self, at));
            let term = self.arithmetic("fmul", &weight, &vector);
            self.arithmetic("fadd", &sum, &term)
        })
    }

    fn matrix_of(
        &mut self,
        ty: &Type,
        count: u32,
        mut column: impl FnMut(&mut Self, u32) -> Value,
    ) -> Read<Value> {
        Ok((0..count).fold(ty.poison(), |whole, at| {
            let column = column(self, at);
            self.emit(ty.clone(), format_args!("insertvalue {whole}, {column}, {at}"))
        }))
    }
}
