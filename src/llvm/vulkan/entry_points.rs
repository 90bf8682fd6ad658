//! Declares the entry points, from the attributes that clang gives them.
//!
//! This runs after all the functions are written, because the execution modes and the checks on
//! the interface depend on what an entry point reaches through its calls.

use khronos::{BuiltIn, Capability, ExecutionMode, ExecutionModel};
use rustc_hash::FxHashSet;

use super::calls::is_entry_point;
use super::interface::Interface;
use super::stages::{self, Stage};
use crate::llvm::Result;
use crate::llvm::ir::{Function, TypeKind};
use crate::spirv::Version;
use crate::spirv::module::{EntryPoint, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Checks the entry points among `functions`, declares their execution modes, and returns them.
/// `derivative_users` are the functions that take a derivative, themselves or through a call.
pub fn declare<'m>(
    out: &mut TypedBuilder,
    interface: &mut Interface<'m>,
    functions: &[(Id, Function<'m>)],
    derivative_users: &FxHashSet<Function<'m>>,
) -> Result<Vec<EntryPoint>> {
    let entries = Vec::from_iter(functions.iter().filter(|it| is_entry_point(it.1)));
    let uses = (!interface.is_empty() && !entries.is_empty()).then(|| out.interfaces());
    let declare = |&(id, function): &(Id, Function<'m>)| {
        // From SPIR-V 1.4 on, an interface lists all the variables, not only inputs and outputs.
        let used = uses.as_ref().map(|it| it.of(id, Version(4))).unwrap_or_default();
        let has_derivatives = derivative_users.contains(&function);
        let entry = Entry { id, function, used: &used, has_derivatives };
        entry.declare(out, interface).map_err(|cause| cause.in_function(function))
    };
    entries.into_iter().map(declare).collect()
}

/// An entry point, with what is known of all the code that it reaches.
struct Entry<'a, 'm> {
    id: Id,
    function: Function<'m>,
    /// The global variables that it uses.
    used: &'a [Id],
    has_derivatives: bool,
}

impl Entry<'_, '_> {
    fn declare(&self, out: &mut TypedBuilder, interface: &mut Interface) -> Result<EntryPoint> {
        let (function, attributes) = (self.function, self.function.attributes());
        // VUID-StandaloneSpirv-None-04633
        if function.parameters().next().is_some()
            || !matches!(function.result_type().kind(), TypeKind::Void)
        {
            return Err(invalid!("an entry point takes and gives nothing"));
        }
        let stage = Stage::of(function).ok_or_else(|| {
            let name = attributes.text("hlsl.shader").unwrap_or_default();
            unsupported!("spirvane has compute, vertex and pixel shaders, and no {name:?}")
        })?;
        interface.check(out, stage, self.used)?;
        let model = match stage {
            Stage::Compute => self.declare_compute(out)?,
            Stage::Vertex => self.declare_vertex(out, interface),
            Stage::Pixel => self.declare_pixel(out, interface)?,
        };
        if attributes.text("enable-maximal-reconvergence") == Some("true") {
            self.add_mode(out, ExecutionMode::MaximallyReconvergesKHR, &[])?;
        }
        let name = String::from_utf8_lossy(function.value().name()).into();
        Ok(EntryPoint { function: self.id, name, model })
    }

    fn declare_compute(&self, out: &mut TypedBuilder) -> Result<ExecutionModel> {
        let size = stages::workgroup_size(self.function)?;
        self.add_mode(out, ExecutionMode::LocalSize, &size)?;
        if self.has_derivatives {
            self.add_mode(out, derivative_group(size)?, &[])?;
        }
        Ok(ExecutionModel::GLCompute)
    }

    fn declare_vertex(&self, out: &mut TypedBuilder, interface: &Interface) -> ExecutionModel {
        use Capability::*;
        // A vertex shader needs a feature to write these (VUID-Layer-Layer-04273 and
        // VUID-ViewportIndex-ViewportIndex-04405). Their capabilities are core from SPIR-V 1.5 on.
        for (built_in, core) in
            [(BuiltIn::Layer, ShaderLayer), (BuiltIn::ViewportIndex, ShaderViewportIndex)]
        {
            if interface.has_built_in(self.used, built_in) {
                let is_core = out.may_use(5);
                out.need(if is_core { core } else { ShaderViewportIndexLayerEXT });
            }
        }
        ExecutionModel::Vertex
    }

    fn declare_pixel(
        &self,
        out: &mut TypedBuilder,
        interface: &mut Interface,
    ) -> Result<ExecutionModel> {
        // VUID-StandaloneSpirv-OriginLowerLeft-04653
        self.add_mode(out, ExecutionMode::OriginUpperLeft, &[])?;
        // VUID-FragDepth-FragDepth-04216
        if interface.has_built_in(self.used, BuiltIn::FragDepth) {
            self.add_mode(out, ExecutionMode::DepthReplacing, &[])?;
        }
        if interface.has_built_in(self.used, BuiltIn::FragStencilRefEXT) {
            self.add_mode(out, ExecutionMode::StencilRefReplacingEXT, &[])?;
        }
        interface.flatten_inputs(out, self.used)?;
        Ok(ExecutionModel::Fragment)
    }

    fn add_mode(&self, out: &mut TypedBuilder, mode: ExecutionMode, operands: &[u32]) -> Result {
        let modes = &mut out.module.execution_modes;
        Ok(modes.push_parts(Opcode::ExecutionMode as u16, &[&[self.id, mode as u32], operands])?)
    }
}

/// Returns the mode that says which four invocations of a workgroup share a derivative. HLSL
/// chooses it from the workgroup size, and each mode allows only some sizes
/// (VUID-StandaloneSpirv-DerivativeGroupQuadsKHR-10151 and
/// VUID-StandaloneSpirv-DerivativeGroupLinearKHR-10152).
fn derivative_group([x, y, z]: [u32; 3]) -> Result<ExecutionMode> {
    match [y, z] {
        [1, 1] if x.is_multiple_of(4) => Ok(ExecutionMode::DerivativeGroupLinearKHR),
        _ if x.is_multiple_of(2) && y.is_multiple_of(2) => {
            Ok(ExecutionMode::DerivativeGroupQuadsKHR)
        }
        _ => Err(invalid!(
            "it takes a derivative, but its workgroup of {x},{y},{z} cannot be split into fours; make the first two sizes even, or the size 4n,1,1"
        )),
    }
}
