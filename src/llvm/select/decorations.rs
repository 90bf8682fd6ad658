//! Gives ids their names, their linkage, and the decorations that LLVM's attributes and
//! `!spirv.Decorations` metadata ask for. It is used for functions, parameters, variables and
//! instructions alike.

use khronos::{Decoration, FunctionParameterAttribute as Parameter, LinkageType};

use crate::llvm::Result;
use crate::llvm::ir::{Attributes, Function, Linkage, Value};
use crate::spirv::module::{Typed, TypedBuilder};
use crate::spirv::words::{Id, string_words};

const LINK_ONCE: &str = "SPV_KHR_linkonce_odr";

/// Emits an `OpName`, unless the name is empty. Bytes that are not UTF-8 are replaced.
pub fn set_name(out: &mut TypedBuilder, id: Id, name: &[u8]) {
    if !name.is_empty() {
        out.module.name(id, String::from_utf8_lossy(name).as_bytes());
    }
}

/// Exports a definition or imports a declaration, unless its linkage keeps it within the module.
pub fn set_linkage(
    out: &mut TypedBuilder,
    id: Id,
    name: &[u8],
    linkage: Linkage,
    is_defined: bool,
) -> Result {
    let kind = match linkage {
        Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage => return Ok(()),
        Linkage::LLVMLinkOnceODRLinkage if out.permits(LINK_ONCE) => {
            out.need_extension(LINK_ONCE);
            LinkageType::LinkOnceODR
        }
        _ if is_defined => LinkageType::Export,
        _ => LinkageType::Import,
    };
    let arguments = [string_words(name)?, vec![kind as u32]].concat();
    out.decorate(id, Decoration::LinkageAttributes, &arguments)
}

/// Applies metadata nodes that each hold a decoration's number and then its operands.
pub fn decorate_from_metadata(out: &mut TypedBuilder, id: Id, nodes: Option<Vec<Value>>) -> Result {
    for node in nodes.into_iter().flatten() {
        let mut words = Vec::new();
        for operand in node.node_operands() {
            words.extend(
                operand.word().map_or_else(|| string_words(operand.string()), |it| Ok(vec![it]))?,
            );
        }
        let decoration = words.first().and_then(|&it| Decoration::from_u32(it));
        let unknown = || invalid!("its metadata names a decoration that SPIR-V lacks");
        out.decorate(id, decoration.ok_or_else(unknown)?, &words[1..])?;
    }
    Ok(())
}

/// Names and decorates a function's parameters, whose ids are in `parameters`.
pub fn decorate_parameters(
    out: &mut TypedBuilder,
    function: Function,
    parameters: &[Typed],
) -> Result {
    let given = function.metadata(c"spirv.ParameterDecorations").unwrap_or_default();
    let qualifiers = function.metadata(c"kernel_arg_type_qual").unwrap_or_default();
    for (number, (value, &Typed { id, .. })) in function.parameters().zip(parameters).enumerate() {
        set_name(out, id, value.name());
        let attributes = function.parameter_attributes(number);
        decorate_with_attributes(out, id, attributes)?;
        let bytes = |name| attributes.number(name).and_then(|it| it.try_into().ok());
        if let Some(bytes) = bytes("align") {
            out.decorate(id, Decoration::Alignment, &[bytes])?;
        }
        if let Some(bytes) = bytes("dereferenceable").filter(|_| out.may_use(1)) {
            out.decorate(id, Decoration::MaxByteOffset, &[bytes])?;
        }
        let mut words =
            qualifiers.get(number).into_iter().flat_map(|it| it.string().split(|&it| it == b' '));
        if value.ty().address_space().is_some() && words.any(|it| it == b"volatile") {
            out.decorate(id, Decoration::Volatile, &[])?;
        }
        decorate_from_metadata(out, id, given.get(number).map(|it| it.node_operands()))?;
    }
    Ok(())
}

/// Emits a `FuncParamAttr` for each attribute of a parameter or a result that SPIR-V has too.
pub fn decorate_with_attributes(out: &mut TypedBuilder, id: Id, attributes: Attributes) -> Result {
    let given = [
        (attributes.has("byval"), Parameter::ByVal),
        (attributes.has("noalias"), Parameter::NoAlias),
        // The number of `captures(none)` is zero.
        (attributes.number("captures") == Some(0), Parameter::NoCapture),
        (attributes.has("sret"), Parameter::Sret),
        (attributes.has("readonly"), Parameter::NoWrite),
        (attributes.has("readnone"), Parameter::NoReadWrite),
        (attributes.has("zeroext"), Parameter::Zext),
        (attributes.has("signext"), Parameter::Sext),
    ];
    let mut given = given.into_iter().filter(|&(is_given, _)| is_given);
    given.try_for_each(|(_, kind)| out.decorate(id, Decoration::FuncParamAttr, &[kind as u32]))
}
