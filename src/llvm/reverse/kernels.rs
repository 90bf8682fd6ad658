//! The metadata that describes kernels and the module's source.

use khronos::{Capability, Decoration, ExecutionMode, FunctionParameterAttribute, SourceLanguage};

use super::function::Signature;
use super::types::{Type, list};
use super::{Environment, Read, Translator, Value, quoted};
use crate::llvm::opencl::image_name;
use crate::spirv::words::{Binary, Id, Opcode};

/// As the source would have it.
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

/// Each name ends in a comma, and may have more between a template's brackets.
fn split_types(names: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let ends = move |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    names.split_terminator(ends)
}

impl Translator<'_> {
    /// The named metadata of SPIR, from the instructions that come before `end`.
    pub(super) fn describe_module(&mut self, binary: &Binary, end: usize) -> Read {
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
            self.out.metadata += "!opencl.enable.FP_CONTRACT = !{}\n";
        }
        source.into_iter().for_each(|source| self.describe_source(source));
        for (name, mut names) in [
            ("opencl.used.extensions", extensions),
            ("opencl.used.optional.core.features", features),
        ] {
            names.sort();
            names.dedup();
            self.out.named_node(name, &list(names.iter().map(|it| format!("!{}", quoted(it)))));
        }
        let generator = binary.header()[2];
        self.out.named_node(
            "spirv.Generator",
            &format!("i16 {}, i16 {}", generator >> 16, generator & 0xffff),
        );
        Ok(())
    }

    fn describe_source(&mut self, [language, version]: [u32; 2]) {
        self.out.named_node("spirv.Source", &format!("i32 {language}, i32 {version}"));
        let own = format!("i32 {}, i32 {}", version / 100_000, version / 1000 % 100);
        let of_opencl = match SourceLanguage::from_u32(language) {
            Some(SourceLanguage::OpenCL_C) => &own,
            // C++ for OpenCL 1.0 is on OpenCL 2.0, and 2021 is on 3.0.
            Some(SourceLanguage::CPP_for_OpenCL) => {
                self.out.named_node("opencl.cxx.version", &own);
                if version == 100_000 { "i32 2, i32 0" } else { "i32 3, i32 0" }
            }
            _ => return,
        };
        self.out.named_node(
            "opencl.spir.version",
            if version <= 102_000 && of_opencl == own { "i32 1, i32 2" } else { "i32 2, i32 0" },
        );
        self.out.named_node("opencl.ocl.version", of_opencl);
    }

    /// None if no parameter has a decoration that an attribute does not stand for.
    fn parameter_decorations(&mut self, signature: &Signature) -> Option<String> {
        let has_attribute =
            [Decoration::FuncParamAttr, Decoration::Alignment, Decoration::MaxByteOffset]
                .map(|it| it as u32);
        // The ids of a binary mean nothing in LLVM IR.
        let of = |id| {
            Vec::from_iter(
                self.decorations
                    .of(id)
                    .iter()
                    .copied()
                    .filter(|it| it.instruction.opcode() != Opcode::DecorateId),
            )
        };
        let all = Vec::from_iter(signature.parameters.iter().map(|it| of(it.0)));
        all.iter()
            .flatten()
            .find(|it| it.rest.first().is_some_and(|kind| !has_attribute.contains(kind)))?;
        let mut node =
            |words: &[u32]| self.out.node(&list(words.iter().map(|&it| Value::word(it))));
        let nodes = Vec::from_iter(all.iter().map(|own| list(own.iter().map(|it| node(it.rest)))));
        Some(list(nodes.iter().map(|it| self.out.node(it))))
    }

    /// What is attached to a function, each after a space.
    pub(super) fn kernel_metadata(&mut self, id: Id, signature: &Signature) -> Read<String> {
        let Some((name, modes)) = self.kernels.get(&id).cloned() else { return Ok(String::new()) };
        let mut attached = self.argument_metadata(signature);
        for (key, operands) in attached.iter_mut().filter(|_| self.options.keeps_argument_types) {
            let start = format!("{key}.{name}.");
            if let Some(names) = self.strings.iter().find_map(|it| it.strip_prefix(&start)) {
                *operands = list(split_types(names).map(|it| format!("!{}", quoted(it))));
            }
        }
        if self.options.environment == Environment::SpirvIr {
            attached.extend(
                self.parameter_decorations(signature).map(|it| ("spirv.ParameterDecorations", it)),
            );
        }
        for source in modes {
            let ([_, mode], operands) = source.leading()?;
            let numbers = match source.opcode() {
                Opcode::ExecutionModeId => list(self.values_of(operands.rest)?),
                _ => list(operands.rest.iter().map(|number| format!("i32 {number}"))),
            };
            use ExecutionMode::*;
            attached.push(match (ExecutionMode::from_u32(mode), operands.rest) {
                (Some(LocalSize | LocalSizeId), _) => ("reqd_work_group_size", numbers),
                (Some(LocalSizeHint | LocalSizeHintId), _) => ("work_group_size_hint", numbers),
                (Some(SubgroupSize), _) => ("intel_reqd_sub_group_size", numbers),
                (Some(VecTypeHint), &[hint]) if hint & 0xffff < 7 => {
                    let lane = if hint & 0xffff < 4 {
                        Type::Int(8 << (hint & 3))
                    } else {
                        Type::Float(1 << (hint & 7))
                    };
                    (
                        "vec_type_hint",
                        format!("{}, i32 1", lane.repeated((hint >> 16).max(1)).poison()),
                    )
                }
                (Some(mode @ (Initializer | Finalizer)), _) => {
                    let pointer = Type::Pointer(0, Type::Void.into());
                    let entry = [
                        Value::word(65535),
                        Value::new(pointer.clone(), &signature.symbol),
                        pointer.zero(),
                    ];
                    self.add_to_list(
                        if mode == Initializer { "llvm.global_ctors" } else { "llvm.global_dtors" },
                        &entry,
                    );
                    continue;
                }
                _ => {
                    let operands = [format!("ptr {}, i32 {mode}", signature.symbol), numbers];
                    self.out.named_node(
                        "spirv.ExecutionMode",
                        &list(operands.iter().filter(|it| !it.is_empty())),
                    );
                    continue;
                }
            });
        }
        Ok(attached
            .into_iter()
            .map(|(name, operands)| format!(" !{name} {}", self.out.node(&operands)))
            .collect())
    }

    fn argument_metadata(&self, signature: &Signature) -> Vec<(&'static str, String)> {
        let parameters = || signature.parameters.iter();
        let strings = |describe: &dyn Fn(Id, &Type) -> String| {
            list(parameters().map(|(id, ty, _)| format!("!{}", quoted(&describe(*id, ty)))))
        };
        let space = |ty: &Type| match ty {
            Type::Pointer(space, _) => *space,
            _ => ty.object().map_or(0, |object| u32::from(object.address_space == 1)),
        };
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
                (self.has_decoration(id, Decoration::Volatile), "volatile"),
                (
                    self.decorations(id, Decoration::FuncParamAttr).any(|it| it.rest == no_alias),
                    "restrict",
                ),
                (ty.object().is_some_and(|object| object.name == "Pipe"), "pipe"),
            ];
            Vec::from_iter(
                given.into_iter().filter_map(|(is_given, word)| is_given.then_some(word)),
            )
            .join(" ")
        };
        let types = strings(&|_, ty| type_name(ty));
        let mut all = vec![
            (
                "kernel_arg_addr_space",
                list(parameters().map(|(_, ty, _)| format!("i32 {}", space(ty)))),
            ),
            ("kernel_arg_access_qual", strings(&access)),
            ("kernel_arg_type", types.clone()),
            ("kernel_arg_type_qual", strings(&qualifiers)),
            ("kernel_arg_base_type", types),
        ];
        if self.options.names_arguments {
            all.push((
                "kernel_arg_name",
                strings(&|id, _| self.names.get(&id).cloned().unwrap_or_default()),
            ));
        }
        all
    }
}
