//! SPIR-V for OpenCL to LLVM IR.
//!
//! It is written as text, for LLVM to parse and verify. Text may name what comes later, and
//! whatever a damaged binary leads to is then an error of LLVM's, rather than a broken module.

mod addresses;
mod annotations;
mod auxiliary;
mod blocks;
mod calls;
mod composites;
mod extensions;
mod folding;
mod function;
mod globals;
mod instructions;
mod kernels;
mod library;
mod mangler;
mod matrices;
mod memory;
mod objects;
mod operations;
pub mod specialization;
mod spirv_calls;
mod synchronization;
mod types;
mod work_items;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use khronos::{AddressingModel, Decoration};
use rustc_hash::{FxHashMap, FxHashSet};

use self::function::{Body, Signature};
use self::types::Type;
use self::work_items::Input;
use crate::spirv::module::Extensions;
use crate::spirv::text::OPENCL_STD;
use crate::spirv::words::{Binary, Decorations, Id, Instruction, Opcode, Operands, ReadError};

type Read<T = ()> = Result<T, ReadError>;

/// The names that built-in functions get.
#[derive(Clone, Copy, Default, PartialEq, strum::EnumString)]
pub enum Environment {
    /// OpenCL C 1.2's, but 2.0's for the barriers and atomics that 1.2 cannot say.
    #[default]
    #[strum(disabled)]
    Earliest,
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
#[derive(Default)]
pub struct Options {
    /// `--spirv-target-env`.
    pub environment: Environment,
    /// Whether images and the like are `target(...)` types rather than pointers, whatever the environment.
    pub has_target_types: bool,
    /// Whether kernels get `!kernel_arg_name`.
    pub names_arguments: bool,
    /// Whether `!kernel_arg_type` is read from the strings that the forward translation can leave.
    pub keeps_argument_types: bool,
    /// Whether built-in variables stay variables in `SPV-IR`, rather than become calls.
    pub has_input_variables: bool,
    /// Whether attributes and metadata are read from `NonSemantic.AuxData`.
    pub keeps_auxiliary_data: bool,
    /// Whether the names of `SPV-IR` leave out a result's type where it is `int`, as after `-s`.
    pub implies_int_results: bool,
    /// Any that is not forbidden is read.
    pub extensions: Extensions,
    /// `--spec-const`.
    pub specialization: String,
}

/// An operand, as LLVM's text has it.
#[derive(Clone)]
struct Value {
    ty: Type,
    text: Rc<str>,
    /// Of a constant composite.
    parts: Option<Rc<[Value]>>,
}

impl Value {
    fn new(ty: Type, text: impl ToString) -> Self {
        Self { ty, text: text.to_string().into(), parts: None }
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
    strings_and_lists: String,
    metadata: String,
    nodes: usize,
    /// How many strings annotations have added.
    strings: usize,
    /// Each array such as `llvm.global_ctors`, with its element's type.
    lists: BTreeMap<&'static str, (String, Vec<String>)>,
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
    specialization: specialization::Specialization,
    /// In words. Symbols with no name are numbered by their offsets, and those that we add from here on.
    source_length: usize,
    /// Those types, and the values that have one.
    untyped_pointers: FxHashSet<Id>,
    auxiliary: auxiliary::Auxiliary,
    /// Those of `OpString`.
    strings: Vec<String>,
    /// By a struct and its member.
    member_annotations: FxHashMap<(Id, u32), Vec<String>>,
    pointer_bits: u32,
    /// How many parts of constants folding has copied.
    copied_parts: usize,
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
pub fn translate(
    binary: &Binary,
    options: &Options,
    specialization: specialization::Specialization,
) -> Read<String> {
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
        specialization,
        source_length: binary.extent().end,
        untyped_pointers: memory::untyped_pointers(binary),
        auxiliary: if options.keeps_auxiliary_data {
            auxiliary::read(binary)?
        } else {
            Default::default()
        },
        strings: Vec::new(),
        member_annotations: FxHashMap::default(),
        pointer_bits,
        copied_parts: 0,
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
    this.describe_module(binary, start)?;
    this.write_lists();
    let Sections { types, globals, functions, declarations, strings_and_lists, metadata, .. } =
        this.out;
    let vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
    let target = format!(
        "target datalayout = \"e{pointers}-i64:64-{vectors}-G1\"\ntarget triple = \"{triple}-unknown-unknown\"\n"
    );
    Ok([target, types, globals, functions, declarations, strings_and_lists, metadata].concat())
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
            Capability | MemoryModel | Source | SourceContinued | SourceExtension | Line
            | NoLine | ModuleProcessed | MemberName | DecorationGroup | GroupMemberDecorate
            | Nop => {}
            Extension => self.check_extension(&operands.string()?)?,
            String => self.strings.push(source.leading::<1>()?.1.string()?),
            MemberDecorate | MemberDecorateString => {
                let [whole, member, decoration] = operands.several()?;
                if decoration == Decoration::UserSemantic as u32 {
                    self.member_annotations
                        .entry((whole, member))
                        .or_default()
                        .push(operands.string()?);
                }
            }
            ExtInstImport => match (operands.word()?, operands.string()?) {
                (id, name) if name == OPENCL_STD => _ = self.opencl_sets.insert(id),
                (id, name) if name.contains("ebug") || name.starts_with("NonSemantic.") => {
                    _ = self.ignored_sets.insert(id)
                }
                _ => {}
            },
            ExtInst if self.ignored_sets.contains(&source.leading::<3>()?.0[2]) => {}
            Name => _ = self.names.insert(operands.word()?, operands.string()?),
            EntryPoint => {
                _ = self
                    .kernels
                    .insert(operands.several::<2>()?[1], (operands.string()?, Vec::new()))
            }
            ExecutionMode | ExecutionModeId => {
                let kernel = self.kernels.get_mut(&operands.word()?);
                kernel.ok_or_else(|| source.fail("it is of no entry point"))?.1.push(source)
            }
            Decorate | DecorateId | DecorateString | GroupDecorate => {
                self.decorations.add(source)?
            }
            Variable | UntypedVariableKHR => self.global_variable()?,
            opcode if opcode.is_type() => self.declare_type()?,
            _ => self.constant()?,
        }
        Ok(())
    }

    /// Upstream's tests pin these causes.
    fn check_extension(&self, name: &str) -> Read {
        match self.options.extensions.choice(name) {
            Some(false) => Err(self.fail(format_args!(
                "input SPIR-V module uses extension '{name}' which were disabled by --spirv-ext option"
            ))),
            _ if Extensions::exists(name) => Ok(()),
            _ => Err(self.fail(format_args!("input SPIR-V module uses unknown extension '{name}'"))),
        }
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
