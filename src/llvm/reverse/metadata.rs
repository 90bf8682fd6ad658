//! Writes the metadata that an OpenCL runtime reads from a SPIR module.
//!
//! Clang describes each kernel's arguments and execution modes in metadata, and the source language
//! in named metadata. SPIR-V has the same facts in types, decorations and instructions, from which
//! this file rebuilds it:
//!
//! ```text
//! OpExecutionMode %k LocalSize 8 1 1
//!   ->  define ... @k() !reqd_work_group_size !{i32 8, i32 1, i32 1}
//! ```

use khronos::{Capability, Decoration, ExecutionMode, FunctionParameterAttribute, SourceLanguage};

use super::definitions::{Definitions, Parameter, Signature};
use super::fault::Result;
use super::options::{Environment, Options};
use super::output::Output;
use super::preamble::{EntryPoint, Preamble};
use super::text::{list, quoted};
use super::types::Type;
use super::value::Value;
use crate::Error;
use crate::llvm::opencl::image_name;
use crate::spirv::words::{Binary, Id, Opcode};

/// Returns a type as OpenCL C source would spell it.
fn type_name(ty: &Type) -> String {
    match ty {
        Type::Pointer(_, pointee) => type_name(pointee) + "*",
        Type::Array(..) => "array".into(),
        Type::Struct(body) => body.spelling.trim_matches(['%', '"']).replacen('.', " ", 1),
        Type::Object(object) => match &*object.name {
            "Image" => image_name(&object.numbers) + "_t",
            "Pipe" => "pipe".into(),
            "DeviceEvent" => "clk_event_t".into(),
            "ReserveId" => "reserve_id_t".into(),
            name => name.to_lowercase() + "_t",
        },
        _ => ty.c_name(false),
    }
}

/// Splits a list of type names. Each ends in a comma, and may have more between a template's
/// brackets.
fn split_types(names: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends = move |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    names.split_terminator(ends)
}

/// Writes the module's named metadata, from the instructions that come before the word `end`.
pub fn describe_module(
    output: &mut Output,
    binary: &Binary,
    end: usize,
) -> std::result::Result<(), Error> {
    let (mut source, mut extensions, mut features) = (None, Vec::new(), Vec::new());
    let mut may_contract = true;
    for instruction in binary.instructions(binary.extent().start..end) {
        match (instruction.opcode(), instruction.words) {
            (Opcode::Source, &[language, version, ..]) => {
                source = source.or(Some([language, version]))
            }
            (Opcode::SourceExtension, _) => extensions.push(instruction.operands().string()?),
            (Opcode::ExecutionMode, &[_, mode]) => {
                may_contract &= mode != ExecutionMode::ContractionOff as u32
            }
            (Opcode::Capability, &[number]) => match Capability::from_u32(number) {
                Some(Capability::Float16) => extensions.push("cl_khr_fp16".into()),
                Some(Capability::Float64) => features.push("cl_doubles".into()),
                Some(Capability::ImageBasic) => features.push("cl_images".into()),
                _ => {}
            },
            _ => {}
        }
    }
    if may_contract {
        output.metadata += "!opencl.enable.FP_CONTRACT = !{}\n";
    }
    source.into_iter().for_each(|source| describe_source(output, source));
    for (name, mut names) in
        [("opencl.used.extensions", extensions), ("opencl.used.optional.core.features", features)]
    {
        names.sort();
        names.dedup();
        output.named_node(name, &list(names.iter().map(|it| format!("!{}", quoted(it)))));
    }
    // This word has the tool's id in its high half, and the tool's version in its low half.
    let generator = binary.header()[2];
    output.named_node(
        "spirv.Generator",
        &format!("i16 {}, i16 {}", generator >> 16, generator & 0xffff),
    );
    Ok(())
}

/// Writes the versions of the language and of SPIR, from the operands of `OpSource`.
fn describe_source(output: &mut Output, [language, version]: [u32; 2]) {
    output.named_node("spirv.Source", &format!("i32 {language}, i32 {version}"));
    // The version is 100000 * major + 1000 * minor + revision.
    let own = format!("i32 {}, i32 {}", version / 100_000, version / 1000 % 100);
    let of_opencl = match SourceLanguage::from_u32(language) {
        Some(SourceLanguage::OpenCL_C) => &own,
        // C++ for OpenCL 1.0 is on OpenCL 2.0, and 2021 is on 3.0.
        Some(SourceLanguage::CPP_for_OpenCL) => {
            output.named_node("opencl.cxx.version", &own);
            if version == 100_000 { "i32 2, i32 0" } else { "i32 3, i32 0" }
        }
        _ => return,
    };
    output.named_node(
        "opencl.spir.version",
        if version <= 102_000 && of_opencl == own { "i32 1, i32 2" } else { "i32 2, i32 0" },
    );
    output.named_node("opencl.ocl.version", of_opencl);
}

/// Returns the operands of `!spirv.ParameterDecorations`, unless attributes already stand for every
/// decoration of every parameter.
fn parameter_decorations(
    preamble: &Preamble,
    output: &mut Output,
    signature: &Signature,
) -> Option<String> {
    let has_attribute =
        [Decoration::FuncParamAttr, Decoration::Alignment, Decoration::MaxByteOffset]
            .map(|it| it as u32);
    // An `OpDecorateId` is left out, because the ids of a binary mean nothing in LLVM IR.
    let of = |id| {
        Vec::from_iter(
            preamble
                .decorations
                .of(id)
                .iter()
                .copied()
                .filter(|it| it.instruction.opcode() != Opcode::DecorateId),
        )
    };
    let all = Vec::from_iter(signature.parameters.iter().map(|it| of(it.id)));
    all.iter()
        .flatten()
        .find(|it| it.rest.first().is_some_and(|kind| !has_attribute.contains(kind)))?;
    let mut node = |words: &[u32]| output.node(&list(words.iter().map(|&it| Value::i32(it))));
    let nodes = Vec::from_iter(all.iter().map(|own| list(own.iter().map(|it| node(it.rest)))));
    Some(list(nodes.iter().map(|it| output.node(it))))
}

/// Returns a kernel's attachments, each after a space, or nothing for another function. An
/// execution mode that has no attachment is added to `output` instead, as a constructor, a
/// destructor or a node of `!spirv.ExecutionMode`.
pub fn kernel_metadata(
    options: &Options,
    preamble: &Preamble,
    definitions: &Definitions,
    output: &mut Output,
    id: Id,
    signature: &Signature,
) -> Result<String> {
    let Some(EntryPoint { name, modes }) = preamble.kernels.get(&id) else {
        return Ok(String::new());
    };
    let mut attached = argument_metadata(options, preamble, signature);
    for (key, operands) in attached.iter_mut().filter(|_| options.keeps_argument_types) {
        // The forward translation leaves a string such as `kernel_arg_type.name.int*,float,`.
        let start = format!("{key}.{name}.");
        if let Some(names) = preamble.strings.iter().find_map(|it| it.strip_prefix(&start)) {
            *operands = list(split_types(names).map(|it| format!("!{}", quoted(it))));
        }
    }
    if options.environment == Environment::SpirvIr {
        attached.extend(
            parameter_decorations(preamble, output, signature)
                .map(|it| ("spirv.ParameterDecorations", it)),
        );
    }
    for source in modes {
        let ([_, mode], operands) = source.leading()?;
        let numbers = match source.opcode() {
            Opcode::ExecutionModeId => list(definitions.values_of(operands.rest)?),
            _ => list(operands.rest.iter().map(|number| format!("i32 {number}"))),
        };
        use ExecutionMode::*;
        attached.push(match (ExecutionMode::from_u32(mode), operands.rest) {
            (Some(LocalSize | LocalSizeId), _) => ("reqd_work_group_size", numbers),
            (Some(LocalSizeHint | LocalSizeHintId), _) => ("work_group_size_hint", numbers),
            (Some(SubgroupSize), _) => ("intel_reqd_sub_group_size", numbers),
            // The low 16 bits are 0 to 3 for `char` to `long`, and 4 to 6 for `half` to `double`.
            // The high 16 bits are the number of lanes.
            (Some(VecTypeHint), &[hint]) if hint & 0xffff < 7 => {
                let lane = if hint & 0xffff < 4 {
                    Type::Int(8 << (hint & 3))
                } else {
                    Type::Float(1 << (hint & 7))
                };
                ("vec_type_hint", format!("{}, i32 1", lane.repeated((hint >> 16).max(1)).poison()))
            }
            (Some(mode @ (Initializer | Finalizer)), _) => {
                let pointer = Type::opaque_pointer();
                // An entry is a priority, a function and its data. 65535 is the default priority.
                let entry = [
                    Value::i32(65535),
                    Value::new(pointer.clone(), &signature.symbol),
                    pointer.zero(),
                ];
                output.add_to_list(
                    if mode == Initializer { "llvm.global_ctors" } else { "llvm.global_dtors" },
                    &entry,
                );
                continue;
            }
            _ => {
                let operands = [format!("ptr {}, i32 {mode}", signature.symbol), numbers];
                output.named_node(
                    "spirv.ExecutionMode",
                    &list(operands.iter().filter(|it| !it.is_empty())),
                );
                continue;
            }
        });
    }
    Ok(attached
        .into_iter()
        .map(|(name, operands)| format!(" !{name} {}", output.node(&operands)))
        .collect())
}

/// Returns the name and the operands of each `!kernel_arg_...` node.
fn argument_metadata(
    options: &Options,
    preamble: &Preamble,
    signature: &Signature,
) -> Vec<(&'static str, String)> {
    let parameters = || signature.parameters.iter();
    let strings = |describe: &dyn Fn(Id, &Type) -> String| {
        list(
            parameters().map(|Parameter { id, ty, .. }| format!("!{}", quoted(&describe(*id, ty)))),
        )
    };
    let space = |ty: &Type| match ty {
        Type::Pointer(space, _) => *space,
        _ => ty.object().map_or(0, |object| u32::from(object.address_space == 1)),
    };
    // The last number of an image's or a pipe's type is its access qualifier.
    let access = |_, ty: &Type| {
        let number = ty.object().and_then(|object| object.numbers.last());
        number
            .and_then(|&it| ["read_only", "write_only", "read_write"].get(it as usize))
            .unwrap_or(&"none")
            .to_string()
    };
    let qualifiers = |id, ty: &Type| {
        let no_alias = [FunctionParameterAttribute::NoAlias as u32];
        let given = [
            (preamble.has_decoration(id, Decoration::Volatile), "volatile"),
            (
                preamble.decorations(id, Decoration::FuncParamAttr).any(|it| it.rest == no_alias),
                "restrict",
            ),
            (ty.object().is_some_and(|object| object.name == "Pipe"), "pipe"),
        ];
        Vec::from_iter(given.into_iter().filter_map(|(is_given, word)| is_given.then_some(word)))
            .join(" ")
    };
    let types = strings(&|_, ty| type_name(ty));
    let mut all = vec![
        ("kernel_arg_addr_space", list(parameters().map(|it| format!("i32 {}", space(&it.ty))))),
        ("kernel_arg_access_qual", strings(&access)),
        ("kernel_arg_type", types.clone()),
        ("kernel_arg_type_qual", strings(&qualifiers)),
        ("kernel_arg_base_type", types),
    ];
    if options.names_arguments {
        all.push((
            "kernel_arg_name",
            strings(&|id, _| preamble.name(id).unwrap_or_default().into()),
        ));
    }
    all
}
