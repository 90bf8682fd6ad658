//! Generates control flow: ops with regions, calls and branches.
//!
//! Each construct passes one value through, as a result, an argument or a block argument. When that
//! value is a memref, a pass must follow it through the construct.

use super::{Body, Value};
use crate::dice::list;

impl Body<'_, '_> {
    /// Picks a value of any type that is in scope, and writes an op whose result has the same type:
    /// an `scf` op, a `memref.alloca_scope`, a select or a call.
    pub(super) fn control(&mut self) {
        let Some(passed) = self.find(|_| true) else { return };
        let Value { name, ty, .. } = &passed;
        let (condition, bound) = (self.value("i1"), self.value("index"));
        let (result, inner) = (self.dice.new_name("%r"), self.dice.new_name("%a"));
        let carried = Value { name: inner.clone(), ..passed.clone() };
        let region = |body: &mut Self, opening: String, arguments: &[Value], end: &str| {
            body.line(opening);
            body.region(arguments, &passed, end);
        };
        match self.dice.below(8) {
            0 => {
                region(self, format!("{result} = scf.if {condition} -> {ty} {{"), &[], "scf.yield");
                region(self, "else {".into(), &[], "scf.yield");
            }
            1 => {
                let start = self.value("index");
                let step = self.define("index", "arith.constant 1 : index".into());
                let counter =
                    Value { name: inner.clone() + "_i", ty: "index".into(), memref: None };
                let opening = format!(
                    "{result} = scf.for {inner}_i = {start} to {bound} step {step} \
                     iter_args({inner} = {name}) -> ({ty}) {{"
                );
                region(self, opening, &[counter, carried], "scf.yield");
            }
            2 => {
                let opening =
                    format!("{result} = scf.while ({inner} = {name}) : ({ty}) -> {ty} {{");
                let arguments = [carried];
                region(self, opening, &arguments, &format!("scf.condition({condition})"));
                region(self, format!("do {{\n^entry({inner}: {ty}):"), &arguments, "scf.yield");
            }
            3 => {
                self.line(format!("{result} = scf.index_switch {bound} -> {ty}"));
                for case in ["case 1 {", "case 5 {", "default {"] {
                    region(self, case.into(), &[], "scf.yield");
                }
            }
            4 => {
                region(self, format!("{result} = scf.execute_region -> {ty} {{"), &[], "scf.yield")
            }
            5 => {
                let opening = format!("{result} = memref.alloca_scope -> ({ty}) {{");
                region(self, opening, &[], "memref.alloca_scope.return");
            }
            6 => {
                let other = self.another(&passed);
                self.line(format!("{result} = arith.select {condition}, {name}, {other} : {ty}"));
            }
            _ => self.call(&result, &passed),
        }
        self.in_scope.push(Value { name: result, ..passed });
    }

    /// Writes the rest of a region whose opening line has been written. Its `terminator` yields a
    /// value of the same type as `passed`.
    fn region(&mut self, arguments: &[Value], passed: &Value, terminator: &str) {
        let outside = self.in_scope.len();
        // Only `scf.execute_region` and the body of a callee, whose text is still empty, may have
        // several blocks.
        let opening = self.text.lines().next_back();
        let may_branch = opening.is_none_or(|line| line.contains("scf.execute_region"));
        self.in_scope.extend_from_slice(arguments);
        self.depth += 1;
        self.ops();
        if may_branch && self.dice.one_in(8) {
            self.branch();
        }
        let value = self.another(passed);
        self.line(format!("{terminator} {value} : {}\n}}", passed.ty));
        self.depth -= 1;
        self.in_scope.truncate(outside);
    }

    /// Writes a new function that takes and returns a value like `passed`, and a call of it.
    fn call(&mut self, result: &str, passed: &Value) {
        let (name, ty) = (self.dice.new_name("@callee"), &passed.ty);
        let mut callee = Body { depth: self.depth, ..Body::new(self.dice, self.spaces) };
        callee.parameter(ty, passed.memref.clone());
        callee.region(&[], passed, "func.return");
        let signature = callee.signature();
        let Body { parameters, text, symbols, .. } = callee;
        self.symbols +=
            &format!("{symbols}func.func private {name}({signature}) -> {ty} {{\n{text}\n");
        let arguments = list(parameters.iter().map(|parameter| self.another(parameter)));
        let types = list(parameters.iter().map(|parameter| &parameter.ty));
        self.line(format!("{result} = func.call {name}({arguments}) : ({types}) -> {ty}"));
    }

    /// Ends the block and starts another. Between them is a conditional branch, an unreachable
    /// block, blocks that are listed out of order, or a loop.
    pub fn branch(&mut self) {
        let Some(passed) = self.find(|_| true) else { return };
        let (label, ty) = (self.dice.new_name("^block"), &passed.ty);
        let edge = |body: &mut Self| format!("{label}({} : {ty})", body.another(&passed));
        let (condition, first, second) = (self.value("i1"), edge(self), edge(self));
        let (shape, argument) = (self.dice.below(4), self.bind_like(&passed));
        let header = format!("{label}({argument}: {ty}):");
        match shape {
            0 => self.line(format!("cf.cond_br {condition}, {first}, {second}\n{header}")),
            1 => {
                // In an unreachable block, an op may use its own result.
                self.line(format!("cf.br {first}\n{label}_dead:"));
                let (outside, own) = (self.in_scope.len(), self.bind_like(&passed));
                let is_cast = passed.memref.is_some() && self.dice.one_in(2);
                self.line(match is_cast {
                    true => {
                        format!("{own} = memref.cast {own} : {ty} to {ty}")
                    }
                    false => format!("{own} = arith.select {condition}, {own}, {argument} : {ty}"),
                });
                self.ops();
                let edge = edge(self);
                self.line(format!("cf.br {edge}\n{header}"));
                self.in_scope.truncate(outside);
            }
            2 => {
                // The block that defines values is listed after the one that uses them.
                self.line(format!("cf.br {first}"));
                let start = self.text.len();
                self.line(header);
                self.ops();
                self.line(format!("cf.br {label}_user"));
                let definitions = self.text.split_off(start);
                self.line(format!("{label}_user:"));
                self.ops();
                self.line(format!("cf.br {label}_exit\n{definitions}{label}_exit:"));
            }
            _ => {
                self.line(format!("cf.br {first}\n{header}"));
                self.ops();
                let back = edge(self);
                self.line(format!("cf.cond_br {condition}, {back}, {label}_exit\n{label}_exit:"));
            }
        }
    }
}
