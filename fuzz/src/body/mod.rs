//! Generates the body of a function of memref ops, for both `functions` and `kernels`.
//!
//! Each op must get operands of the right types, or the module would not verify. So the generator
//! tracks the values that are in scope, and a value that an op needs and that is not there becomes
//! a parameter of the function. To store into a new memref, it starts with no parameters and ends
//! with:
//!
//! ```text
//! signature    %v1: memref<4xf32>, %v2: index, %v3: f32
//! text         memref.store %v3, %v1[%v2] : memref<4xf32>
//! ```

mod arithmetic;
mod control;
mod memrefs;

use crate::dice::{Dice, list};
use crate::memref::{Extent, MemRef};

const MAX_DEPTH: usize = 3;

/// An SSA value, with its type as text, and also as a [`MemRef`] if it is a ranked memref that ops
/// can be generated on.
#[derive(Clone)]
pub struct Value {
    pub name: String,
    pub ty: String,
    memref: Option<MemRef>,
}

/// The function body that is being generated.
pub struct Body<'d, 'a> {
    pub dice: &'d mut Dice<'a>,
    /// The words that memory spaces are picked from.
    spaces: &'static str,
    pub parameters: Vec<Value>,
    in_scope: Vec<Value>,
    /// How many regions and calls are around the next op.
    depth: usize,
    pub text: String,
    /// The globals and functions that the text refers to.
    pub symbols: String,
}

impl<'d, 'a> Body<'d, 'a> {
    pub fn new(dice: &'d mut Dice<'a>, spaces: &'static str) -> Self {
        let (text, symbols) = Default::default();
        Self { dice, spaces, parameters: Vec::new(), in_scope: Vec::new(), depth: 0, text, symbols }
    }

    pub fn signature(&self) -> String {
        list(self.parameters.iter().map(|Value { name, ty, .. }| format!("{name}: {ty}")))
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    /// Makes a value with a new name, and puts it in scope. The caller writes its definition.
    fn bind(&mut self, ty: impl ToString, memref: Option<MemRef>) -> Value {
        let value = Value { name: self.dice.new_name("%v"), ty: ty.to_string(), memref };
        self.in_scope.push(value.clone());
        value
    }

    fn bind_like(&mut self, model: &Value) -> String {
        self.bind(&model.ty, model.memref.clone()).name
    }

    pub fn bind_memref(&mut self, memref: &MemRef) -> String {
        self.bind(memref, Some(memref.clone())).name
    }

    /// Writes `op` with a new result of the type `ty`, and returns the name of that result.
    pub fn define(&mut self, ty: &str, op: String) -> String {
        let name = self.bind(ty, None).name;
        self.line(format!("{name} = {op}"));
        name
    }

    /// Writes `op` followed by its result type, `memref`, and returns the name of the result.
    fn define_memref(&mut self, memref: &MemRef, op: String) -> String {
        let name = self.bind_memref(memref);
        self.line(format!("{name} = {op} {memref}"));
        name
    }

    fn parameter(&mut self, ty: &str, memref: Option<MemRef>) -> String {
        let parameter = self.bind(ty, memref);
        self.parameters.push(parameter.clone());
        parameter.name
    }

    fn find(&mut self, accept: impl Fn(&Value) -> bool) -> Option<Value> {
        let found = Vec::from_iter(self.in_scope.iter().rev().filter(|value| accept(value)));
        (!found.is_empty()).then(|| self.dice.pick(&found).clone())
    }

    /// Returns the name of a value of this type: a new constant, a value in scope, or a new
    /// parameter.
    fn value(&mut self, ty: &str) -> String {
        if self.dice.one_in(4)
            && let Some(literal) = self.literal(ty)
        {
            let attribute = match ty {
                "i1" => self.dice.word("true false").into(),
                _ if ty.starts_with("vector") => format!("dense<{literal}> : {ty}"),
                _ => format!("{literal} : {ty}"),
            };
            return self.define(ty, format!("arith.constant {attribute}"));
        }
        self.find(|value| value.ty == ty).map_or_else(|| self.parameter(ty, None), |it| it.name)
    }

    fn literal(&mut self, ty: &str) -> Option<&'static str> {
        let words = match lane(ty) {
            "index" | "i32" | "i64" => "0 1 2 3 -1 2147483647",
            lane if is_integer(lane) => "0 1",
            lane if is_float(lane) => "1.0 0.5 2.0",
            _ => return None,
        };
        Some(self.dice.word(words))
    }

    /// Returns a static extent as a literal, and an `index` value for a dynamic one.
    fn operand(&mut self, extent: Extent) -> String {
        extent.map_or_else(|| self.value("index"), |number| number.to_string())
    }

    fn operands(&mut self, extents: &[Extent]) -> String {
        list(extents.iter().map(|&extent| self.operand(extent)))
    }

    /// Returns a value of the same type as `model`. For a memref, that is sometimes a new one.
    fn another(&mut self, model: &Value) -> String {
        match &model.memref {
            Some(memref) if self.dice.one_in(3) => self.source(memref),
            _ => self.value(&model.ty),
        }
    }

    /// Picks a memref type, and puts a new memref of that type in scope.
    pub fn new_memref(&mut self) {
        let space = self.dice.word(self.spaces);
        let mut memref = MemRef::new(self.dice, space);
        if memref.is_allocated() && !self.dice.one_in(16) {
            memref.make_static();
        }
        self.source(&memref);
    }

    /// Makes a new memref of this type, as a parameter, a global or an allocation, and returns its
    /// name.
    fn source(&mut self, memref: &MemRef) -> String {
        let (strides, offset) = memref.strides_and_offset();
        let is_static = memref.sizes.iter().chain(&strides).chain([&offset]).all(Option::is_some);
        if !is_static || !memref.is_allocated() && !self.dice.one_in(8) {
            return self.parameter(&memref.to_string(), Some(memref.clone()));
        }
        let is_shared = ["Workgroup", "workgroup", "3"].contains(&memref.space);
        if self.dice.one_in(4) {
            let name = self.dice.new_name("@global");
            let literal =
                self.literal(memref.element).filter(|_| lane(memref.element) == memref.element);
            let (kind, value) = match literal.filter(|_| !is_shared) {
                Some(literal) => (self.dice.pick(&["constant", ""]), format!("dense<{literal}>")),
                None => ("", "uninitialized".into()),
            };
            self.symbols +=
                &format!("memref.global \"private\" {kind} {name} : {memref} = {value}\n");
            return self.define_memref(memref, format!("memref.get_global {name} :"));
        }
        // Workgroup memory usually comes from `alloc` and other memory from `alloca`. One time in
        // eight it is the other way round.
        let op = if is_shared != self.dice.one_in(8) { "alloc" } else { "alloca" };
        self.define_memref(memref, format!("memref.{op}() :"))
    }

    /// Writes a few random ops, and fewer at a greater depth.
    pub fn ops(&mut self) {
        for _ in 0..=self.dice.below(8 >> self.depth) {
            let Some(Value { name, memref: Some(memref), .. }) =
                self.find(|it| it.memref.is_some())
            else {
                self.new_memref();
                continue;
            };
            match self.dice.below(10) {
                0..=3 => self.access(&name, &memref),
                4 | 5 if memref.map.is_none() => self.view(&name, &memref),
                4..=6 => self.arithmetic(),
                7 | 8 if self.depth < MAX_DEPTH => self.control(),
                _ => self.new_memref(),
            }
        }
    }
}

/// Returns the element type of a vector type, and any other type as it is.
fn lane(ty: &str) -> &str {
    let Some(body) = ty.strip_prefix("vector<") else { return ty };
    body.trim_start_matches(|c: char| c.is_ascii_digit() || "x[]".contains(c)).trim_end_matches('>')
}

fn is_integer(ty: &str) -> bool {
    ty.starts_with('i') && ty != "i0"
}

fn is_float(ty: &str) -> bool {
    ty.starts_with('f') || ty == "bf16"
}
