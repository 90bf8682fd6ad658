//! Generates a `spirv.module` of buffers, and of functions that access them, for both layout
//! passes.
//!
//! A layout pass changes the types of variables, and must then retype every pointer and value that
//! comes from them. So the generator picks nested types, and passes their parts through access
//! chains, loads, stores, calls and branches. A small result is:
//!
//! ```text
//! spirv.GlobalVariable @g1 bind(0, 0) : !spirv.ptr<!spirv.struct<(f32)>, StorageBuffer>
//! spirv.func @main() "None" {
//!   %v2 = spirv.mlir.addressof @g1 : ...
//!   %v3 = spirv.Load "StorageBuffer" %v2 : !spirv.struct<(f32)>
//!   spirv.Return
//! }
//! ```

use spirvane::fuzzing::{Definitions, Member, Scalar, StorageClass, Struct, Type};

use crate::Case;
use crate::dice::{Dice, list};

const MAX_DEPTH: usize = 3;
const ADDRESS: StorageClass = StorageClass::PhysicalStorageBuffer;

/// The module that is being generated. Its types are *open*: a named struct is a reference into
/// `definitions`.
struct Module<'d, 'a> {
    dice: &'d mut Dice<'a>,
    definitions: Definitions,
    /// The arrays and structs made so far. They are reused, so that one type needs several layouts.
    aggregates: Vec<Type>,
    /// The named structs whose members are being picked.
    unfinished: Vec<Type>,
    variables: Vec<(String, Type)>,
    in_scope: Vec<(String, Type)>,
    text: String,
    functions: String,
}

pub fn generate(dice: &mut Dice) -> Case {
    let pass = dice.word(
        "decorate-spirv-composite-type-layout decorate-spirv-composite-type-layout
         spirvane-decorate-layout spirvane-decorate-layout{rules=std140}
         spirvane-decorate-layout{rules=std430} spirvane-decorate-layout{rules=scalar}",
    );
    let (definitions, aggregates, unfinished, variables, in_scope, text, functions) =
        Default::default();
    let mut module =
        Module { dice, definitions, aggregates, unfinished, variables, in_scope, text, functions };
    for _ in 0..=module.dice.below(4) {
        module.variable();
    }
    module.function("@main", None, 0);
    let Module { text, functions, .. } = module;
    let text = format!("spirv.module PhysicalStorageBuffer64 GLSL450 {{\n{text}{functions}}}");
    Case { text, passes: vec![pass], has_kernels: false }
}

/// Returns the aliasing decoration that a parameter needs if it is a `PhysicalStorageBuffer`
/// pointer, or points to one or to an array of them.
fn aliasing(parameter: &Type) -> &'static str {
    let Type::Pointer(pointee, class) = parameter else { return "" };
    let held = match &**pointee {
        Type::Array { element, length: Some(_), .. } => element,
        other => other,
    };
    match (held, *class) {
        (Type::Pointer(_, ADDRESS), _) => "{spirv.decoration = #spirv.decoration<AliasedPointer>}",
        (_, ADDRESS) => "{spirv.decoration = #spirv.decoration<Aliased>}",
        _ => "",
    }
}

impl Module<'_, '_> {
    fn variable(&mut self) {
        let class = self.dice.word_or_rarely(
            "StorageBuffer StorageBuffer StorageBuffer Uniform PushConstant Private Workgroup",
            "PhysicalStorageBuffer ShaderRecordBufferKHR Input",
        );
        let pointee = match self.dice.one_in(3) {
            true => self.ty(1),
            false => self.structure(0, class == "StorageBuffer"),
        };
        let (name, ty) = (self.dice.new_name("@g"), pointee.pointer(class.parse().unwrap()));
        let binding = self.variables.len();
        self.line(format!("spirv.GlobalVariable {name} bind(0, {binding}) : {}", self.show(&ty)));
        self.variables.push((name, ty));
    }

    /// Picks a type that is nested `depth` levels deep. At [`MAX_DEPTH`] it picks no array or
    /// struct, apart from a few fixed ones.
    fn ty(&mut self, depth: usize) -> Type {
        match self.dice.below(if depth < MAX_DEPTH { 9 } else { 3 }) {
            0..=2 => Type::parse(self.dice.word_or_rarely(
                "f32 i32 i8 f16 f64 si64 vector<2xf32> vector<3xf32> vector<4xi16> vector<3xf64>
                 !spirv.matrix<2xvector<3xf32>> !spirv.matrix<4xvector<2xf16>>",
                "i1 bf16 vector<2xi1> !spirv.rtarray<f32> !spirv.ptr<f32,Function>
                 !spirv.coopmatrix<8x8xf16,Subgroup,MatrixA>
                 !spirv.image<f32,Dim2D,NoDepth,NonArrayed,SingleSampled,NeedSampler,Unknown>",
            )),
            3 | 4 if !self.aggregates.is_empty() => self.dice.pick(&self.aggregates),
            5 | 6 => {
                let length = self.dice.word_or_rarely("2 1 3 5", "65533 1073741824 4294967295");
                let stride = self.dice.word_or_rarely("0", "1 16 1024 4294967295");
                let array = self.ty(depth + 1).array(length.parse().ok(), stride.parse().unwrap());
                self.remember(array)
            }
            7 if !self.unfinished.is_empty() => self.dice.pick(&self.unfinished).pointer(ADDRESS),
            7 => self.ty(depth + 1).pointer(ADDRESS),
            _ => self.structure(depth, false),
        }
    }

    fn structure(&mut self, depth: usize, may_be_unsized: bool) -> Type {
        // A context keeps a named struct's members for good, and is used for many inputs. So each
        // input has its own names.
        let prefix = format!("S{:x}_", self.dice.fingerprint);
        let name = self.dice.one_in(4).then(|| self.dice.new_name(&prefix).into());
        self.unfinished.extend(name.clone().map(Type::StructRef));
        let count = if self.dice.one_in(32) { 0 } else { 1 + self.dice.below(3) };
        let mut types = Vec::from_iter((0..count).map(|_| self.ty(depth + 1)));
        if may_be_unsized && self.dice.one_in(4) {
            types.push(self.ty(depth + 1).array(None, 0));
        }
        // Rarely, the members have explicit offsets, this many bytes apart.
        let gap: Option<u32> = self.dice.word_or_rarely("none", "4096 4096 16 2 0").parse().ok();
        let members = Vec::from_iter(types.into_iter().zip(0..).map(|(ty, number)| Member {
            ty,
            offset: gap.map(|gap| gap * number),
            decorations:
                self.decoration("NonWritable RowMajor ColMajor MatrixStride=32 MatrixStride"),
        }));
        let decorations = if count > 0 { self.decoration("Block BufferBlock") } else { Vec::new() };
        let body = Type::from(Struct { name: name.clone(), members, decorations });
        let Some(name) = name else { return self.remember(body) };
        self.unfinished.pop();
        self.definitions.define(name.clone(), body);
        self.remember(Type::StructRef(name))
    }

    fn decoration(&mut self, words: &'static str) -> Vec<std::rc::Rc<str>> {
        Vec::from_iter(self.dice.one_in(8).then(|| self.dice.word(words).into()))
    }

    fn remember(&mut self, ty: Type) -> Type {
        // Reusing large types would make the text grow exponentially.
        if self.show(&ty).len() < 500 {
            self.aggregates.push(ty.clone());
        }
        ty
    }

    fn show(&self, ty: &Type) -> String {
        self.definitions.close(ty).to_string()
    }

    fn line(&mut self, text: String) {
        self.text += &(text + "\n");
    }

    /// Returns a new name for a value of this type, and puts it in scope.
    fn bind(&mut self, ty: &Type) -> String {
        let name = self.dice.new_name("%v");
        self.in_scope.push((name.clone(), ty.clone()));
        name
    }

    /// Writes an op, and returns its result's name. `op` is its text between `spirv.` and the
    /// result type.
    fn define(&mut self, ty: &Type, op: String) -> String {
        let name = self.bind(ty);
        self.line(format!("{name} = spirv.{op} {}", self.show(ty)));
        name
    }

    fn find(&mut self, accept: impl Fn(&Type) -> bool) -> Option<(String, Type)> {
        let found = Vec::from_iter(self.in_scope.iter().rev().filter(|(_, ty)| accept(ty)));
        (!found.is_empty()).then(|| self.dice.pick(&found).clone())
    }

    /// Returns a value of this type that is in scope, or else a new `spirv.Undef`.
    fn value(&mut self, ty: &Type) -> String {
        let found = self.find(|other| other == ty);
        found.map_or_else(|| self.define(ty, "Undef :".into()), |(name, _)| name)
    }

    /// Writes a function. If `passed` is given, the function takes and returns a value of that
    /// type.
    fn function(&mut self, name: &str, passed: Option<&Type>, depth: usize) {
        let outside = (std::mem::take(&mut self.text), std::mem::take(&mut self.in_scope));
        let signature = passed.map_or("()".into(), |ty| {
            format!("({}: {1} {2}) -> {1}", self.bind(ty), self.show(ty), aliasing(ty))
        });
        let linkage = match self.dice.one_in(8) {
            true => format!(
                "attributes {{linkage_attributes = \
                 #spirv.linkage_attributes<linkage_name = \"{name}\", linkage_type = <Export>>}}"
            ),
            false => String::new(),
        };
        self.line(format!("spirv.func {name}{signature} \"None\" {linkage} {{"));
        for (variable, ty) in self.variables.clone() {
            self.define(&ty, format!("mlir.addressof {variable} :"));
        }
        self.ops(depth);
        let end = passed.map_or("Return".into(), |ty| {
            format!("ReturnValue {} : {}", self.value(ty), self.show(ty))
        });
        self.functions += &format!("{}spirv.{end}\n}}\n", self.text);
        (self.text, self.in_scope) = outside;
    }

    fn ops(&mut self, depth: usize) {
        for _ in 0..=self.dice.below(24 >> depth) {
            let wants_pointer = !self.dice.one_in(2);
            match self.find(|ty| matches!(ty, Type::Pointer(..)) == wants_pointer) {
                Some((name, ty)) if depth < MAX_DEPTH && self.dice.one_in(5) => {
                    self.pass_on(&name, &ty, depth + 1)
                }
                Some((name, Type::Pointer(pointee, class))) => self.access(&name, &pointee, class),
                Some((name, ty)) => self.use_value(&name, &ty),
                None => {}
            }
        }
    }

    /// Picks one or more indices into `ty`. Returns them and the type that they lead to, or `None`
    /// if `ty` has no parts.
    fn path(&mut self, ty: &Type) -> Option<(Vec<usize>, Type)> {
        let (mut path, mut ty) = (Vec::new(), ty.clone());
        while path.is_empty() || self.dice.one_in(2) {
            let whole = self.definitions.resolve(&ty);
            let index = match whole {
                Type::Struct(body) => self.dice.below(body.members.len()),
                _ => 0,
            };
            let Some(part) = whole.part(Some(index)) else { break };
            path.push(index);
            ty = part;
        }
        (!path.is_empty()).then_some((path, ty))
    }

    /// Writes an op that uses the pointer `name`.
    fn access(&mut self, name: &str, pointee: &Type, class: StorageClass) {
        let ty = pointee.clone().pointer(class);
        let (pointer, shown) = (self.show(&ty), self.show(pointee));
        let index = |module: &mut Self, number: usize| {
            module.define(&Scalar::I32.into(), format!("Constant {number} :"))
        };
        match self.dice.below(9) {
            0..=2 => {
                let Some((mut path, part)) = self.path(pointee) else { return };
                let op = self
                    .dice
                    .word_or_rarely("AccessChain", "PtrAccessChain InBoundsPtrAccessChain");
                path.splice(..0, op.contains("Ptr").then_some(1));
                let types = format!("{pointer}{}", ", i32".repeat(path.len()));
                let indices = list(path.into_iter().map(|number| index(self, number)));
                // A `PtrAccessChain` has no comma after its first index, the `Element` operand.
                let indices = indices.replacen(',', "", op.contains("Ptr").into());
                self.define(&part.pointer(class), format!("{op} {name}[{indices}] : {types} ->"));
            }
            3 => {
                let value = self.value(pointee);
                self.line(format!("spirv.Store \"{class:?}\" {name}, {value} : {shown}"));
            }
            4 => {
                let found = self.find(|ty| matches!(ty, Type::Pointer(to, _) if **to == *pointee));
                let Some((other, Type::Pointer(_, from))) = found else { return };
                let operands = format!("\"{class:?}\" {name}, \"{from:?}\" {other}");
                self.line(format!("spirv.CopyMemory {operands} : {shown}"));
            }
            5 => {
                let (condition, other) = (self.value(&Scalar::Bool.into()), self.value(&ty));
                self.define(&ty, format!("Select {condition}, {name}, {other} : i1,"));
            }
            6 if class == ADDRESS => {
                let other = self.ty(2).pointer(class);
                if other != ty && self.dice.one_in(2) {
                    self.define(&other, format!("Bitcast {name} : {pointer} to"));
                } else {
                    let op = format!("ConvertPtrToU {name} : {pointer} to");
                    let number = self.define(&Scalar::I64.into(), op);
                    self.define(&other, format!("ConvertUToPtr {number} : i64 to"));
                }
            }
            _ => _ = self.define(pointee, format!("Load \"{class:?}\" {name} :")),
        }
    }

    /// Writes an op on the value `name`, which is not a pointer, or a constant of its type.
    fn use_value(&mut self, name: &str, ty: &Type) {
        let shown = self.show(ty);
        let numbers = |path: &[usize]| list(path.iter().map(|number| format!("{number} : i32")));
        match (self.dice.below(4), self.path(ty), self.definitions.resolve(ty).clone()) {
            (0, Some((path, part)), _) => {
                let result = self.bind(&part);
                let op = format!("spirv.CompositeExtract {name}[{}] : {shown}", numbers(&path));
                self.line(format!("{result} = {op}"));
            }
            (1, Some((path, part)), _) => {
                let operands = format!("{}, {name}[{}]", self.value(&part), numbers(&path));
                self.define(ty, format!("CompositeInsert {operands} : {} into", self.show(&part)));
            }
            (2, Some(_), Type::Struct(body)) => {
                let members = list(body.members.iter().map(|member| self.value(&member.ty)));
                let types = list(body.members.iter().map(|member| self.show(&member.ty)));
                self.define(ty, format!("CompositeConstruct {members} : ({types}) ->"));
            }
            (2, _, Type::Array { element, length: Some(length @ ..=5), .. })
                if *element == Scalar::I32.into() =>
            {
                self.define(ty, format!("Constant dense<1> : tensor<{length}xi32> :"));
            }
            _ => {
                let local = ty.clone().pointer(StorageClass::Function);
                let local = self.define(&local, "Variable :".into());
                self.line(format!("spirv.Store \"Function\" {local}, {name} : {shown}"));
            }
        }
    }

    /// Passes the value `name` through a call, a branch or a selection.
    fn pass_on(&mut self, name: &str, ty: &Type, depth: usize) {
        let (shown, condition) = (self.show(ty), self.value(&Scalar::Bool.into()));
        let (label, other) = (self.dice.new_name("^block"), self.value(ty));
        match self.dice.below(3) {
            0 => {
                let callee = self.dice.new_name("@callee");
                self.function(&callee, Some(ty), depth);
                for argument in [name, &other] {
                    self.define(ty, format!("FunctionCall {callee}({argument}) : ({shown}) ->"));
                }
            }
            // A selection's blocks have a fixed shape, so only the top level of `@main` gets new
            // blocks.
            1 if depth == 1 => {
                let edges = format!("{label}({name} : {shown}), {label}({other} : {shown})");
                let header = format!("{label}({}: {shown}):", self.bind(ty));
                self.line(format!("spirv.BranchConditional {condition}, {edges}"));
                if matches!(ty, Type::Pointer(..)) && self.dice.one_in(4) {
                    // In an unreachable block, an op may use its own result.
                    let own = self.dice.new_name("%own");
                    self.line(format!(
                        "{label}_dead:\n{own} = spirv.Select {condition}, {own}, {name} : i1, {shown}\n\
                         spirv.Branch {label}({own} : {shown})"
                    ));
                }
                self.line(header);
            }
            _ => {
                let (result, outside) = (self.dice.new_name("%r"), self.in_scope.len());
                self.line(format!(
                    "{result} = spirv.mlir.selection -> {shown} {{\n\
                     spirv.BranchConditional {condition}, {label}, {label}_merge({name} : {shown})\n\
                     {label}:"
                ));
                self.ops(depth);
                let value = self.value(ty);
                self.line(format!(
                    "spirv.Branch {label}_merge({value} : {shown})\n\
                     {label}_merge({result}_merged: {shown}):\n\
                     spirv.mlir.merge {result}_merged : {shown}\n}}"
                ));
                self.in_scope.truncate(outside);
                self.in_scope.push((result, ty.clone()));
            }
        }
    }
}
