//! Constants and global variables.

use std::fmt::Write;

use khronos::{BuiltIn, Decoration, LinkageType};

use super::types::{Type, list};
use super::work_items::Input;
use super::{Environment, Read, Translator, Value};
use crate::spirv::words::{Id, Opcode};
use crate::spirv::{MAX_TYPE_PARTS, TypeLimit};

/// The text of a constant is limited as if each part took this many bytes.
const BYTES_IN_A_PART: usize = 16;

/// LLVM spells a float by the bits of the double that has its value.
pub fn float_text(bits: u64, width: u32) -> String {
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
    /// A specialization constant has its default, unless the user has given it a value.
    pub(super) fn constant(&mut self) -> Read {
        use Opcode::*;
        let opcode = self.source.opcode();
        if !opcode.is_constant() && !matches!(opcode, Undef | ConstantPipeStorage) {
            return Err(self.fail("spirvane has no LLVM IR for it outside a function"));
        }
        let ([ty, id], mut operands) = self.source.leading()?;
        let ty = self.ty(ty)?;
        let given = self
            .decoration(id, Decoration::SpecId)
            .and_then(|it| self.specialization.get(&it).copied());
        let text = match (opcode, &ty, operands.rest) {
            (ConstantTrue | SpecConstantTrue, ..) => (given != Some(0)).to_string(),
            (ConstantFalse | SpecConstantFalse, ..) => given.is_some_and(|it| it != 0).to_string(),
            (Undef, ..) => "undef".into(),
            (ConstantNull, ..) => ty.zero().text.to_string(),
            (Constant | SpecConstant, ..) if ty.bits() > 0 && ty.part(0).is_none() => {
                let bits = given.unwrap_or(operands.literal(ty.bits().max(32))?)
                    & u64::MAX >> (64 - ty.bits());
                match ty {
                    Type::Float(width) => float_text(bits, width),
                    Type::BFloat => format!("0xR{bits:04X}"),
                    _ => signed(bits, ty.bits()).to_string(),
                }
            }
            (ConstantComposite | SpecConstantComposite, _, parts) => {
                let made = self.values_of(parts).and_then(|parts| self.composite(&ty, &parts))?;
                self.values.insert(id, made);
                return Ok(());
            }
            (ConstantPipeStorage, _, numbers @ [_, _, _]) if ty.is_pointer() => {
                let (symbol, numbers) =
                    (self.symbol(id, None), list(numbers.iter().map(|&it| Value::word(it))));
                _ = writeln!(
                    self.out.globals,
                    "{symbol} = linkonce_odr addrspace(1) global {{ i32, i32, i32 }} {{ {numbers} }}, align 4"
                );
                symbol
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
                if !self.follow_input(opcode, id, rest)? {
                    let made = self.fold(opcode, ty, rest)?;
                    self.values.insert(id, made);
                }
                return Ok(());
            }
            _ => return Err(self.unsupported()),
        };
        self.values.insert(id, Value::new(ty, text));
        Ok(())
    }

    pub(super) fn within_limits(&self, parts: &[Value]) -> Read {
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

    /// Its parts are constants. A cooperative matrix has one, for all its elements.
    pub(super) fn composite(&self, ty: &Type, parts: &[Value]) -> Read<Value> {
        self.within_limits(parts)?;
        let text = match (ty, list(parts)) {
            (Type::Vector(..), parts) => format!("<{parts}>"),
            (Type::Array(..), parts) => format!("[{parts}]"),
            (Type::Struct(body), parts) if body.is_packed => format!("<{{ {parts} }}>"),
            (Type::Struct(_), parts) => format!("{{ {parts} }}"),
            _ if ty.is_cooperative() => "poison".into(),
            _ => return Err(self.unsupported()),
        };
        Ok(Value { parts: Some(parts.into()), ..Value::new(ty.clone(), text) })
    }

    /// The name that it is linked by, and how.
    pub(super) fn linkage(&self, id: Id) -> Read<Option<(String, LinkageType)>> {
        let read = |mut operands: crate::spirv::words::Operands| {
            Ok((
                operands.string()?,
                LinkageType::from_u32(operands.word()?).unwrap_or(LinkageType::Export),
            ))
        };
        self.decorations(id, Decoration::LinkageAttributes).next().map(read).transpose()
    }

    /// LLVM's keyword for it, if it is defined here.
    pub(super) fn linkage_keyword(&self, id: Id) -> Read<&'static str> {
        Ok(match self.linkage(id)? {
            Some((_, LinkageType::LinkOnceODR)) => "linkonce_odr",
            Some(_) => "",
            None => "internal",
        })
    }

    /// The pointer that a variable is, its id, and its initializer.
    pub(super) fn variable_operands(&self) -> Read<(Type, Id, Option<Id>)> {
        let ([ty, id, _], mut operands) = self.source.leading()?;
        let mut ty = self.ty(ty)?;
        if self.source.opcode() == Opcode::UntypedVariableKHR {
            ty = ty.pointing_at(&self.ty(operands.word()?)?);
        }
        Ok((ty, id, operands.optional()))
    }

    /// `@name`. One with no name is numbered by where it is, as LLVM wants those in order.
    pub(super) fn symbol(&mut self, id: Id, given: Option<&str>) -> String {
        match given.or(self.names.get(&id).map(String::as_str)).filter(|name| !name.is_empty()) {
            Some(name) => format!("@{}", self.symbols.fresh(name)),
            None => format!("@{}", self.source.offset),
        }
    }

    pub(super) fn global_variable(&mut self) -> Read {
        let (ty, id, initializer) = self.variable_operands()?;
        let Type::Pointer(space, content) = &ty else { return Err(self.unsupported()) };
        let is_variable =
            self.options.has_input_variables && self.options.environment == Environment::SpirvIr;
        let (mut linkage, mut is_constant) =
            (self.linkage(id)?, self.has_decoration(id, Decoration::Constant));
        if let Some(number) = self.decoration(id, Decoration::BuiltIn) {
            let name = BuiltIn::from_u32(number).ok_or_else(|| self.unsupported())?;
            if !is_variable {
                self.inputs.insert(id, Input { name, content: Type::clone(content), lane: None });
                return Ok(());
            }
            (linkage, is_constant) =
                (Some((format!("__spirv_BuiltIn{name:?}"), LinkageType::Import)), true);
        }
        // LLVM has no constant samplers, so a load of this is the call that makes one.
        if let Some(sampler) = initializer.and_then(|it| self.samplers.get(&it)) {
            self.samplers.insert(id, sampler.clone());
            return Ok(());
        }
        let initializer = initializer.map(|it| self.value(it)).transpose()?.map(|it| it.text);
        let (kind, initializer) = match (&linkage, initializer) {
            (Some((_, LinkageType::Import)), _) => ("external", "".into()),
            (Some((_, LinkageType::Export)), None) if !is_constant && *space == 1 => {
                ("common", "zeroinitializer".into())
            }
            (_, initializer) => (self.linkage_keyword(id)?, initializer.unwrap_or("poison".into())),
        };
        let symbol = self.symbol(id, linkage.as_ref().map(|(name, _)| &**name));
        let keyword = if is_constant { "constant" } else { "global" };
        let alignment = self.alignment(id);
        let metadata =
            String::from_iter(self.kept_metadata(id, "").iter().map(|it| format!(", {it}")));
        let attributes = self.kept_attributes(id).unwrap_or_default();
        _ = writeln!(
            self.out.globals,
            "{symbol} = {kind} addrspace({space}) {keyword} {content} {initializer}{alignment}{metadata} {attributes}"
        );
        let variable = Value::new(ty, symbol);
        self.annotate_symbol(id, &variable);
        self.values.insert(id, variable);
        Ok(())
    }

    pub(super) fn alignment(&self, id: Id) -> String {
        self.decoration(id, Decoration::Alignment)
            .map(|bytes| format!(", align {bytes}"))
            .unwrap_or_default()
    }
}
