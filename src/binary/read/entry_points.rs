//! Entry points and execution modes. The dialect's modes take only numbers.

use khronos::ExecutionMode;

use super::names::entry_point;
use super::{Read, Reader};
use crate::mlir::{Attribute, NewOp, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, StorageClass, Version, grammar};

/// From this version an interface lists every variable that is used, not only inputs and outputs.
const FULL_INTERFACES: Version = Version(4);

impl<'c> Reader<'_, 'c> {
    pub(super) fn entry_points(&mut self) -> Read {
        let fixed_size = self.fixed_workgroup_size()?;
        let mut modes = Vec::new();
        for &source in self.index.entry_points.iter().filter(|it| it.opcode() == Opcode::EntryPoint)
        {
            let (function, mut attributes) =
                self.entry_point_attributes(source, Opcode::Function)?;
            let model = source.words[0];
            attributes.push((
                "execution_model",
                self.enum_case(&grammar::EXECUTION_MODEL, model, source)?,
            ));
            self.declare(
                NewOp::new(ops::spirv::ENTRY_POINT, &[]).attributes(&attributes),
                source,
                self.unknown,
            );
            let has_workgroups = grammar::EXECUTION_MODEL.case(model).is_some_and(|name| {
                ["GLCompute", "Kernel", "Task", "Mesh"].iter().any(|kind| name.starts_with(kind))
            });
            modes.extend(
                fixed_size
                    .clone()
                    .filter(|_| has_workgroups)
                    .map(|size| (source, function, ExecutionMode::LocalSize as u32, size)),
            );
        }
        for &source in &self.index.execution_modes {
            let (function, mode, values) = self.mode(source)?;
            let sizes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
            if fixed_size.is_none() || !sizes.contains(&mode) {
                modes.push((source, function, mode, values));
            }
        }
        for (source, function, mode, values) in modes {
            self.index.expect(function, Opcode::Function, source)?;
            let attributes = [
                ("fn", self.symbol(function, "fn").1),
                ("execution_mode", self.enum_case(&grammar::EXECUTION_MODE, mode, source)?),
                ("values", self.word_list(&values)),
            ];
            self.declare(
                NewOp::new(ops::spirv::EXECUTION_MODE, &[]).attributes(&attributes),
                source,
                self.unknown,
            );
        }
        Ok(())
    }

    /// `kind` is the opcode of the function or graph.
    pub(super) fn entry_point_attributes(
        &mut self,
        source: Instruction,
        kind: Opcode,
    ) -> Read<(Id, Vec<(&'static str, Attribute<'c>)>)> {
        let (function, _, interface) = entry_point(source)?;
        self.index.expect(function, kind, source)?;
        let mut variables = interface.rest.to_vec();
        if kind == Opcode::Function && self.index.binary.version >= FULL_INTERFACES {
            let listed = rustc_hash::FxHashSet::from_iter(interface.rest);
            variables.extend(
                self.initialized_by(function)?
                    .into_iter()
                    .map(|(variable, _)| variable)
                    .filter(|it| !listed.contains(it)),
            );
        }
        let mut references = Vec::new();
        for variable in variables {
            self.index.expect(variable, Opcode::Variable, source)?;
            references.push(self.symbol(variable, "var").1);
        }
        Ok((
            function,
            vec![
                ("fn", self.symbol(function, "fn").1),
                ("interface", self.context.array(&references)),
            ],
        ))
    }

    /// The variables that a function must store an initial value in. An entry point is never called.
    pub(super) fn initialized_by(&mut self, function: Id) -> Read<Vec<(Id, Id)>> {
        if self.late_initializers.is_empty() || !self.names.entry_points.contains_key(&function) {
            return Ok(Vec::new());
        }
        let mut interface = rustc_hash::FxHashSet::<Id>::default();
        for &source in &self.index.entry_points {
            let (own, _, variables) = entry_point(source)?;
            interface.extend(variables.rest.iter().filter(|_| own == function));
        }
        let mut pairs = Vec::new();
        for (variable, value) in self.late_initializers.clone() {
            let source = self.index.definition(variable, self.index.memory_model)?;
            let is_private = matches!(
                self.open_type(source.words[0], source)?,
                spirv::Type::Pointer(_, StorageClass::Private)
            );
            pairs
                .extend((is_private || interface.contains(&variable)).then_some((variable, value)));
        }
        Ok(pairs)
    }

    /// A plain constant can have no decoration in the dialect, so its size moves to the modes.
    fn fixed_workgroup_size(&self) -> Read<Option<Vec<u32>>> {
        let constant = self.index.workgroup_size.and_then(|id| self.index.find(id));
        let constant = constant.filter(|it| it.opcode() == Opcode::ConstantComposite);
        constant
            .map(|it| it.words[2..].iter().map(|&size| self.index.number(size, it)).collect())
            .transpose()
    }

    fn mode(&mut self, source: Instruction) -> Read<(Id, u32, Vec<u32>)> {
        let ([function, mode], operands) = source.leading()?;
        if source.opcode() == Opcode::ExecutionMode {
            return Ok((function, mode, operands.rest.to_vec()));
        }
        let name = super::spelling(&grammar::EXECUTION_MODE, mode, source)?;
        let plain = name.strip_suffix("Id").and_then(|plain| grammar::EXECUTION_MODE.number(plain));
        let plain = plain.ok_or_else(|| {
            source.fail(format_args!("MLIR's spirv dialect has no op for {name} with ids"))
        })?;
        let is_plain = operands.rest.iter().all(|&id| self.index.number(id, source).is_ok());
        let sizes = operands.rest.iter().map(|&id| self.size(id, source)).collect::<Read<_>>()?;
        Ok((function, if is_plain { plain } else { mode }, sizes))
    }
}
