//! Lets LLVM 22 parse the resource intrinsics of LLVM 21.
//!
//! LLVM 21's `handlefrombinding` takes an `i1` that LLVM 22 has dropped, and 22 may abort on a call
//! that has it. So before a module is parsed, these functions are renamed out of the `llvm.`
//! namespace, in text and in bitcode. LLVM then sees ordinary functions, and checks no signature:
//!
//! ```text
//! @llvm.spv.resource.handlefrombinding(...)  ->  @LLVM.spv.resource.handlefrombinding(...)
//! ```

use std::collections::BTreeSet;

use memchr::memmem;

const INTRINSIC: &[u8] = b"llvm.spv.resource.handlefrom";

/// The new prefix. It is as long as the old one, so columns in messages and offsets in bitcode stay
/// as they are.
const RENAMED: &str = "LLVM.spv.resource.handlefrom";

/// Renames the intrinsics in a module's text or bitcode. Text also gains a declaration for each
/// that it uses without one.
pub fn rename_intrinsics(mut input: Vec<u8>) -> Vec<u8> {
    // These are the magic numbers of raw bitcode and of its wrapper format.
    let is_bitcode = input.starts_with(b"BC\xc0\xde") || input.starts_with(b"\xde\xc0\x17\x0b");
    let (mut used, mut declared) = (BTreeSet::new(), BTreeSet::new());
    let (mut line, mut read) = (Line::default(), 0);
    for start in Vec::from_iter(memmem::find_iter(&input, INTRINSIC)) {
        if let Some(end) = memchr::memrchr(b'\n', &input[read..start]) {
            read += end + 1;
            line = Line { start: read, ..Line::default() };
        }
        input[read..start].iter().for_each(|&byte| line.advance(byte));
        read = start;
        let name = (!is_bitcode).then(|| line.name_at(&input, start)).flatten();
        let is_declaration = input[line.start..].trim_ascii_start().starts_with(b"declare");
        if is_bitcode || name.is_some() {
            input[start..][..RENAMED.len()].copy_from_slice(RENAMED.as_bytes());
        }
        let name = name.map(|length| input[start..][..length].to_vec());
        if is_declaration { declared.extend(name) } else { used.extend(name) }
    }
    // LLVM's parser lets only an intrinsic go undeclared, and these no longer are intrinsics. Any
    // signature will do, because a call need not have its callee's type.
    for name in used.difference(&declared) {
        input.extend([b"\ndeclare void @\"", &name[..], b"\"()"].concat());
    }
    input
}

/// The lexer's state in the line of text that is being scanned.
#[derive(Default)]
struct Line {
    start: usize,
    is_in_string: bool,
    is_in_comment: bool,
}

impl Line {
    fn advance(&mut self, byte: u8) {
        self.is_in_string ^= byte == b'"';
        self.is_in_comment |= byte == b';' && !self.is_in_string;
    }

    /// Returns the length of the global's name at `start`, or None if no name starts there.
    fn name_at(&self, input: &[u8], start: usize) -> Option<usize> {
        let is_quoted = self.is_in_string;
        let sigil: &[u8] = if is_quoted { b"@\"" } else { b"@" };
        let is_end = |byte: &u8| match is_quoted {
            true => *byte == b'"',
            false => !byte.is_ascii_alphanumeric() && !b"-$._".contains(byte),
        };
        let is_name = !self.is_in_comment && input[..start].ends_with(sigil);
        is_name.then(|| input[start..].iter().position(is_end))?
    }
}

/// Undoes the renaming in a message that quotes the input.
pub fn restore_intrinsics(message: &str) -> String {
    message.replace(RENAMED, &RENAMED.to_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_and_comments_stay() {
        let text =
            "c\"@llvm.spv.resource.handlefrombinding\" ; @llvm.spv.resource.handlefrombinding()";
        assert_eq!(super::rename_intrinsics(text.into()), text.as_bytes());
    }
}
