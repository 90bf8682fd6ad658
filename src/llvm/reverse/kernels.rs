//! The metadata that describes kernels and the module's source.

use khronos::{Decoration, ExecutionMode, FunctionParameterAttribute, SourceLanguage};

use super::function::Signature;
use super::types::{Type, list};
use super::{Read, Translator, quoted};
use crate::llvm::opencl::image_name;
use crate::spirv::words::{Id, Opcode};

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

impl Translator<'_> {
    pub(super) fn describe_source(&mut self, [language, version]: [u32; 2]) {
        if !self.declared.insert("!spirv.Source".into()) {
            return;
        }
        self.out.named_node("spirv.Source", &format!("i32 {language}, i32 {version}"));
        if language == SourceLanguage::OpenCL_C as u32 {
            self.out.named_node(
                "opencl.ocl.version",
                &format!("i32 {}, i32 {}", version / 100_000, version / 1000 % 100),
            );
        }
    }

    /// What is attached to a function, each after a space.
    pub(super) fn kernel_metadata(&mut self, id: Id, signature: &Signature) -> Read<String> {
        let Some((_, modes)) = self.kernels.get(&id).cloned() else { return Ok(String::new()) };
        let mut attached = self.argument_metadata(signature);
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
