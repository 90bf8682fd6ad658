//! Lets MLIR 22 parse access chains as MLIR 19 wrote them, with no result type.
//!
//! Before the parser sees the text, [`upgrade`] works out each missing type and adds it on the same
//! line, so that diagnostics keep their line numbers:
//!
//! ```text
//! spirv.AccessChain %p[%i] : !spirv.ptr<vector<2xf32>, Input>, i32
//! spirv.AccessChain %p[%i] : !spirv.ptr<vector<2xf32>, Input>, i32 -> !spirv.ptr<f32, Input>
//! ```
//!
//! The type depends on type aliases and, for a struct's member, on integer constants. The scan
//! therefore tracks both, and skips comments and strings.

use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::scan::{item_length, skip_blanks, string_length};
use super::types::{MAX_TYPE_DEPTH, Type};

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// Returns `input` with the missing result types added, or `None` if none is missing.
pub fn upgrade(input: &[u8]) -> Option<Vec<u8>> {
    if input.starts_with(BYTECODE_MAGIC) || memchr::memmem::find(input, b"AccessChain").is_none() {
        return None;
    }
    // Each byte becomes one character, so that text in any encoding survives the round trip.
    let text = String::from_iter(input.iter().map(|&byte| char::from(byte)));
    let additions = Scanner::default().run(&text);
    if additions.is_empty() {
        return None;
    }
    let (mut output, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, result) in additions {
        output += &format!("{} -> {result}", &text[copied..at]);
        copied = at;
    }
    Some(output.chars().chain(text[copied..].chars()).map(|byte| byte as u8).collect())
}

/// The names that are in scope at the current point of the text.
#[derive(Default)]
struct Scanner<'t> {
    aliases: FxHashMap<&'t str, Type>,
    /// The values and attribute aliases that are known to be integer constants.
    constants: FxHashMap<&'t str, usize>,
    /// For each open brace, the names bound inside it and the constants that they shadow.
    scopes: Vec<Vec<(&'t str, Option<usize>)>>,
}

impl<'t> Scanner<'t> {
    /// Returns each byte offset in `text` where a result type is missing, with that type.
    fn run(mut self, text: &'t str) -> Vec<(usize, Type)> {
        let mut additions = Vec::new();
        let mut rest = skip_blanks(text);
        while !rest.is_empty() {
            let (token, mut after) = split_token(rest);
            let defined = skip_blanks(after).strip_prefix('=').map(skip_blanks);
            match (token.as_bytes()[0], defined) {
                (b'{', _) => self.scopes.push(Vec::new()),
                (b'}', _) => self.close_scope(),
                (b'!', Some(definition)) => {
                    self.aliases.extend(Type::parse_prefix(definition).map(|(ty, _)| (token, ty)))
                }
                (b'#', Some(definition)) => self.bind(token, self.number(definition)),
                (b'%', Some(definition)) => {
                    self.bind(token, constant(definition).and_then(|value| self.number(value)))
                }
                _ => {
                    if let Some((result, end)) = self.missing_result(token, after) {
                        additions.push((text.len() - end.len(), result));
                        after = end;
                    }
                }
            }
            rest = skip_blanks(after);
        }
        additions
    }

    /// Binds `name` until the current brace closes. `None` means that it is not a known constant.
    fn bind(&mut self, name: &'t str, value: Option<usize>) {
        let shadowed = self.set(name, value);
        if let (true, Some(scope)) = (shadowed != value, self.scopes.last_mut()) {
            scope.push((name, shadowed));
        }
    }

    /// Returns the value of the integer, or the alias of one, that `text` starts with. A negative
    /// one gives `None`, as it cannot be a member's index.
    fn number(&self, text: &str) -> Option<usize> {
        let (token, _) = split_token(skip_blanks(text));
        match token.strip_prefix("0x") {
            Some(digits) => usize::from_str_radix(digits, 16).ok(),
            None => token.parse().ok().or_else(|| self.constants.get(token).copied()),
        }
    }

    fn close_scope(&mut self) {
        for (name, shadowed) in self.scopes.pop().into_iter().flatten().rev() {
            self.set(name, shadowed);
        }
    }

    /// Sets or clears a constant, and returns its previous value.
    fn set(&mut self, name: &'t str, value: Option<usize>) -> Option<usize> {
        match value {
            Some(value) => self.constants.insert(name, value),
            None => self.constants.remove(name),
        }
    }

    /// If `op` and `rest` are an access chain with no result type, returns that type and the text
    /// after the chain.
    fn missing_result(&self, op: &str, rest: &'t str) -> Option<(Type, &'t str)> {
        // A `PtrAccessChain`'s first index offsets the pointer itself, and so keeps its type.
        let steps_over_base = match op {
            "spirv.AccessChain" => false,
            "spirv.PtrAccessChain" | "spirv.InBoundsPtrAccessChain" => true,
            _ => return None,
        };
        let (_base, rest) = split_token(skip_blanks(rest));
        let mut rest = skip_blanks(rest).strip_prefix('[')?;
        let mut indices = Vec::new();
        loop {
            let token;
            (token, rest) = split_token(skip_blanks(rest));
            match token {
                "]" => break,
                "," => {}
                _ if token.starts_with('%') => indices.push(self.constants.get(token).copied()),
                _ => return None,
            }
        }
        let (base, mut rest) = Type::parse_prefix(skip_blanks(rest).strip_prefix(':')?)?;
        while let Some(index_type) = skip_blanks(rest).strip_prefix(',') {
            (_, rest) = Type::parse_prefix(index_type)?;
        }
        if skip_blanks(rest).starts_with("->") {
            return None;
        }
        // If the indices are invalid then any type will do, because the verifier reports the fault.
        let indices = indices.get(usize::from(steps_over_base)..).unwrap_or_default();
        Some((self.result_type(&base, indices).unwrap_or(base), rest))
    }

    /// Returns the pointer type that `indices` lead to from the pointer type `base`.
    fn result_type(&self, base: &Type, indices: &[Option<usize>]) -> Option<Type> {
        let Type::Pointer(pointee, class) = self.resolve(base.clone())? else {
            return None;
        };
        let mut definitions = Definitions::default();
        let mut ty = definitions.open(&pointee);
        for &index in indices {
            let whole = definitions.open(&self.resolve(ty)?);
            ty = definitions.resolve(&whole).part(index)?;
        }
        definitions.measure(&ty).ok()?;
        Some(definitions.close(&ty).pointer(class))
    }

    /// Looks through aliases at the top of `ty`; those further in can stay as they are. Returns
    /// `None` for an unknown or cyclic alias, and for any other type that SPIR-V lacks.
    fn resolve(&self, mut ty: Type) -> Option<Type> {
        for _ in 0..MAX_TYPE_DEPTH {
            let Type::Foreign(text) = &ty else {
                return Some(ty);
            };
            // A type such as `vector<4x!scalar>` is foreign because of its alias. Only its element
            // matters here, so an array can stand in for it.
            if let Some((_, part)) = text
                .strip_prefix("vector<")
                .or(text.strip_prefix("!spirv.matrix<"))
                .and_then(|body| body.split_once('x'))
            {
                return Some(Type::parse_prefix(part)?.0.array(None, 0));
            }
            ty = self.aliases.get(&**text)?.clone();
        }
        None
    }
}

/// Splits the first string, name or other character from `text`.
fn split_token(text: &str) -> (&str, &str) {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "._$-#".contains(c);
    let length = match text.chars().next() {
        None => 0,
        Some('"') => string_length(text).unwrap_or(text.len()),
        Some(first) if in_name(first) || "%!@^".contains(first) => {
            text[1..].find(|c| !in_name(c)).map_or(text.len(), |end| end + 1)
        }
        Some(other) => other.len_utf8(),
    };
    text.split_at(length)
}

/// If `text` starts with a `spirv.Constant`, in either syntax, returns the text from its value on.
fn constant(text: &str) -> Option<&str> {
    match split_token(text) {
        ("spirv.Constant", value) => Some(value),
        ("\"spirv.Constant\"", rest) => {
            let (_, attributes) = rest.split_once('{')?;
            let (name, value) = attributes[..item_length(attributes)?].split_once('=')?;
            (name.trim() == "value").then_some(value)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    fn upgrade(text: &str) -> Option<String> {
        super::upgrade(text.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn the_type_goes_before_any_comment_or_line_break() {
        let chain = "%é = spirv.AccessChain %p[%i] :\r\n !spirv.ptr<vector<2xf32>, Input>, i32";
        assert_eq!(
            upgrade(&format!("{chain} // é\r\n")).unwrap(),
            format!("{chain} -> !spirv.ptr<f32, Input> // é\r\n")
        );
    }

    #[test]
    fn new_spellings_comments_and_strings_are_untouched() {
        let chain = "spirv.AccessChain %p[%i] : !spirv.ptr<vector<2xf32>, Input>, i32";
        assert_eq!(upgrade(&format!("{chain}\n -> !spirv.ptr<f32, Input>")), None);
        assert_eq!(upgrade(&format!("// {chain}")), None);
        assert_eq!(upgrade(&format!("\"\\\" {chain} \"")), None);
    }

    #[test]
    fn a_constant_is_shadowed_only_inside_the_braces_that_rebind_it() {
        let text = "%c = spirv.Constant 1 : i32 { %c = spirv.Constant 0 : i32 } \
                    spirv.AccessChain %p[%c] : !spirv.ptr<!spirv.struct<(i8, f64)>, Input>, i32";
        assert!(upgrade(text).unwrap().ends_with("-> !spirv.ptr<f64, Input>"));
    }

    #[test]
    fn no_cut_of_an_input_panics() {
        let text = "!a = !a !s = !spirv.struct<n, (!spirv.ptr<!spirv.struct<n>, Input> [0], !a)>\n\
                    %c = \"spirv.Constant\"() <{value = 0x1 : i32}>\n\
                    spirv.AccessChain %p[%c, %c] : !spirv.ptr<!s, Input>, i32, i32";
        let upgraded = (0..=text.len()).filter_map(|end| upgrade(&text[..end]));
        assert!(upgraded.count() > 0);
    }
}
