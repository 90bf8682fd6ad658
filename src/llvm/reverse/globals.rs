//! Constants and global variables.

use std::fmt::Write;

use khronos::{BuiltIn, Decoration, LinkageType};

use super::instructions::{cast_name, integer_operation};
use super::types::{Type, list};
use super::work_items::Input;
use super::{Read, Translator, Value};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{MAX_TYPE_PARTS, TypeLimit};

/// The text of a constant is limited as if each part took this many bytes.
const BYTES_IN_A_PART: usize = 16;

/// LLVM spells a float by the bits of the double that has its value.
fn float_text(bits: u64, width: u32) -> String {
    match width {
        16 => format!("0xH{bits:04X}"),
        // Converting a NaN may change it.
        32 if f32::from_bits(bits as u32).is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29)
        }
        32 => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
        _ => format!("0x{bits:016X}"),
    }
}

/// `bits` are those of an integer of this width.
pub fn signed(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}

impl Translator<'_> {
    /// A specialization constant has its default.
    pub(super) fn constant(&mut self) -> Read {
        use Opcode::*;
        let opcode = self.source.opcode();
        if !opcode.is_constant() && opcode != Undef {
            return Err(self.fail("spirvane has no LLVM IR for it outside a function"));
        }
        let ([ty, id], mut operands) = self.source.leading()?;
        let ty = self.ty(ty)?;
        let text = match (opcode, &ty, operands.rest) {
            (ConstantTrue | SpecConstantTrue, ..) => "true".into(),
            (ConstantFalse | SpecConstantFalse, ..) => "false".into(),
            (Undef, ..) => "undef".into(),
            (ConstantNull, Type::Int(2..), _) => "0".into(),
            (ConstantNull, ..) => "zeroinitializer".into(),
            (Constant | SpecConstant, &Type::Int(bits), _) => {
                signed(operands.literal(bits.max(32))?, bits).to_string()
            }
            (Constant | SpecConstant, &Type::Float(bits), _) => {
                float_text(operands.literal(bits.max(32))? & u64::MAX >> (64 - bits), bits)
            }
            (ConstantComposite | SpecConstantComposite, _, parts) => {
                let parts: Vec<_> = parts.iter().map(|&it| self.value(it)).collect::<Read<_>>()?;
                self.composite(&ty, &parts)?
            }
            (ConstantSampler, _, &[addressing, is_normalized, filter]) => {
                self.samplers.insert(
                    id,
                    (ty, (addressing & 7) << 1 | is_normalized & 1 | ((filter & 1) + 1) << 4),
                );
                return Ok(());
            }
            (SpecConstantOp, _, &[code, ref rest @ ..]) => {
                let opcode = Opcode::from_u32(code).ok_or_else(|| self.unsupported())?;
                if self.follow_input(opcode, id, rest)? {
                    return Ok(());
                }
                let operands: Vec<_> =
                    rest.iter().map(|&it| self.value(it)).collect::<Read<_>>()?;
                self.within_limits(&operands)?;
                self.expression(opcode, &ty, &operands)?
            }
            _ => return Err(self.unsupported()),
        };
        self.values.insert(id, Value::new(ty, text));
        Ok(())
    }

    fn within_limits(&self, parts: &[Value]) -> Read {
        let length: usize = parts.iter().map(|part| part.text.len()).sum();
        let nesting = parts.iter().map(|part| {
            part.text
                .bytes()
                .take_while(|byte| !b")]}>".contains(byte))
                .filter(|byte| b"([{<".contains(byte))
                .count()
        });
        match (
            length > MAX_TYPE_PARTS * BYTES_IN_A_PART,
            nesting.max() > Some(crate::spirv::MAX_TYPE_DEPTH),
        ) {
            (true, _) => Err(self.fail(TypeLimit::Parts)),
            (_, true) => Err(self.fail(TypeLimit::Depth)),
            _ => Ok(()),
        }
    }

    /// The text of a composite whose parts are constants.
    pub(super) fn composite(&self, ty: &Type, parts: &[Value]) -> Read<String> {
        self.within_limits(parts)?;
        let parts = list(parts);
        Ok(match ty {
            Type::Vector(..) => format!("<{parts}>"),
            Type::Array(..) => format!("[{parts}]"),
            Type::Struct(body) if body.is_packed => format!("<{{ {parts} }}>"),
            _ => format!("{{ {parts} }}"),
        })
    }

    /// LLVM has constant expressions for addresses, and little else, so integers are worked out here.
    fn expression(&self, opcode: Opcode, ty: &Type, operands: &[Value]) -> Read<String> {
        use Opcode::*;
        let known = Vec::from_iter(operands.iter().map_while(Value::known));
        let unsigned =
            |number: i64| number as u64 & u64::MAX >> (64 - operands[0].ty.bits().max(1));
        let folded = match (opcode, &known[..]) {
            (SConvert, &[a]) => Some(a),
            (UConvert, &[a]) => Some(unsigned(a) as i64),
            (SNegate, &[a]) => Some(a.wrapping_neg()),
            (Not, &[a]) => Some(!a),
            (IAdd, &[a, b]) => Some(a.wrapping_add(b)),
            (ISub, &[a, b]) => Some(a.wrapping_sub(b)),
            (IMul, &[a, b]) => Some(a.wrapping_mul(b)),
            (SDiv, &[a, b]) => a.checked_div(b),
            (SRem, &[a, b]) => a.checked_rem(b),
            (UDiv, &[a, b]) => unsigned(a).checked_div(unsigned(b)).map(|it| it as i64),
            (UMod, &[a, b]) => unsigned(a).checked_rem(unsigned(b)).map(|it| it as i64),
            (BitwiseAnd, &[a, b]) => Some(a & b),
            (BitwiseOr, &[a, b]) => Some(a | b),
            (BitwiseXor, &[a, b]) => Some(a ^ b),
            (ShiftLeftLogical, &[a, b @ 0..64]) => Some(a << b),
            (ShiftRightArithmetic, &[a, b @ 0..64]) => Some(a >> b),
            (ShiftRightLogical, &[a, b @ 0..64]) => Some((unsigned(a) >> b) as i64),
            _ => None,
        };
        Ok(match (folded, opcode, operands) {
            (Some(number), ..) => signed(number as u64, ty.bits()).to_string(),
            (_, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain, _) => {
                let (keyword, operands) = self.address_of(opcode, operands)?;
                format!("{keyword} ({operands})")
            }
            (_, IAdd | ISub | BitwiseXor, [a, b]) => {
                format!("{} ({a}, {b})", integer_operation(opcode).unwrap_or_default())
            }
            (_, _, [value]) => {
                let name = cast_name(opcode, &value.ty, ty).ok_or_else(|| self.unsupported())?;
                format!("{name} ({value} to {ty})")
            }
            _ => return Err(self.unsupported()),
        })
    }

    /// The name that it is linked by, and whether another module defines it.
    pub(super) fn linkage(&self, id: Id) -> Read<Option<(String, bool)>> {
        let read = |mut operands: crate::spirv::words::Operands| {
            Ok((operands.string()?, operands.word()? == LinkageType::Import as u32))
        };
        self.decorations(id, Decoration::LinkageAttributes).next().map(read).transpose()
    }

    /// `@name`. One with no name is numbered by where it is, as LLVM wants those in order.
    pub(super) fn symbol(&mut self, id: Id, given: Option<&str>) -> String {
        match given.or(self.names.get(&id).map(String::as_str)).filter(|name| !name.is_empty()) {
            Some(name) => format!("@{}", self.symbols.fresh(name)),
            None => format!("@{}", self.source.offset),
        }
    }

    pub(super) fn global_variable(&mut self) -> Read {
        let ([ty, id, _], mut operands) = self.source.leading()?;
        let ty = self.ty(ty)?;
        let Type::Pointer(space, content) = &ty else { return Err(self.unsupported()) };
        if let Some(number) = self.decoration(id, Decoration::BuiltIn) {
            let name = BuiltIn::from_u32(number).ok_or_else(|| self.unsupported())?;
            self.inputs.insert(id, Input { name, content: Type::clone(content), lane: None });
            return Ok(());
        }
        let (linkage, is_constant) =
            (self.linkage(id)?, self.has_decoration(id, Decoration::Constant));
        let initializer =
            operands.optional().map(|it| self.value(it)).transpose()?.map(|it| it.text);
        let (kind, initializer) = match (&linkage, initializer) {
            (Some((_, true)), _) => ("external", "".into()),
            (Some(_), None) if !is_constant && *space == 1 => ("common", "zeroinitializer".into()),
            (linkage, initializer) => (
                if linkage.is_some() { "" } else { "internal" },
                initializer.unwrap_or("poison".into()),
            ),
        };
        let symbol = self.symbol(id, linkage.as_ref().map(|(name, _)| &**name));
        let keyword = if is_constant { "constant" } else { "global" };
        let alignment = self.alignment(id);
        _ = writeln!(
            self.out.globals,
            "{symbol} = {kind} addrspace({space}) {keyword} {content} {initializer}{alignment}"
        );
        self.values.insert(id, Value::new(ty, symbol));
        Ok(())
    }

    pub(super) fn alignment(&self, id: Id) -> String {
        self.decoration(id, Decoration::Alignment)
            .map(|bytes| format!(", align {bytes}"))
            .unwrap_or_default()
    }
}
