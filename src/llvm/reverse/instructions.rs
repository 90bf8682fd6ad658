//! The instructions that LLVM has its own for.

use khronos::Decoration;

use super::addresses::is_chain;
use super::blocks::takes_block;
use super::function::ATTRIBUTES;
use super::operations::{cast_name, comparison, float_operation, integer_operation};
use super::types::{Type, list};
use super::{Read, Translator, Value};
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

impl Translator<'_> {
    pub(super) fn instruction(&mut self) -> Read {
        let (opcode, words) = (self.source.opcode(), self.source.words);
        let grammar = Opcode::from_u32(self.source.code.into())
            .ok_or_else(|| self.fail("SPIR-V has no such instruction"))?;
        if words.len() < super::spirv_calls::fewest_words(grammar) {
            return Err(self.fail("it has too few operands"));
        }
        match (opcode, words) {
            // LLVM marks the lifetime only of a whole variable.
            (LifetimeStart | LifetimeStop, &[pointer, _])
                if self.body.allocated.contains(&pointer) =>
            {
                let name = if opcode == LifetimeStart {
                    "llvm.lifetime.start.p0"
                } else {
                    "llvm.lifetime.end.p0"
                };
                self.value(pointer).map(|it| _ = self.intrinsic(name, Type::Void, &[it]))
            }
            (Nop | Line | NoLine | SelectionMerge | LifetimeStart | LifetimeStop, _) => Ok(()),
            (ExtInst, [_, _, set, ..]) if self.ignored_sets.contains(set) => Ok(()),
            (Undef, _) => self.constant(),
            (Store, &[pointer, value, ref hints @ ..]) => {
                let (pointer, value, (volatile, ending)) =
                    (self.value(pointer)?, self.value(value)?, self.access(hints));
                self.statement(format_args!("store {volatile}{value}, {pointer}{ending}"));
                Ok(())
            }
            (CopyMemory | CopyMemorySized, &[target, source, ref rest @ ..]) => {
                self.copy(target, source, rest)
            }
            (_, &[ty, id, ref rest @ ..]) if super::spirv_calls::has_result(grammar) => {
                if !self.follow_input(opcode, id, rest)? {
                    let made = self.computation(opcode, self.ty(ty)?, id, rest)?;
                    self.values.insert(id, made);
                }
                Ok(())
            }
            _ => self.built_in(opcode, Type::Void, words).map(drop),
        }
    }

    pub(super) fn values_of(&mut self, ids: &[Id]) -> Read<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn computation(&mut self, opcode: Opcode, ty: Type, id: Id, words: &[u32]) -> Read<Value> {
        let source =
            words.first().and_then(|it| self.values.get(it)).map_or(Type::Void, |it| it.ty.clone());
        let is_narrow = |ty: &Type| matches!(ty.component(), Type::Float8(_));
        match (opcode, words) {
            (FConvert, &[value]) if is_narrow(&ty) || is_narrow(&source) => {
                return self.value(value).and_then(|it| self.convert_narrow(ty, &it));
            }
            (Bitcast, &[value])
                if (is_narrow(&ty) || is_narrow(&source))
                    && source.to_string() == ty.to_string() =>
            {
                return self.value(value).map(|it| Value { ty, ..it });
            }
            // Such a cast is there only because an instruction cannot take an untyped pointer.
            (Bitcast, &[value])
                if self.restores_pointee()
                    && ty.pointee().is_some()
                    && source.to_string() == ty.to_string() =>
            {
                if self.body.allocated.contains(&value) {
                    self.body.allocated.insert(id);
                }
                return self.value(value).map(|it| Value { ty, ..it });
            }
            (Load | FunctionCall | CopyObject | Select | CompositeExtract, _) => {}
            _ if ty.is_cooperative() => return self.built_in(opcode, ty, words),
            (ConvertPtrToU, _) if source.object().is_some() && !source.is_pointer() => {
                return self.built_in(opcode, ty, words);
            }
            _ => {}
        }
        if let (Some(name), &[left, right]) =
            (integer_operation(opcode).or(float_operation(opcode)).or(comparison(opcode)), words)
        {
            let (left, right) = (self.value(left)?, self.value(right)?);
            return Ok(self.binary(opcode, name, ty, id, [left, right]));
        }
        match (opcode, words) {
            (Variable | UntypedVariableKHR, _) => {
                let (ty, _, initializer) = self.variable_operands()?;
                let content = ty.pointee().ok_or_else(|| self.unsupported())?;
                let text = format!("alloca {content}{}", self.alignment(id));
                let variable = self.result().emit(ty, text);
                if let Some(value) = initializer.map(|it| self.value(it)).transpose()? {
                    self.statement(format_args!("store {value}, {variable}"));
                }
                self.annotate_variable(id, &variable);
                self.body.allocated.insert(id);
                Ok(variable)
            }
            (Load, &[variable, ..]) if self.samplers.contains_key(&variable) => {
                self.value(variable)
            }
            (Load, &[pointer, ref hints @ ..]) => match self.inputs.get(&pointer).cloned() {
                Some(input) => self.read_input(input, ty),
                None => {
                    let (pointer, (volatile, ending)) = (self.value(pointer)?, self.access(hints));
                    Ok(self
                        .result()
                        .emit(ty.clone(), format_args!("load {volatile}{ty}, {pointer}{ending}")))
                }
            },
            _ if is_chain(opcode) => self.chain(opcode, ty, words),
            _ if takes_block(opcode) => self.on_block(opcode, ty, words),
            (
                MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
                | OuterProduct | Transpose,
                _,
            ) => self.values_of(words).and_then(|operands| self.matrix_op(opcode, ty, &operands)),
            // An early draft of the extension took a matrix rather than its type.
            (CooperativeMatrixLengthKHR, &[matrix]) => {
                let matrix = self.ty(matrix).map(|it| it.zero()).or_else(|_| self.value(matrix))?;
                self.spirv_call(opcode, ty, vec![matrix])
            }
            (FunctionCall, &[callee, value]) if self.is_byte_swap(callee) => {
                let (name, value) = (format!("llvm.bswap.{}", ty.suffix()), self.value(value)?);
                Ok(self.result().intrinsic(&name, ty, &[value]))
            }
            // The specification wants a pointer, but some producers give its type.
            (SizeOf, &[pointer]) => {
                let pointer = self.ty(pointer).or_else(|_| self.value(pointer).map(|it| it.ty))?;
                Ok(ty.number(self.size_of(&pointer)?))
            }
            (FunctionCall, &[callee, ref arguments @ ..]) => {
                self.call_function(callee, ty, arguments)
            }
            (CompositeExtract, &[whole, ref path @ ..]) => {
                self.value(whole).and_then(|whole| self.extract(whole, path))
            }
            (CompositeInsert, &[part, whole, ref path @ ..]) => {
                let (part, whole) = (self.value(part)?, self.value(whole)?);
                self.insert(whole, part, path)
            }
            (VectorShuffle, &[first, second, ref lanes @ ..]) => {
                let (first, second) = (self.value(first)?, self.value(second)?);
                Ok(self.shuffle_any(first, second, lanes))
            }
            _ if self.has_decoration(id, Decoration::SaturatedConversion)
                || self.has_decoration(id, Decoration::FPRoundingMode) =>
            {
                self.built_in(opcode, ty, words)
            }
            _ if opcode as u32 >= SampledImage as u32
                && opcode as u32 <= ImageQuerySamples as u32 =>
            {
                self.built_in(opcode, ty, words)
            }
            _ => self.on_values(opcode, ty, id, words),
        }
    }

    /// Whether the instruction gives a typed pointer, in a module that has untyped ones.
    fn restores_pointee(&self) -> bool {
        !self.untyped_pointers.is_empty() && !self.untyped_pointers.contains(&self.source.words[0])
    }

    fn binary(
        &mut self,
        opcode: Opcode,
        name: &str,
        ty: Type,
        id: Id,
        [mut left, mut right]: [Value; 2],
    ) -> Value {
        match opcode {
            VectorTimesScalar => right = self.splat(right, ty.lanes().1),
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                right = self.convert(UConvert, right, &left.ty)
            }
            PtrEqual | PtrNotEqual => {
                [left, right] =
                    [left, right].map(|it| self.convert(ConvertPtrToU, it, &self.size_type()))
            }
            _ => {}
        }
        let flags = match opcode {
            IAdd | ISub | IMul | ShiftLeftLogical => {
                [(Decoration::NoUnsignedWrap, " nuw"), (Decoration::NoSignedWrap, " nsw")]
                    .into_iter()
                    .filter_map(|(decoration, flag)| {
                        self.has_decoration(id, decoration).then_some(flag)
                    })
                    .collect()
            }
            _ if float_operation(opcode).is_some() => self.fast_math_flags(id),
            _ => std::string::String::new(),
        };
        self.result().emit(ty, format_args!("{name}{flags} {left}, {}", right.text))
    }

    /// Each after a space.
    pub(super) fn fast_math_flags(&self, id: Id) -> std::string::String {
        let mode = self.decoration(id, Decoration::FPFastMathMode).unwrap_or(0);
        let flags = [" nnan", " ninf", " nsz", " arcp", " fast"].into_iter().zip(0..);
        flags.filter_map(|(flag, bit)| (mode >> bit & 1 == 1).then_some(flag)).collect()
    }

    /// An op whose operands may all be values.
    fn on_values(&mut self, opcode: Opcode, ty: Type, id: Id, words: &[u32]) -> Read<Value> {
        let is_ours = matches!(
            opcode,
            CopyObject
                | CopyLogical
                | Select
                | FNegate
                | SNegate
                | Not
                | LogicalNot
                | CompositeConstruct
                | VectorExtractDynamic
                | VectorInsertDynamic
                | FMod
                | SMod
                | PtrDiff
                | IAddCarry
                | ISubBorrow
                | UMulExtended
                | SMulExtended
        ) || cast_name(opcode, &ty, &ty).is_some();
        if !is_ours {
            return self.built_in(opcode, ty, words);
        }
        let text = match (opcode, &self.values_of(words)?[..]) {
            (CopyObject, [value]) => return Ok(value.clone()),
            (CopyLogical, [value]) => return self.copy_logical(ty, value),
            (UMulExtended | SMulExtended, operands) => {
                let arguments = self.arguments(operands, &[]);
                return Ok(self.call_for_struct(&format!("__spirv_{opcode:?}"), ty, arguments));
            }
            // LLVM turns a pointer only into an integer of its own width.
            (Bitcast, [value])
                if value.ty.is_pointer() != ty.is_pointer()
                    && (ty.lanes().1 > 1 || value.ty.lanes().1 > 1) =>
            {
                let address = self.convert(Bitcast, value.clone(), &self.size_type());
                return Ok(self.result().convert(Bitcast, address, &ty));
            }
            (CompositeConstruct, parts) => return self.construct(ty, parts),
            (IAddCarry | ISubBorrow, [a, b]) => {
                return Ok(self.two_results(opcode, ty, id, [a, b]));
            }
            (Select, [condition, then, otherwise]) => {
                format!("select {condition}, {then}, {otherwise}")
            }
            (FNegate, [value]) => format!("fneg{} {value}", self.fast_math_flags(id)),
            (SNegate, [value]) => {
                let flag =
                    if self.has_decoration(id, Decoration::NoSignedWrap) { " nsw" } else { "" };
                format!("sub{flag} {}, {}", ty.number(0), value.text)
            }
            (Not | LogicalNot, [value]) => format!("xor {value}, {}", ty.number(-1).text),
            (VectorExtractDynamic, [vector, index]) => format!("extractelement {vector}, {index}"),
            (VectorInsertDynamic, [vector, lane, index]) => {
                format!("insertelement {vector}, {lane}, {index}")
            }
            (FMod | SMod, [a, b]) => self.modulo(a, b),
            (PtrDiff, [a, b]) => {
                // Untyped pointers differ by a count of bytes.
                let is_untyped = self.untyped_pointers.contains(&words[0]);
                let size = ty.number(if is_untyped { 1 } else { self.size_of(&a.ty)? });
                let [a, b] = [a, b].map(|it| self.convert(ConvertPtrToU, it.clone(), &ty));
                format!(
                    "sdiv exact {}, {}",
                    self.emit(ty.clone(), format_args!("sub {a}, {}", b.text)),
                    size.text
                )
            }
            // An untyped pointer keeps the pointee that it has been made with.
            (PtrCastToGeneric | GenericCastToPtr, [value]) => {
                let ty = value.ty.pointee().map_or(ty.clone(), |it| ty.pointing_at(it));
                return Ok(self.result().convert(opcode, value.clone(), &ty));
            }
            (_, [value]) => format!(
                "{} {value} to {ty}",
                cast_name(opcode, &value.ty, &ty).ok_or_else(|| self.unsupported())?
            ),
            _ => return Err(self.unsupported()),
        };
        Ok(self.result().emit(ty, text))
    }

    /// Nothing is emitted if it has the type already.
    pub(super) fn convert(&mut self, opcode: Opcode, value: Value, ty: &Type) -> Value {
        match cast_name(opcode, &value.ty, ty).filter(|_| value.ty.to_string() != ty.to_string()) {
            Some(name) => self.emit(ty.clone(), format_args!("{name} {value} to {ty}")),
            None => value,
        }
    }

    /// The last instruction of a remainder that has the sign of `b`.
    fn modulo(&mut self, a: &Value, b: &Value) -> std::string::String {
        let (ty, truths) = (|| a.ty.clone(), || a.ty.with_lane(Type::Int(1)));
        if a.ty.is_float() {
            let rest = self.named("frem.res").emit(ty(), format_args!("frem {a}, {}", b.text));
            let name = format!("llvm.copysign.{}", a.ty.suffix());
            let signed =
                self.named("copysign.res").intrinsic(&name, ty(), &[rest.clone(), b.clone()]);
            let moved = self.named("fadd.res").emit(ty(), format_args!("fadd {rest}, {}", b.text));
            let differs = self
                .named("cmp.res")
                .emit(truths(), format_args!("fcmp one {rest}, {}", signed.text));
            return format!("select {differs}, {moved}, {signed}");
        }
        // Upstream's tests pin these names.
        let rest = self.named("srem.res").emit(ty(), format_args!("srem {a}, {}", b.text));
        let signs = self.named("xor.res").emit(ty(), format_args!("xor {a}, {}", b.text));
        let differs = self
            .named("cmpsign.res")
            .emit(truths(), format_args!("icmp slt {signs}, zeroinitializer"));
        let is_left = self
            .named("cmpsrem.res")
            .emit(truths(), format_args!("icmp ne {rest}, zeroinitializer"));
        let moved = self.named("add.res").emit(ty(), format_args!("add nsw {rest}, {}", b.text));
        let must_move =
            self.named("cmp.res").emit(truths(), format_args!("and {differs}, {}", is_left.text));
        format!("select {must_move}, {moved}, {rest}")
    }

    /// A struct of the low half of a result, and what is carried out of it.
    fn two_results(&mut self, opcode: Opcode, mut ty: Type, id: Id, [a, b]: [&Value; 2]) -> Value {
        let truths = a.ty.with_lane(Type::Int(1));
        let name = format!(
            "llvm.u{}.with.overflow.{}",
            if opcode == IAddCarry { "add" } else { "sub" },
            a.ty.suffix()
        );
        let pair = self.intrinsic(
            &name,
            Type::literal_struct(vec![a.ty.clone(), truths.clone()]),
            &[a.clone(), b.clone()],
        );
        let low = self.emit(a.ty.clone(), format_args!("extractvalue {pair}, 0"));
        let carry = self.emit(truths, format_args!("extractvalue {pair}, 1"));
        let halves = [low, self.convert(UConvert, carry, &a.ty)];
        if self.body.loose_pairs.contains(&id) {
            ty = Type::literal_struct(vec![a.ty.clone(); 2]);
        }
        (halves.iter().zip(0..)).fold(ty.poison(), |whole, (half, at)| {
            self.emit(ty.clone(), format_args!("insertvalue {whole}, {half}, {at}"))
        })
    }

    fn call_function(&mut self, callee: Id, ty: Type, arguments: &[Id]) -> Read<Value> {
        let callee = self
            .functions
            .get(&callee)
            .cloned()
            .ok_or_else(|| self.fail("it calls what is no function"))?;
        let arguments = self.values_of(arguments)?;
        if arguments.len() != callee.parameters.len() {
            return Err(self.fail("it has not one argument for each parameter"));
        }
        let arguments = arguments
            .iter()
            .zip(&callee.parameters)
            .map(|(value, (_, _, attributes))| format!("{} {attributes} {}", value.ty, value.text));
        let text = format!(
            "call {} {} {}({}) {ATTRIBUTES}",
            callee.convention,
            callee.result,
            callee.symbol,
            list(arguments)
        );
        Ok(self.result().emit_call(ty, &text))
    }
}
