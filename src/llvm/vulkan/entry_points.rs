//! Entry points, from the attributes that clang gives them.

use khronos::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::Shader;
use super::variables::built_in_among;
use crate::llvm::ir::{Function, Module, Shape};
use crate::llvm::{Result, refusal};
use crate::spirv::Version;
use crate::spirv::module::{Emitter, EntryPoint, Kind};
use crate::spirv::words::{Id, Opcode};

pub fn is_entry_point(function: Function) -> bool {
    function.has_body() && function.attributes().text("hlsl.shader").is_some()
}

fn local_size(function: Function) -> Result<[u32; 3]> {
    let text = function.attributes().text("hlsl.numthreads").unwrap_or_default();
    let sizes: Option<Vec<_>> =
        text.split(',').map(|it| it.trim().parse().ok().filter(|&it| it > 0)).collect();
    sizes.and_then(|it| it.try_into().ok()).ok_or_else(|| {
        refusal!(
            "a compute shader needs its workgroup's size, as in \"hlsl.numthreads\"=\"64,1,1\""
        )
    })
}

/// None unless every entry point has the same.
pub fn workgroup_size(module: &Module) -> Option<[u32; 3]> {
    let mut sizes =
        module.functions().filter(|&it| is_entry_point(it)).map(|it| local_size(it).ok());
    sizes.next()?.filter(|&first| sizes.all(|other| other == Some(first)))
}

impl<'m> Shader<'_, 'm> {
    pub(super) fn declare_entry_points(
        &mut self,
        functions: &[(Id, Function<'m>)],
    ) -> Result<Vec<EntryPoint>> {
        // Only the inputs and outputs that the source decorates are of interest.
        let is_decorated = self.interface.values().any(|(_, decorations)| !decorations.is_empty());
        let interfaces = is_decorated.then(|| self.select.out.interfaces());
        let mut entry_points = Vec::new();
        for &(id, function) in functions.iter().filter(|it| is_entry_point(it.1)) {
            let reached = interfaces.as_ref().map(|it| it.of(id, Version(0))).unwrap_or_default();
            let declared = self.declare_entry_point(id, function, &reached);
            entry_points.push(declared.map_err(|cause| cause.in_function(function))?);
        }
        Ok(entry_points)
    }

    fn declare_entry_point(
        &mut self,
        id: Id,
        function: Function<'m>,
        reached: &[Id],
    ) -> Result<EntryPoint> {
        let attributes = function.attributes();
        if function.parameters().next().is_some()
            || !matches!(function.result_type().shape(), Shape::Void)
        {
            return Err(refusal!("an entry point takes and gives nothing"));
        }
        let model = match attributes.text("hlsl.shader").unwrap_or_default() {
            "compute" => {
                self.declare_mode(id, ExecutionMode::LocalSize, &local_size(function)?)?;
                ExecutionModel::GLCompute
            }
            "vertex" => ExecutionModel::Vertex,
            "pixel" => {
                self.describe_pixel_shader(id, reached).map(|()| ExecutionModel::Fragment)?
            }
            other => {
                return Err(refusal!(
                    "spirvane has compute, vertex and pixel shaders, and no {other:?}"
                ));
            }
        };
        if attributes.text("enable-maximal-reconvergence") == Some("true") {
            self.declare_mode(id, ExecutionMode::MaximallyReconvergesKHR, &[])?;
        }
        self.check_locations(reached)?;
        let name = String::from_utf8_lossy(function.value().name()).into();
        Ok(EntryPoint { function: id, name, model })
    }

    /// Clang counts one location for an input or an output, however many it needs.
    fn check_locations(&self, reached: &[Id]) -> Result {
        let (out, mut ranges) = (&*self.select.out, Vec::new());
        for (ty, given) in reached.iter().filter_map(|variable| self.interface.get(variable)) {
            if let Some(location) = given.iter().find(|it| it[0] == Decoration::Location as u32) {
                let (class, ty) = out.pointer(*ty)?;
                ranges.push((class as u32, u64::from(location[1]), locations(out, ty)));
            }
        }
        ranges.sort_unstable();
        let overlaps = |pair: &&[(u32, u64, u64)]| {
            pair[0].0 == pair[1].0 && (1..pair[0].2).contains(&(pair[1].1 - pair[0].1))
        };
        match ranges.windows(2).find(overlaps) {
            Some(&[(_, first, count), (_, next, _)]) => Err(refusal!(
                "the variable at location {first} needs {count} locations, but another is at {next}; give each a [[vk::location]], or split it into vectors"
            )),
            _ => Ok(()),
        }
    }

    fn describe_pixel_shader(&mut self, entry: Id, reached: &[Id]) -> Result {
        self.declare_mode(entry, ExecutionMode::OriginUpperLeft, &[])?;
        let (out, mut writes_depth) = (&mut *self.select.out, false);
        for variable in reached {
            let Some((ty, decorations)) = self.interface.get_mut(variable) else { continue };
            writes_depth |= built_in_among(decorations) == Some(BuiltIn::FragDepth);
            let (class, ty) = out.pointer(*ty)?;
            let flat = vec![Decoration::Flat as u32];
            // Only floats of up to 32 bits are interpolated.
            if class == StorageClass::Input
                && matches!(out.lane_kind(ty), Kind::Int(_) | Kind::Float(64))
                && !decorations.contains(&flat)
            {
                out.decorate(*variable, Decoration::Flat, &[])?;
                decorations.push(flat);
            }
        }
        if writes_depth {
            self.declare_mode(entry, ExecutionMode::DepthReplacing, &[])
        } else {
            Ok(())
        }
    }

    fn declare_mode(&mut self, entry: Id, mode: ExecutionMode, operands: &[u32]) -> Result {
        let modes = &mut self.select.out.module.execution_modes;
        Ok(modes.push_parts(Opcode::ExecutionMode as u16, &[&[entry, mode as u32], operands])?)
    }
}

fn locations(out: &Emitter, ty: Id) -> u64 {
    match out.kind(ty) {
        Kind::Array(element, length) => locations(out, element).saturating_mul(length),
        Kind::Struct(members) => {
            members.iter().fold(0, |all, &it| all.saturating_add(locations(out, it)))
        }
        _ => (out.bits(ty) * out.lanes(ty).1).div_ceil(128).into(),
    }
}
