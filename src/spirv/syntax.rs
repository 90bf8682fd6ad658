//! A generic parser for the text of MLIR's dialect attributes and types. Those have no C API, so
//! the passes print them and read their fields from here.
//!
//! Nearly all have one shape: a head, then items in brackets, each of which may have a key and
//! items of its own. `#spirv.entry_point_abi<workgroup_size = [64, 1, 1], subgroup_size = 32>` is
//!
//! ```text
//! head "#spirv.entry_point_abi"
//!   key "workgroup_size", items "64" "1" "1"
//!   key "subgroup_size", head "32"
//! ```

use std::str::FromStr;

use super::scan::string_length;

/// Items that are nested more deeply are skipped. No attribute that we read comes near it.
const MAX_DEPTH: usize = 16;

/// One item of an attribute's text, with the items nested in it.
#[derive(Debug, Default)]
pub struct Syntax {
    /// The text before `=`, which is empty if there is none.
    pub key: String,
    /// The text before the brackets. A string keeps its quotes and escapes.
    pub head: String,
    pub items: Vec<Syntax>,
}

impl Syntax {
    /// Parses text as MLIR prints it. This never fails: malformed text yields items that match
    /// nothing.
    pub fn parse(mut text: &str) -> Self {
        Self::item(&mut text, 0)
    }

    /// Reads up to the next comma or closing bracket at this depth.
    fn item(text: &mut &str, depth: usize) -> Self {
        // `skipped` counts the open brackets beyond `MAX_DEPTH`, whose contents are ignored.
        let (mut item, mut is_past_head, mut skipped) = (Self::default(), false, 0_usize);
        while let Some(next) = text.chars().next() {
            let length = match next {
                '"' => string_length(text).unwrap_or(text.len()),
                '-' if text.starts_with("->") => 2,
                ',' | '>' | ']' | ')' | '}' if skipped == 0 => break,
                _ => next.len_utf8(),
            };
            let token;
            (token, *text) = text.split_at(length);
            match next {
                '<' | '[' | '(' | '{' if depth == MAX_DEPTH => skipped += 1,
                '>' | ']' | ')' | '}' => skipped -= 1,
                '<' | '[' | '(' | '{' => {
                    is_past_head = true;
                    item.read_items(text, depth + 1);
                }
                _ if is_past_head || skipped > 0 => {}
                '=' => item.key = std::mem::take(&mut item.head).trim().into(),
                _ => item.head.push_str(token),
            }
        }
        Self { head: item.head.trim().into(), ..item }
    }

    /// Reads a list of items, and consumes its closing bracket.
    fn read_items(&mut self, text: &mut &str, depth: usize) {
        while !text.is_empty() && !text.starts_with(['>', ']', ')', '}']) {
            self.items.push(Self::item(text, depth));
            *text = text.strip_prefix(',').unwrap_or(text);
        }
        *text = text.get(1..).unwrap_or_default();
    }

    /// Returns this item if it has the given head.
    pub fn of_kind(&self, head: &str) -> Option<&Self> {
        (self.head == head).then_some(self)
    }

    /// Returns the nested item that has this key.
    pub fn field(&self, key: &str) -> Option<&Self> {
        self.items.iter().find(|item| item.key == key)
    }

    /// Returns the case of an enum attribute: `add` for `#vector.kind<add>`, and `x` for
    /// `#gpu<dim x>`.
    pub fn keyword(&self) -> &str {
        self.items.first().and_then(|item| item.head.rsplit(' ').next()).unwrap_or_default()
    }

    /// Iterates over the heads of the nested items, such as the flags of
    /// `#arith.fastmath<nnan,nsz>`.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|item| &*item.head)
    }

    /// Returns the number in an item such as `32`, `32 : i32`, or the first of `array<i32: 32, 1>`.
    pub fn number<T: FromStr>(&self) -> Option<T> {
        self.head.split(' ').find_map(|word| word.parse().ok())
    }

    /// Returns the nested items as numbers, or `None` if any is not one.
    pub fn numbers<T: FromStr>(&self) -> Option<Vec<T>> {
        self.items.iter().map(Self::number).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_found_by_their_keys() {
        let abi = Syntax::parse("#spirv.abi<size = [64 : i32, 2, 1], name = \"a, b>\", n = -3>");
        assert_eq!(abi.head, "#spirv.abi");
        assert_eq!(abi.field("size").unwrap().numbers(), Some(vec![64, 2, 1]));
        assert_eq!(abi.field("name").unwrap().head, "\"a, b>\"");
        assert_eq!(abi.field("n").unwrap().number(), Some(-3));
        assert_eq!(Syntax::parse("array<i32: 8, 4>").numbers(), Some(vec![8, 4]));
    }

    #[test]
    fn an_empty_list_keeps_its_place() {
        let triple = Syntax::parse("#spirv.vce<v1.3, [], []>");
        assert_eq!(triple.items.len(), 3);
        assert_eq!(triple.items[2].items.len(), 0);
        assert_eq!(Syntax::parse("#spirv.limits<>").items.len(), 0);
    }

    #[test]
    fn both_spellings_of_an_enum_have_a_keyword() {
        assert_eq!(Syntax::parse("#gpu<dim x>").keyword(), "x");
        assert_eq!(Syntax::parse("#vector.kind<add>").keyword(), "add");
    }

    #[test]
    fn depth_and_damage_are_harmless() {
        let deep = format!("#a<{}{}, last>", "[".repeat(100_000), "]".repeat(100_000));
        assert_eq!(Syntax::parse(&deep).items[1].head, "last");
        assert_eq!(Syntax::parse("#a<[\"é").items[0].items[0].head, "\"é");
    }
}
