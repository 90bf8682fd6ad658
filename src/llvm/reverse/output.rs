//! The text of the LLVM module, while it is being written.
//!
//! Translating one instruction can add to several parts of a module: a call needs a declaration,
//! and a loop needs metadata. So [`Output`] keeps a buffer for each section, and joins them last.
//! It also keeps global names unique.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use rustc_hash::FxHashSet;

use super::text::{Names, list, quoted};
use super::value::Value;

/// The sections of the module, in the order in which they are joined, and the names in them.
#[derive(Default)]
pub struct Output {
    types: String,
    pub globals: String,
    pub functions: String,
    /// The functions that the translation calls, but that the binary does not have.
    pub declarations: String,
    annotation_strings: String,
    /// The element type and the elements of each array such as `llvm.global_ctors`, by its name.
    lists: BTreeMap<&'static str, (String, Vec<String>)>,
    pub metadata: String,

    /// The names of the binary's own functions and variables.
    symbols: Names,
    type_names: Names,
    /// The names in `declarations`.
    declared: FxHashSet<String>,
    /// The number of the last metadata node.
    last_node: usize,
    /// The `@number` of the last annotation string. These start after the binary's last word, so
    /// they cannot clash with the numbers that [`Self::symbol`] gives.
    last_string: usize,
}

impl Output {
    /// Starts the module for a binary of `word_count` words.
    pub fn new(word_count: usize) -> Self {
        Self { last_string: word_count, ..Self::default() }
    }

    /// Returns a new `@name`. LLVM wants unnamed globals numbered in rising order, so one with no
    /// name is numbered by the `offset` of its instruction.
    pub fn symbol(&mut self, name: Option<&str>, offset: usize) -> String {
        match name.filter(|name| !name.is_empty()) {
            Some(name) => format!("@{}", self.symbols.fresh(name)),
            None => format!("@{offset}"),
        }
    }

    /// Defines a named type, and returns its `%name`.
    pub fn define_type(&mut self, name: &str, definition: &str) -> String {
        let spelling = format!("%{}", self.type_names.fresh(name));
        _ = writeln!(self.types, "{spelling} = type {definition}");
        spelling
    }

    /// Returns true if the module does not yet have this symbol, which the caller must then add
    /// to `declarations`.
    pub fn claim(&mut self, symbol: &str) -> bool {
        !self.symbols.contains(symbol) && self.declared.insert(symbol.into())
    }

    /// Declares a function, unless the module has it already.
    pub fn declare(&mut self, symbol: &str, declaration: impl Display) {
        if self.claim(symbol) {
            _ = writeln!(self.declarations, "declare {declaration}");
        }
    }

    /// Adds the string of an annotation, and returns its symbol.
    pub fn annotation_string(&mut self, text: &str) -> String {
        self.last_string += 1;
        let (symbol, length) = (format!("@{}", self.last_string), text.len() + 1);
        let bytes = quoted(&format!("{text}\0"));
        _ = writeln!(
            self.annotation_strings,
            "{symbol} = private unnamed_addr constant [{length} x i8] c{bytes}, section \"llvm.metadata\""
        );
        symbol
    }

    /// Appends a struct of these members to an array such as `llvm.global_ctors`.
    pub fn add_to_list(&mut self, name: &'static str, members: &[Value]) {
        let ty = format!("{{ {} }}", list(members.iter().map(|it| &it.ty)));
        let entry = format!("{ty} {{ {} }}", list(members));
        self.lists.entry(name).or_insert((ty, Vec::new())).1.push(entry);
    }

    /// Adds a metadata node, and returns its `!number`.
    pub fn node(&mut self, operands: &str) -> String {
        self.last_node += 1;
        _ = writeln!(self.metadata, "!{} = !{{{operands}}}", self.last_node);
        format!("!{}", self.last_node)
    }

    /// Adds a node to the named metadata `!name`.
    pub fn named_node(&mut self, name: &str, operands: &str) {
        let node = self.node(operands);
        _ = writeln!(self.metadata, "!{name} = !{{{node}}}");
    }

    /// Adds the node that identifies a loop, and returns its `!number`. Such a node is its own
    /// first operand (LangRef, "`llvm.loop`").
    pub fn loop_node(&mut self, hint: Option<&str>) -> String {
        let hint = hint.map(|hint| format!(", {}", self.node(hint))).unwrap_or_default();
        self.last_node += 1;
        _ = writeln!(self.metadata, "!{0} = distinct !{{!{0}{hint}}}", self.last_node);
        format!("!{}", self.last_node)
    }

    /// Returns the whole module, which starts with the lines of `target`.
    pub fn finish(self, target: String) -> String {
        let mut lists = String::new();
        for (name, (ty, entries)) in self.lists {
            let section =
                if name.ends_with("annotations") { ", section \"llvm.metadata\"" } else { "" };
            let (count, entries) = (entries.len(), list(entries));
            _ = writeln!(lists, "@{name} = appending global [{count} x {ty}] [{entries}]{section}");
        }
        let Self { types, globals, functions, declarations, annotation_strings, metadata, .. } =
            self;
        [target, types, globals, functions, declarations, annotation_strings, lists, metadata]
            .concat()
    }
}
