//! `UserSemantic` as LLVM's annotations, and the lists of symbols that a module has in arrays.

use std::fmt::Write;

use khronos::Decoration;

use super::types::{Type, list};
use super::{Translator, Value, quoted};
use crate::spirv::words::Id;

impl Translator<'_> {
    fn annotations_of(&self, id: Id) -> Vec<String> {
        self.decorations(id, Decoration::UserSemantic)
            .filter_map(|mut it| it.string().ok())
            .collect()
    }

    /// Gives the symbol of a new string.
    fn annotation_text(&mut self, text: &str) -> String {
        self.out.strings += 1;
        let (symbol, length) =
            (format!("@{}", self.source_length + self.out.strings), text.len() + 1);
        let bytes = quoted(&format!("{text}\0"));
        _ = writeln!(
            self.out.strings_and_lists,
            "{symbol} = private unnamed_addr constant [{length} x i8] c{bytes}, section \"llvm.metadata\""
        );
        symbol
    }

    /// What an annotation's intrinsic takes. Its file and its line are not known.
    fn annotation_operands(&mut self, target: &Value, text: &str) -> [Value; 5] {
        let pointer = Type::Pointer(0, Type::Int(8).into());
        let text = Value::new(pointer.clone(), self.annotation_text(text));
        [target.clone(), text, pointer.poison(), Type::Int(32).poison(), pointer.poison()]
    }

    /// Of a function or a global variable.
    pub(super) fn annotate_symbol(&mut self, id: Id, symbol: &Value) {
        for text in self.annotations_of(id) {
            let cast = format!("addrspacecast ({symbol} to ptr)");
            let is_plain = matches!(symbol.ty, Type::Pointer(0, _));
            let target = if is_plain {
                symbol.clone()
            } else {
                Value::new(Type::Pointer(0, Type::Void.into()), cast)
            };
            let entry = self.annotation_operands(&target, &text);
            self.add_to_list("llvm.global.annotations", &entry);
        }
    }

    pub(super) fn annotate_variable(&mut self, id: Id, variable: &Value) {
        for text in self.annotations_of(id) {
            let operands = self.annotation_operands(variable, &text);
            self.intrinsic("llvm.var.annotation.p0.p0", Type::Void, &operands);
        }
    }

    pub(super) fn annotate_member(&mut self, mut pointer: Value, whole: Id, member: u32) -> Value {
        for text in self.member_annotations.get(&(whole, member)).cloned().unwrap_or_default() {
            let operands = self.annotation_operands(&pointer, &text);
            let name = format!("llvm.ptr.annotation.{}.p0", pointer.ty.suffix());
            pointer = self.intrinsic(&name, pointer.ty.clone(), &operands);
        }
        pointer
    }

    pub(super) fn add_to_list(&mut self, name: &'static str, members: &[Value]) {
        let ty = format!("{{ {} }}", list(members.iter().map(|it| &it.ty)));
        let entry = format!("{ty} {{ {} }}", list(members));
        self.out.lists.entry(name).or_insert((ty, Vec::new())).1.push(entry);
    }

    pub(super) fn write_lists(&mut self) {
        for (name, (ty, entries)) in std::mem::take(&mut self.out.lists) {
            let section =
                if name.ends_with("annotations") { ", section \"llvm.metadata\"" } else { "" };
            let (count, entries) = (entries.len(), list(entries));
            _ = writeln!(
                self.out.strings_and_lists,
                "@{name} = appending global [{count} x {ty}] [{entries}]{section}"
            );
        }
    }
}
