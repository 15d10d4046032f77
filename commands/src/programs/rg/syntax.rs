//! Reads patterns in the syntax of Rust's `regex`, and fits them to a search by lines.

use regex_syntax::ast::{self, Ast, ClassSetItem};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};
use wentle_runtime::grow_stack;

use super::options::{Binary, Case, Ending, Rg};
use crate::common::regex::Bounds;

/// Parses the patterns, joined into one. The error is ripgrep's message.
pub(super) fn parse(pattern: &str, rg: &Rg) -> Result<Hir, String> {
    let syntax = rg.syntax;
    let ast = ast::parse::Parser::new().parse(pattern).map_err(|error| error.to_string())?;
    let folds = match syntax.case {
        Case::Smart => ast::visit(&ast, Letters::default()) == Ok(true),
        case => case == Case::Insensitive,
    };
    let mut hir = TranslatorBuilder::new()
        .utf8(false)
        .case_insensitive(folds)
        .multi_line(true)
        .dot_matches_new_line(syntax.is_multiline && syntax.dot_all)
        .crlf(syntax.ending == Ending::Crlf)
        .unicode(!syntax.no_unicode)
        .build()
        .translate(pattern, &ast)
        .map_err(|error| error.to_string())?;
    if rg.binary != Binary::Text && without_byte(&hir, 0).is_none() {
        return Err(r#"pattern contains "\0" but it is impossible to match"#.into());
    }
    for &byte in syntax.ending.bytes().iter().filter(|_| !syntax.is_multiline) {
        let refusal = || format!("the literal {:?} is not allowed in a regex", char::from(byte).to_string());
        hir = without_byte(&hir, byte).ok_or_else(refusal)?;
    }
    let (before, after) = match syntax.bounds {
        Bounds::None => return Ok(hir),
        Bounds::Word if syntax.no_unicode => (Look::WordStartHalfAscii, Look::WordEndHalfAscii),
        Bounds::Word => (Look::WordStartHalfUnicode, Look::WordEndHalfUnicode),
        Bounds::Whole if syntax.ending == Ending::Crlf => (Look::StartCRLF, Look::EndCRLF),
        Bounds::Whole => (Look::StartLF, Look::EndLF),
    };
    Ok(Hir::concat(vec![Hir::look(before), hir, Hir::look(after)]))
}

/// Adds the flag that would help, if there is one, to an error of [`parse`].
pub(super) fn with_advice(error: String) -> String {
    let advice = if error.contains("backreferences") || error.contains("look-around") {
        "Consider enabling PCRE2 with the --pcre2 flag, which can handle backreferences\nand look-around."
    } else if error.starts_with("the literal") {
        "Consider enabling multiline mode with the --multiline flag (or -U for short).\n\
         When multiline mode is enabled, new line characters can be matched."
    } else if error.starts_with("pattern contains") {
        "Consider enabling text mode with the --text flag (or -a for short). Otherwise,\n\
         binary detection is enabled and matching a NUL byte is impossible."
    } else {
        return error;
    };
    format!("{error}\n\n{advice}")
}

/// Whether a match can hold `terminator`, or depends on where the lines end.
pub(super) fn sees_terminator(hir: &Hir, terminator: u8) -> bool {
    terminator == b'\n' && hir.properties().look_set().contains_anchor()
        || without_byte(hir, terminator).as_ref() != Some(hir)
}

/// The pattern without its edges of Unicode words, which would keep it off the fast automata. It matches more.
pub(super) fn without_word_edges(hir: &Hir) -> Option<Hir> {
    rewrite(hir, &|leaf| {
        Some(if leaf.properties().look_set().contains_word_unicode() { Hir::empty() } else { leaf.clone() })
    })
}

/// Takes an ASCII byte out of every class, or gives `None` if some part of the pattern can match nothing else.
fn without_byte(hir: &Hir, byte: u8) -> Option<Hir> {
    rewrite(hir, &|leaf| match leaf.kind() {
        HirKind::Literal(text) if text.0.contains(&byte) => None,
        HirKind::Class(class) => {
            let mut class = class.clone();
            match &mut class {
                Class::Bytes(set) => set.difference(&ClassBytes::new([ClassBytesRange::new(byte, byte)])),
                Class::Unicode(set) => {
                    set.difference(&ClassUnicode::new([ClassUnicodeRange::new(byte.into(), byte.into())]));
                }
            }
            Some(Hir::class(class))
        }
        _ => Some(leaf.clone()),
    })
}

fn rewrite(hir: &Hir, leaf: &dyn Fn(&Hir) -> Option<Hir>) -> Option<Hir> {
    let each = |parts: &[Hir]| parts.iter().map(|part| rewrite(part, leaf)).collect::<Option<Vec<_>>>();
    grow_stack(|| match hir.kind() {
        HirKind::Concat(parts) => each(parts).map(Hir::concat),
        HirKind::Alternation(parts) => each(parts).map(Hir::alternation),
        HirKind::Repetition(repeat) => {
            Some(Hir::repetition(Repetition { sub: Box::new(rewrite(&repeat.sub, leaf)?), ..*repeat }))
        }
        HirKind::Capture(group) => {
            let sub = Box::new(rewrite(&group.sub, leaf)?);
            Some(Hir::capture(Capture { index: group.index, name: group.name.clone(), sub }))
        }
        _ => leaf(hir),
    })
}

/// Finds out whether a pattern has literal characters. The visit fails at a capital.
#[derive(Default)]
struct Letters {
    has_any: bool,
}

impl Letters {
    fn see(&mut self, literal: &ast::Literal) -> Result<(), ()> {
        self.has_any = true;
        if literal.c.is_uppercase() { Err(()) } else { Ok(()) }
    }
}

impl ast::Visitor for Letters {
    type Output = bool;
    type Err = ();

    fn finish(self) -> Result<bool, ()> {
        Ok(self.has_any)
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), ()> {
        if let Ast::Literal(literal) = ast { self.see(literal) } else { Ok(()) }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), ()> {
        match item {
            ClassSetItem::Literal(literal) => self.see(literal),
            ClassSetItem::Range(range) => self.see(&range.start).and(self.see(&range.end)),
            _ => Ok(()),
        }
    }
}
