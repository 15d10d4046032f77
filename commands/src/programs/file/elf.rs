//! Programs and libraries for 64-bit Linux on x86 and ARM.

use bstr::ByteSlice;

use super::Verdict;
use crate::common::hex::hex_pair;

const DYNAMIC_SEGMENT: usize = 2;
const INTERPRETER_SEGMENT: usize = 3;
const SYMBOL_SECTION: usize = 2;
const NOTE_SECTION: usize = 7;
const NEEDED_TAG: usize = 1;
const FLAGS_TAG: usize = 0x6fff_fffb;
const PIE_FLAG: usize = 1 << 27;

pub(super) fn identify(file: &[u8]) -> Option<Verdict> {
    let system = match file.get(4..8)? {
        [2, 1, 1, 0] => "SYSV",
        [2, 1, 1, 3] => "GNU/Linux",
        _ => return None,
    };
    let machine = match number(file, 18, 2)? {
        62 => "x86-64",
        183 => "ARM aarch64",
        _ => return None,
    };
    let (linking, is_pie) = linking(file)?;
    let (kind, media_type, linking) = match number(file, 16, 2)? {
        1 => ("relocatable", "application/x-object", ""),
        2 => ("executable", "application/x-executable", &*linking),
        3 if is_pie => ("pie executable", "application/x-pie-executable", &*linking),
        3 => ("shared object", "application/x-sharedlib", &*linking),
        _ => return None,
    };
    let description =
        sections(file).map(|rest| format!("ELF 64-bit LSB {kind}, {machine}, version 1 ({system}){linking}{rest}"));
    Some(Verdict { description: description.map(Vec::from), media_type: Some(media_type) })
}

fn number(bytes: &[u8], at: usize, len: usize) -> Option<usize> {
    let number = bytes.get(at..)?.get(..len)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    number.try_into().ok()
}

/// The part of the file whose offset and size a header holds at these places.
fn part<'f>(file: &'f [u8], header: &[u8], offset_at: usize, size_at: usize) -> Option<&'f [u8]> {
    file.get(number(header, offset_at, 8)?..)?.get(..number(header, size_at, 8)?)
}

/// The headers of a table whose offset and count the file holds at these places.
fn table(file: &[u8], offset_at: usize, count_at: usize, size: usize) -> Option<Vec<&[u8]>> {
    let count = number(file, count_at, 2).filter(|&count| count <= 2048)?;
    Some(file.get(number(file, offset_at, 8)?..)?.get(..count * size)?.chunks(size).collect())
}

/// How it is linked, and whether it is marked as an executable that can be loaded anywhere.
fn linking(file: &[u8]) -> Option<(String, bool)> {
    let segments = table(file, 32, 56, 56)?;
    let segment = |kind| segments.iter().find(|header| number(header, 0, 4) == Some(kind));
    let Some(dynamic) = segment(DYNAMIC_SEGMENT) else { return Some((", statically linked".into(), false)) };
    let dynamic = part(file, dynamic, 8, 32)?;
    let value = |tag| number(dynamic.chunks(16).find(|entry| number(entry, 0, 8) == Some(tag))?, 8, 8);
    let is_pie = value(FLAGS_TAG).is_some_and(|flags| flags & PIE_FLAG != 0);
    let is_static = value(FLAGS_TAG).is_some() && value(NEEDED_TAG).is_none();
    let mut text = format!(", {} linked", if is_static { "static-pie" } else { "dynamically" });
    if let Some(header) = segment(INTERPRETER_SEGMENT) {
        text += &format!(", interpreter {}", part(file, header, 8, 32)?.split_once_str("\0")?.0.to_str().ok()?);
    }
    Some((text, is_pie))
}

/// What the notes say, and whether there are symbols.
fn sections(file: &[u8]) -> Option<String> {
    let sections = table(file, 40, 60, 64)?;
    let names = part(file, sections.get(number(file, 62, 2)?)?, 24, 32)?;
    let of_kind = |kind| sections.iter().filter(move |header| number(header, 4, 4) == Some(kind));
    let mut text = String::new();
    for header in of_kind(NOTE_SECTION) {
        text += &note(part(file, header, 24, 32)?)?;
    }
    let name = |header: &&[u8]| names.get(number(header, 0, 4)?..);
    let has_debug_info = sections.iter().filter_map(name).any(|name| name.starts_with(b".debug_info\0"));
    text += match (has_debug_info, of_kind(SYMBOL_SECTION).next()) {
        (true, _) => ", with debug_info, not stripped",
        (false, Some(_)) => ", not stripped",
        (false, None) => ", stripped",
    };
    Some(text)
}

fn note(note: &[u8]) -> Option<String> {
    let owner = note.get(12..)?.get(..number(note, 0, 4)?)?;
    let content = note.get(12 + owner.len().next_multiple_of(4)..)?.get(..number(note, 4, 4)?)?;
    let word = |index: usize| number(content, 4 * index, 4);
    match (owner, number(note, 8, 4)?, content.len()) {
        (b"GNU\0", 1, 16) if word(0)? == 0 => Some(format!(", for GNU/Linux {}.{}.{}", word(1)?, word(2)?, word(3)?)),
        (b"GNU\0", 3, 20) => {
            let digits: Vec<u8> = content.iter().copied().flat_map(hex_pair).collect();
            Some(format!(", BuildID[sha1]={}", digits.as_bstr()))
        }
        (b"GNU\0", 4 | 5, _) | (b"stapsdt\0" | b"FDO\0", ..) => Some(String::new()),
        _ => None,
    }
}
