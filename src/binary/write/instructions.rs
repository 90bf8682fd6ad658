//! The ops in a function. Most are described by the grammar's table.

use std::str::FromStr;

use super::decorations::is_decoration;
use super::{Blame, Others, Writer, Written, literals, required};
use crate::mlir::{AttributeExt, Failure, Op};
use crate::spirv::grammar::{Code, Encoding, OpInfo, Operand};
use crate::spirv::words::{Id, Opcode};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Regular(&'static OpInfo),
    /// A regular op that needs something more.
    Special(&'static OpInfo, Special),
    Constant,
    Replicate,
    Undef,
    AddressOf,
    ReferenceOf,
    SpecConstantOperation,
    Call,
    Selection,
    Loop,
    Branch,
    BranchConditional,
    Switch,
    GraphConstant,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    Variable,
    Bitcast,
    PointerChain,
    ExplicitCast,
}

impl FromStr for Kind {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let special =
            |special| OpInfo::named(name).map(|info| Self::Special(info, special)).ok_or(());
        Ok(match name.strip_prefix("spirv.").ok_or(())? {
            "Constant" => Self::Constant,
            "EXT.ConstantCompositeReplicate" => Self::Replicate,
            "Undef" => Self::Undef,
            "mlir.addressof" => Self::AddressOf,
            "mlir.referenceof" => Self::ReferenceOf,
            "SpecConstantOperation" => Self::SpecConstantOperation,
            "FunctionCall" => Self::Call,
            "mlir.selection" => Self::Selection,
            "mlir.loop" => Self::Loop,
            "Branch" => Self::Branch,
            "BranchConditional" => Self::BranchConditional,
            "Switch" => Self::Switch,
            "ARM.GraphConstant" => Self::GraphConstant,
            "Variable" => special(Special::Variable)?,
            "Bitcast" => special(Special::Bitcast)?,
            "PtrAccessChain" | "InBoundsPtrAccessChain" => special(Special::PointerChain)?,
            "GenericCastToPtrExplicit" => special(Special::ExplicitCast)?,
            _ => Self::Regular(OpInfo::named(name).ok_or(())?),
        })
    }
}

impl<'c> Writer<'_, 'c> {
    pub fn op(&mut self, op: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        match self.kinds.of(op) {
            Some(Kind::Regular(info)) => self.regular(op, info, &[]),
            Some(Kind::Special(info, special)) => self.special(op, info, special),
            Some(kind @ (Kind::Selection | Kind::Loop)) => {
                return self.construct(op, kind == Kind::Loop, others);
            }
            Some(Kind::Branch | Kind::BranchConditional | Kind::Switch) => self.lone_branch(op),
            Some(Kind::Call) => self.call(op),
            Some(kind) => {
                self.global_value(op, kind).map(|id| _ = self.body.values.insert(op.result(), id))
            }
            None => return others.op(self, op),
        }
        .at(op)
    }

    /// An op that stands for something declared outside the functions.
    pub(super) fn global_value(&mut self, op: Op<'c>, kind: Kind) -> Written<Id> {
        let ty = op.result().ty();
        match kind {
            Kind::Constant => self.constant(required(op, "value")?, ty),
            Kind::Replicate => self.replicated(required(op, "value")?, ty),
            Kind::ReferenceOf => self.symbol_id(required(op, "spec_const")?),
            Kind::AddressOf => self.address(op),
            Kind::SpecConstantOperation => {
                self.spec_constant_operation(op.children().next().unwrap_or(op))
            }
            Kind::GraphConstant => {
                let ty = self.type_id(ty)?;
                Ok(self.out.module.constant(
                    Opcode::GraphConstantARM,
                    ty,
                    &literals(required(op, "graph_constant_id")?)?,
                )?)
            }
            _ => self.undefined(op.result()),
        }
    }

    fn address(&mut self, op: Op<'c>) -> Written<Id> {
        let (variable, symbol) = self.symbol(required(op, "variable")?)?;
        if !symbol.is_wrapped {
            return Ok(variable);
        }
        let (ty, zero, id) = (
            self.type_id(op.result().ty())?,
            self.out.module.word_constant(0)?,
            self.out.module.new_id(),
        );
        self.out.code.push(Opcode::AccessChain, &[ty, id, variable, zero])?;
        Ok(id)
    }

    /// Writes a regular op as an `OpSpecConstantOp`.
    pub(super) fn spec_constant_operation(&mut self, op: Op<'c>) -> Written<Id> {
        let Some(info @ &OpInfo { code: Code::Core(code), .. }) = OpInfo::named(op.name()) else {
            return Err(untyped!("what it wraps has no SPIR-V instruction"));
        };
        let (ty, mut words) = (self.type_id(op.result().ty())?, vec![code.into()]);
        self.operands(op, info, &mut words)?;
        Ok(self.out.module.constant(Opcode::SpecConstantOp, ty, &words)?)
    }

    fn special(&mut self, op: Op<'c>, info: &OpInfo, special: Special) -> Written {
        let result = op.result();
        match special {
            Special::Variable => return self.variable(op),
            // Signless and unsigned integers are one type here.
            Special::Bitcast
                if self.type_id(op.operand(0).ty())? == self.type_id(result.ty())? =>
            {
                if op.named_attributes(false).any(|(name, _)| is_decoration(name)) {
                    return self.instruction_on_values(op, Code::Core(Opcode::CopyObject as u16));
                }
                let id = self.value_id(op.operand(0))?;
                self.body.values.insert(result, id);
                return Ok(());
            }
            Special::Bitcast => {}
            Special::PointerChain => self.give_stride(op.operand(0).ty())?,
            Special::ExplicitCast => {
                let class = self.storage_class_of(result.ty())?;
                return self.regular(op, info, &[class]);
            }
        }
        self.regular(op, info, &[])
    }

    /// It moves to the first block. From any other it may run many times, so a store initializes it.
    fn variable(&mut self, op: Op<'c>) -> Written {
        let head = [
            self.type_id(op.result().ty())?,
            self.new_value(op.result()),
            khronos::StorageClass::Function as u32,
        ];
        let mut initializer = op.operands().next().map(|value| self.value_id(value)).transpose()?;
        if let Some(value) = initializer.take_if(|_| op.block() != self.body.entry) {
            self.line(op, |this| &mut this.out.code)?;
            self.out.code.push(Opcode::Store, &[head[1], value])?;
        }
        self.line(op, |this| &mut this.out.locals)?;
        self.out.locals.push_parts(Opcode::Variable as u16, &[&head, initializer.as_slice()])?;
        self.decorate(head[1], op.named_attributes(false))
    }

    fn regular(&mut self, op: Op<'c>, info: &OpInfo, trailing: &[u32]) -> Written {
        let mut words = std::mem::take(&mut self.body.operands);
        words.clear();
        if info.has_result {
            let result = op.result();
            words.extend([self.type_id(result.ty())?, self.new_value(result)]);
            if op.has_discardable_attributes() {
                self.decorate(words[1], op.named_attributes(false))?;
            }
        }
        let code = self.opcode(info.code, &mut words)?;
        self.operands(op, info, &mut words)?;
        self.line(op, |this| &mut this.out.code)?;
        self.out.code.push_parts(code, &[&words, trailing])?;
        self.body.operands = words;
        Ok(())
    }

    /// Adds the words that name an extended instruction.
    #[inline]
    pub(super) fn opcode(&mut self, code: Code<'static>, words: &mut Vec<u32>) -> Written<u16> {
        Ok(match code {
            Code::Core(code) => code,
            Code::Extended(set, number) => {
                words.extend([self.out.module.import(set)?, number]);
                Opcode::ExtInst as u16
            }
        })
    }

    pub(super) fn operands(&mut self, op: Op<'c>, info: &OpInfo, words: &mut Vec<u32>) -> Written {
        let mut values = op.operands();
        // An optional mask that is absent must still be written if anything follows it.
        let mut skipped_masks = 0;
        let mut is_aligned = false;
        for operand in info.operands {
            let start = words.len();
            match *operand {
                Operand::Value => {
                    words.extend(values.next().map(|value| self.value_id(value)).transpose()?)
                }
                Operand::Values => {
                    for value in &mut values {
                        words.push(self.value_id(value)?);
                    }
                }
                Operand::Attribute { encoding: Encoding::Alignment, .. }
                    if !std::mem::take(&mut is_aligned) => {}
                Operand::Attribute { name, is_optional: true, encoding: Encoding::Enum(_) }
                    if op.attribute(name).is_none() =>
                {
                    skipped_masks += 1
                }
                Operand::Attribute { name, encoding, .. } => {
                    let attribute = required(op, name)?;
                    match encoding {
                        Encoding::Enum(family) => {
                            let number = self.enum_number(attribute, family)?;
                            is_aligned = family.is_aligned(number);
                            words.push(number);
                        }
                        Encoding::EnumId(family) => {
                            let number = self.enum_number(attribute, family)?;
                            words.push(self.out.module.word_constant(number)?);
                        }
                        Encoding::Alignment | Encoding::Literals => {
                            words.extend(literals(attribute)?)
                        }
                        Encoding::Type => words
                            .extend(attribute.to_type().map(|ty| self.type_id(ty)).transpose()?),
                    }
                }
            }
            if skipped_masks > 0 && words.len() > start {
                words.splice(
                    start..start,
                    std::iter::repeat_n(0, std::mem::take(&mut skipped_masks)),
                );
            }
        }
        Ok(())
    }
}
