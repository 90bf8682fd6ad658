//! The serializer. It reads a verified `spirv.module`, and does not change it.
//!
//! The kernel compiler writes its `spirv` ops with the same [`Writer`], and the rest by [`OtherDialects`].

mod calls;
mod constants;
mod control;
mod decorations;
mod function;
mod graph;
mod instructions;
mod lines;
mod sizes;
mod symbols;
mod types;

use rustc_hash::FxHashMap;

use self::function::Body;
use self::lines::Lines;
use self::symbols::Symbol;
use self::types::Types;
use super::attribute_text;
use crate::Error;
use crate::mlir::{Attribute, Context, Failure, Op, OpKinds, Printed, Type, ops};
use crate::spirv::grammar::{self, Code, Enum};
use crate::spirv::module::{Dialect, Result as Written, TypedBuilder};
use crate::spirv::words::{Id, Opcode, WriteError, string_words};
use crate::spirv::{Extension, Version};

#[derive(Clone, Copy, Default)]
pub struct WriteOptions {
    /// Whether each op's location becomes an `OpLine`.
    pub debug_lines: bool,
}

/// `root` is a `spirv.module`, or a builtin module around exactly one.
pub fn serialize<'c>(
    context: &Context<'c>,
    root: Op<'c>,
    options: WriteOptions,
) -> Result<Vec<u8>, Failure> {
    let module = find_module(root)?;
    let mut writer =
        Writer::new(context, module, TypedBuilder::new(Dialect::Kernel, Version(6), 32));
    writer.lines = options.debug_lines.then(Lines::default);
    let version = writer.preamble(module).at(module)?;
    writer.symbols(module, &mut OnlySpirv)?;
    Ok(writer.finish(module)?.module.finish(version))
}

/// Writes what is not of the `spirv` dialect, wherever the writer meets it.
pub trait OtherDialects<'c> {
    /// An op in a function.
    fn op(&mut self, writer: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure>;

    /// The body of a function, after its first label. False leaves that to the writer.
    fn body(&mut self, _writer: &mut Writer<'_, 'c>, _function: Op<'c>) -> Result<bool, Failure> {
        Ok(false)
    }

    /// An op directly in the module. False leaves it to the writer.
    fn declaration(&mut self, _writer: &mut Writer<'_, 'c>, _op: Op<'c>) -> Result<bool, Failure> {
        Ok(false)
    }
}

type Others<'a, 'c> = &'a mut dyn OtherDialects<'c>;

struct OnlySpirv;

impl<'c> OtherDialects<'c> for OnlySpirv {
    fn op(&mut self, _: &mut Writer<'_, 'c>, op: Op<'c>) -> Result<(), Failure> {
        Err(untyped!("it has no SPIR-V instruction; convert it to the spirv dialect first")).at(op)
    }
}

fn find_module(root: Op) -> Result<Op, Failure> {
    let is_spirv = |op: &Op| op.name() == ops::spirv::MODULE;
    let inside = Vec::from_iter(
        root.children().filter(|op| root.name() == ops::builtin::MODULE && is_spirv(op)),
    );
    match inside[..] {
        _ if is_spirv(&root) => Ok(root),
        [only] => Ok(only),
        // Upstream's tests pin this text.
        _ => Err(root.fail(format_args!(
            "expected a 'spirv.module' op, got '{}' with {} of them inside",
            root.name(),
            inside.len()
        ))),
    }
}

trait Blame<T> {
    fn at(self, op: Op) -> Result<T, Failure>;
}

impl<T, E: Into<Error>> Blame<T> for Result<T, E> {
    fn at(self, op: Op) -> Result<T, Failure> {
        self.map_err(|error| {
            op.fail(
                error.into().map_message(|it| format!("cannot serialize '{}': {it}", op.name())),
            )
        })
    }
}

pub struct Writer<'s, 'c> {
    pub context: &'s Context<'c>,
    pub out: TypedBuilder,
    is_shader: bool,
    types: Types<'c>,
    constants: FxHashMap<(Attribute<'c>, Type<'c>), Id>,
    enum_numbers: FxHashMap<Attribute<'c>, u32>,
    symbols: FxHashMap<&'c [u8], Symbol<'c>>,
    /// The constant for each stand-in, once its function has been written.
    sizes: FxHashMap<u32, Option<Id>>,
    /// By the name of the function that imports each.
    imported_instructions: FxHashMap<&'c [u8], Code<'static>>,
    kinds: OpKinds<'c, instructions::Kind>,
    /// The function or graph that is being written.
    body: Body<'c>,
    lines: Option<Lines>,
}

impl<'s, 'c> Writer<'s, 'c> {
    /// For the symbols of `module`.
    pub fn new(context: &'s Context<'c>, module: Op<'c>, out: TypedBuilder) -> Self {
        Self {
            context,
            is_shader: out.dialect == Dialect::Shader,
            out,
            types: Types::default(),
            constants: FxHashMap::default(),
            enum_numbers: FxHashMap::default(),
            symbols: Symbol::all_in(module),
            sizes: FxHashMap::default(),
            imported_instructions: FxHashMap::default(),
            kinds: OpKinds::default(),
            body: Body::default(),
            lines: None,
        }
    }

    /// Gives all that has been written, once no more types will be declared.
    pub fn finish(mut self, module: Op<'c>) -> Result<TypedBuilder, Failure> {
        self.mark_blocks().at(module).map(|()| self.out)
    }

    /// Capabilities, extensions and the memory model, in the order that they are given.
    fn preamble(&mut self, module: Op<'c>) -> Written<Version> {
        // It starts with upstream's words, spelling and all, as users' tests may match them.
        let missing = || {
            untyped!(
                "module must have 'vce_triple' attribute to be serializeable, as in `requires #spirv.vce<v1.0, [Shader], []>`"
            )
        };
        let triple =
            module.attribute("vce_triple").and_then(|triple| attribute_text::parts(triple, "vce"));
        let triple = triple.ok_or_else(missing)?;
        let [version, capabilities, extensions] = &triple.items[..] else {
            return Err(missing());
        };
        let minor = version.head.strip_prefix("v1.").ok_or_else(missing)?;
        for name in capabilities.words() {
            let number = grammar::CAPABILITY.number(name).ok_or_else(missing)?;
            self.out.module.capabilities.push(Opcode::Capability, &[number])?;
        }
        let mut extensions = Vec::from_iter(extensions.words());
        let for_lines = Extension::SPV_KHR_non_semantic_info.to_string();
        if self.lines.is_some() && !extensions.contains(&&*for_lines) {
            lines::check_extension(self.context, module)?;
            extensions.push(&for_lines);
        }
        for name in extensions {
            self.out.module.extensions.push(Opcode::Extension, &string_words(name.as_bytes())?)?;
        }
        let addressing =
            self.enum_attribute(module, "addressing_model", &grammar::ADDRESSING_MODEL)?;
        let memory = self.enum_attribute(module, "memory_model", &grammar::MEMORY_MODEL)?;
        self.is_shader = memory != khronos::MemoryModel::OpenCL as u32;
        self.out.module.memory_model.push(Opcode::MemoryModel, &[addressing, memory])?;
        Ok(Version(minor.parse().map_err(|_| invalid!("1.{minor} is no version of SPIR-V"))?))
    }

    fn enum_attribute(&mut self, op: Op<'c>, name: &str, family: &'static Enum) -> Written<u32> {
        self.enum_number(required(op, name)?, family)
    }

    /// For an op's own attribute, which the verifier has seen to be of this family.
    fn enum_number(&mut self, attribute: Attribute<'c>, family: &'static Enum) -> Written<u32> {
        if let Some(&known) = self.enum_numbers.get(&attribute) {
            return Ok(known);
        }
        let number = attribute_text::enum_number(attribute, family);
        let number = number
            .ok_or_else(|| untyped!("{} is no #spirv.{}", attribute.text(), family.mnemonic))?;
        if let lost @ 1.. = number & family.flags_with_lost_operands() {
            let flags = family.spelling(lost).unwrap_or_default();
            return Err(untyped!(
                "{flags} needs an operand, for which the dialect has no place; remove it"
            ));
        }
        self.enum_numbers.insert(attribute, number);
        Ok(number)
    }
}

fn required<'c>(op: Op<'c>, name: &str) -> Written<Attribute<'c>> {
    op.attribute(name).ok_or_else(|| untyped!("it has no '{name}'"))
}

/// The words of an integer attribute, or of an array of them. Negative numbers wrap, as i32's do.
fn literals(attribute: Attribute) -> Written<Vec<u32>> {
    use crate::mlir::{AttributeExt, AttributeLike};
    let elements = if attribute.is_array() { attribute.elements() } else { vec![attribute] };
    WriteError::check_length(elements.len())?;
    let word = |element: Attribute| {
        let number = element
            .to_integer()
            .filter(|number| (i32::MIN.into()..=u32::MAX.into()).contains(number));
        number
            .map(|number| number as u32)
            .ok_or_else(|| untyped!("{} is no 32-bit integer", element.text()))
    };
    elements.into_iter().map(word).collect()
}
