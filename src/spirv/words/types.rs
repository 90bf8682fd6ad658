//! Declares a [`Type`] in a [`ModuleBuilder`], if it has no offsets, strides or pointers in it.
//!
//! Such a type is written the same way by every front end. Arrays, structs and pointers need
//! decorations or forward declarations, so each front end declares those itself.

use super::Opcode;
use super::builder::ModuleBuilder;
use super::header::Id;
use super::writer::WriteError;
use crate::spirv::grammar::{self, Enum};
use crate::spirv::{Image, Scalar, Signedness, Type};

type Written<T> = Result<T, WriteError>;

impl ModuleBuilder {
    /// Returns the id of a scalar type. Signless and unsigned integers share one.
    pub fn scalar_type(&mut self, scalar: Scalar) -> Written<Id> {
        match scalar {
            Scalar::Bool => self.declare_type(Opcode::TypeBool, &[]),
            Scalar::Int(bits, sign) => self
                .declare_type(Opcode::TypeInt, &[bits.into(), (sign == Signedness::Signed).into()]),
            Scalar::Float(bits) => self.declare_type(Opcode::TypeFloat, &[bits.into()]),
            Scalar::BFloat16 => {
                self.declare_type(Opcode::TypeFloat, &[16, khronos::FPEncoding::BFloat16KHR as u32])
            }
        }
    }

    /// Returns the id of `ty`, which must not be an array, a struct or a pointer.
    pub fn simple_type(&mut self, ty: &Type) -> Written<Id> {
        let unknown = || WriteError::Type(ty.to_string());
        let number = |family: &Enum, case: &str| family.number(case).ok_or_else(unknown);
        match *ty {
            Type::Scalar(scalar) => self.scalar_type(scalar),
            Type::Vector(scalar, lanes) => {
                let lane = self.scalar_type(scalar)?;
                self.declare_type(Opcode::TypeVector, &[lane, lanes.into()])
            }
            Type::Matrix { scalar, rows, columns } => {
                let column = self.simple_type(&Type::Vector(scalar, rows))?;
                self.declare_type(Opcode::TypeMatrix, &[column, columns.into()])
            }
            Type::Image(ref image) => {
                let mut operands = vec![match &image.texel {
                    Type::Foreign(text) if &**text == Image::NO_TEXEL => {
                        self.declare_type(Opcode::TypeVoid, &[])?
                    }
                    texel => self.simple_type(texel)?,
                }];
                for (family, case) in Image::ENUMS.into_iter().zip(image.keywords()) {
                    operands.push(number(family, case)?);
                }
                self.declare_type(Opcode::TypeImage, &operands)
            }
            Type::SampledImage(ref image) => {
                let image = self.simple_type(&Type::Image(image.clone()))?;
                self.declare_type(Opcode::TypeSampledImage, &[image])
            }
            Type::CooperativeMatrix(..) => self.cooperative_matrix_type(ty, &[]),
            Type::Tensor(scalar, _) => self.tensor_type(scalar, &ty.shape().ok_or_else(unknown)?.0),
            _ => Err(unknown()),
        }
    }

    /// Returns the id of a cooperative matrix type. `specialized` maps a size to the specialization
    /// constant that is to be written in its place.
    pub fn cooperative_matrix_type(&mut self, ty: &Type, specialized: &[(u32, Id)]) -> Written<Id> {
        let unknown = || WriteError::Type(ty.to_string());
        let (sizes, keywords) = ty.shape().ok_or_else(unknown)?;
        let (&Type::CooperativeMatrix(scalar, _), &[Some(rows), Some(columns)], &[scope, role]) =
            (ty, &sizes[..], &keywords[..])
        else {
            return Err(unknown());
        };
        let scope = grammar::SCOPE.number(scope).ok_or_else(unknown)?;
        let role = grammar::COOPERATIVE_MATRIX_USE_KHR.number(role).ok_or_else(unknown)?;
        let mut operands = vec![self.scalar_type(scalar)?, self.word_constant(scope)?];
        for size in [rows, columns] {
            let given = specialized.iter().find(|&&(number, _)| number == size);
            operands.push(given.map_or_else(|| self.word_constant(size), |&(_, id)| Ok(id))?);
        }
        operands.push(self.word_constant(role)?);
        self.declare_type(Opcode::TypeCooperativeMatrixKHR, &operands)
    }

    /// Returns the id of an `OpTypeTensorARM`. It is unranked if `sizes` is empty, and has a shape
    /// only if all of them are known.
    pub fn tensor_type(&mut self, scalar: Scalar, sizes: &[Option<u32>]) -> Written<Id> {
        let mut operands = vec![self.scalar_type(scalar)?];
        if !sizes.is_empty() {
            let rank = self.word_constant(sizes.len() as u32)?;
            operands.push(rank);
            if !sizes.contains(&None) {
                let word = self.scalar_type(Scalar::I32)?;
                let list = self.declare_type(Opcode::TypeArray, &[word, rank])?;
                let sizes = sizes.iter().flatten().map(|&size| self.word_constant(size));
                let sizes: Vec<_> = sizes.collect::<Written<_>>()?;
                operands.push(self.constant(Opcode::ConstantComposite, list, &sizes)?);
            }
        }
        self.declare_type(Opcode::TypeTensorARM, &operands)
    }
}
