//! Declares the types that have no offsets, strides or pointers in them.

use super::{Id, ModuleBuilder, Opcode, WriteError};
use crate::spirv::grammar::{self, Enum};
use crate::spirv::{Image, Scalar, Signedness, Type};

type Written<T> = Result<T, WriteError>;

impl ModuleBuilder {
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

    /// For any type but an array, a struct or a pointer.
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
            Type::CooperativeMatrix(scalar, _) => {
                let (sizes, keywords) = ty.shape().ok_or_else(unknown)?;
                let (&[Some(rows), Some(columns)], &[scope, role]) = (&sizes[..], &keywords[..])
                else {
                    return Err(unknown());
                };
                let scope = number(&grammar::SCOPE, scope)?;
                let role = number(&grammar::COOPERATIVE_MATRIX_USE_KHR, role)?;
                let mut operands = vec![self.scalar_type(scalar)?];
                for word in [scope, rows, columns, role] {
                    operands.push(self.word_constant(word)?);
                }
                self.declare_type(Opcode::TypeCooperativeMatrixKHR, &operands)
            }
            Type::Tensor(scalar, _) => self.tensor_type(scalar, &ty.shape().ok_or_else(unknown)?.0),
            _ => Err(unknown()),
        }
    }

    /// With no sizes it is unranked.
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
