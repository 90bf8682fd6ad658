//! SPIR-V for OpenCL to LLVM IR.
//!
//! It is written as text, for LLVM to parse and verify. Text may name what comes later, and
//! whatever a damaged binary leads to is then an error of LLVM's, rather than a broken module.

mod calls;
mod composites;
mod function;
mod globals;
mod instructions;
mod kernels;
mod library;
mod mangler;
mod objects;
mod spirv_calls;
mod synchronization;
mod types;
mod work_items;

use std::fmt::Write;
use std::rc::Rc;

use khronos::{AddressingModel, Decoration};
use rustc_hash::{FxHashMap, FxHashSet};

use self::function::{Body, Signature};
use self::types::Type;
use self::work_items::Input;
use crate::spirv::text::OPENCL_STD;
use crate::spirv::words::{Binary, Decorations, Id, Instruction, Opcode, Operands, ReadError};

type Read<T = ()> = Result<T, ReadError>;

/// The names that built-in functions get.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
pub enum Environment {
    /// OpenCL C 1.2's.
    #[strum(serialize = "CL1.2")]
    OpenCl1,
    /// OpenCL C 2.0's.
    #[strum(serialize = "CL2.0")]
    OpenCl2,
    /// `__spirv_` and the instruction's.
    #[strum(serialize = "SPV-IR")]
    SpirvIr,
}

/// How to translate.
pub struct Options {
    /// `--spirv-target-env`.
    pub environment: Environment,
    /// Whether images and the like are `target(...)` types rather than pointers, whatever the environment.
    pub has_target_types: bool,
    /// Whether kernels get `!kernel_arg_name`.
    pub names_arguments: bool,
}

/// An operand, as LLVM's text has it.
#[derive(Clone)]
struct Value {
    ty: Type,
    text: Rc<str>,
}

impl Value {
    fn new(ty: Type, text: impl ToString) -> Self {
        Self { ty, text: text.to_string().into() }
    }

    fn word(number: u32) -> Self {
        Self::new(Type::Int(32), number as i32)
    }

    /// Of a constant integer, extended by its sign.
    fn known(&self) -> Option<i64> {
        self.text.parse().ok().filter(|_| matches!(self.ty, Type::Int(_)))
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// In quotes, with nothing that could end them.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

/// Gives out names that differ, as LLVM does.
#[derive(Default)]
struct Names {
    taken: FxHashSet<String>,
    suffix: usize,
}

impl Names {
    /// In quotes.
    fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.taken.insert(name.clone()) {
            self.suffix += 1;
            name = format!("{stem}{}", self.suffix);
        }
        quoted(&name)
    }
}

#[derive(Default)]
struct Sections {
    types: String,
    globals: String,
    functions: String,
    /// Of the functions that we call, but the module does not have.
    declarations: String,
    metadata: String,
    nodes: usize,
}

impl Sections {
    /// Gives its reference.
    fn node(&mut self, operands: &str) -> String {
        self.nodes += 1;
        _ = writeln!(self.metadata, "!{} = !{{{operands}}}", self.nodes);
        format!("!{}", self.nodes)
    }

    fn named_node(&mut self, name: &str, operands: &str) {
        let node = self.node(operands);
        _ = writeln!(self.metadata, "!{name} = !{{{node}}}");
    }
}

struct Translator<'w> {
    options: &'w Options,
    pointer_bits: u32,
    opencl_sets: FxHashSet<Id>,
    /// Those of debug information, which is dropped.
    ignored_sets: FxHashSet<Id>,
    names: FxHashMap<Id, String>,
    /// Each from the decoration's number on.
    decorations: Decorations<'w>,
    /// Each kernel's name, and its execution modes.
    kernels: FxHashMap<Id, (String, Vec<Instruction<'w>>)>,
    types: FxHashMap<Id, Type>,
    values: FxHashMap<Id, Value>,
    inputs: FxHashMap<Id, Input>,
    /// The numbers of each constant sampler, which is a call wherever it is used.
    samplers: FxHashMap<Id, (Type, u32)>,
    /// OpenCL C has no sampled images, so each stays an image and a sampler.
    sampled_images: FxHashMap<Id, [Value; 2]>,
    functions: FxHashMap<Id, Rc<Signature>>,
    symbols: Names,
    type_names: Names,
    declared: FxHashSet<String>,
    out: Sections,
    body: Body<'w>,
    /// The instruction that errors are about.
    source: Instruction<'w>,
}

/// Gives the text of a module.
pub fn translate(binary: &Binary, options: &Options) -> Read<String> {
    let all = || binary.instructions(binary.extent());
    let model = all().find(|it| it.opcode() == Opcode::MemoryModel);
    let model =
        model.ok_or_else(|| ReadError::at(binary.extent().end, "it has no OpMemoryModel"))?;
    let [addressing, memory] = model.exactly()?;
    let (pointer_bits, triple, pointers) = match AddressingModel::from_u32(addressing) {
        Some(AddressingModel::Physical32) => (32, "spir", "-p:32:32"),
        Some(AddressingModel::Physical64) => (64, "spir64", ""),
        _ => return Err(model.fail("only OpenCL's physical addressing has a form in LLVM IR")),
    };
    let mut this = Translator {
        options,
        pointer_bits,
        opencl_sets: FxHashSet::default(),
        ignored_sets: FxHashSet::default(),
        names: FxHashMap::default(),
        decorations: Decorations::default(),
        kernels: FxHashMap::default(),
        types: FxHashMap::default(),
        values: FxHashMap::default(),
        inputs: FxHashMap::default(),
        samplers: FxHashMap::default(),
        sampled_images: FxHashMap::default(),
        functions: FxHashMap::default(),
        symbols: Names::default(),
        type_names: Names::default(),
        declared: FxHashSet::default(),
        out: Sections::default(),
        body: Body::default(),
        source: model,
    };
    this.out.named_node("spirv.MemoryModel", &format!("i32 {addressing}, i32 {memory}"));
    let start = all()
        .find(|it| it.opcode() == Opcode::Function)
        .map_or(binary.extent().end, |it| it.offset);
    for instruction in binary.instructions(binary.extent().start..start) {
        this.source = instruction;
        this.header()?;
    }
    this.functions(binary, start..binary.extent().end)?;
    let Sections { types, globals, functions, declarations, metadata, .. } = this.out;
    let vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
    let target = format!(
        "target datalayout = \"e{pointers}-i64:64-{vectors}-G1\"\ntarget triple = \"{triple}-unknown-unknown\"\n"
    );
    Ok([target, types, globals, functions, declarations, metadata].concat())
}

impl<'w> Translator<'w> {
    fn fail(&self, cause: impl std::fmt::Display) -> ReadError {
        self.source.fail(cause)
    }

    fn unsupported(&self) -> ReadError {
        self.fail("spirvane has no LLVM IR for it with these operands")
    }

    /// An instruction before the functions.
    fn header(&mut self) -> Read {
        use Opcode::*;
        let (source, mut operands) = (self.source, self.source.operands());
        match source.opcode() {
            Capability | Extension | MemoryModel | String | SourceContinued | SourceExtension
            | Line | NoLine | ModuleProcessed | MemberName | MemberDecorate
            | MemberDecorateString | DecorateString | DecorationGroup => {}
            ExtInstImport => match (operands.word()?, operands.string()?) {
                (id, name) if name == OPENCL_STD => _ = self.opencl_sets.insert(id),
                (id, name) if name.contains("ebug") || name.starts_with("NonSemantic.") => {
                    _ = self.ignored_sets.insert(id)
                }
                _ => {}
            },
            ExtInst if self.ignored_sets.contains(&source.leading::<3>()?.0[2]) => {}
            Name => _ = self.names.insert(operands.word()?, operands.string()?),
            Source => self.describe_source(operands.several()?),
            EntryPoint => {
                _ = self
                    .kernels
                    .insert(operands.several::<2>()?[1], (operands.string()?, Vec::new()))
            }
            ExecutionMode | ExecutionModeId => {
                let kernel = self.kernels.get_mut(&operands.word()?);
                kernel.ok_or_else(|| source.fail("it is of no entry point"))?.1.push(source)
            }
            Decorate | DecorateId | GroupDecorate => self.decorations.add(source)?,
            Variable => self.global_variable()?,
            opcode if opcode.is_type() => self.declare_type()?,
            _ => self.constant()?,
        }
        Ok(())
    }

    /// The operands of each such decoration.
    fn decorations(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = Operands<'w>> {
        let all = self.decorations.of(id).iter().copied();
        all.filter_map(move |mut operands| {
            (operands.optional()? == decoration as u32).then_some(operands)
        })
    }

    fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decorations(id, decoration).next().is_some()
    }

    /// Its first operand.
    fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations(id, decoration).next()?.optional()
    }

    fn ty(&self, id: Id) -> Read<Type> {
        self.types.get(&id).cloned().ok_or_else(|| self.fail(format_args!("%{id} is no type")))
    }

    fn size_type(&self) -> Type {
        Type::Int(self.pointer_bits)
    }
}
