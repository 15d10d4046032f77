//! Formats that are known by their first bytes.

use bstr::ByteSlice;

use super::{Verdict, elf};
use crate::common::nul::before_nul;
use crate::common::printf::take_number;
use crate::common::time::{Dialect, Zone};

/// Short words with which rarer formats start. The real tool takes even text for one of those.
const SIGNATURES: &str = include_str!("signatures.txt");

pub(super) fn identify(content: &[u8], is_whole: bool) -> Option<Verdict> {
    let (description, media_type) = match content {
        [0x1f, 0x8b, ..] => (gzip(content).filter(|_| is_whole), "application/gzip"),
        [b'P', b'K', 3, 4, ..] => return Some(zip(content).unwrap_or_default()),
        [0x7f, b'E', b'L', b'F', ..] => return Some(elf::identify(content).unwrap_or_default()),
        [b'B', b'Z', b'h', level @ b'1'..=b'9', ..] => {
            (Some(format!("bzip2 compressed data, block size = {}00k", char::from(*level))), "application/x-bzip2")
        }
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Some(Verdict::default()),
        [0xff, b'\n', ..] => (Some("JPEG XL codestream".into()), "image/jxl"),
        // So is Markdown that opens with a fence.
        [b'`', b'`', ..] => return Some(Verdict { description: Some("Dyalog APL transfer".into()), media_type: None }),
        [0xff, 0xd8, 0xff, 0xe0 | 0xe1 | 0xdb, ..] => (jpeg(content), "image/jpeg"),
        _ if content.starts_with(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") => (png(content), "image/png"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => (gif(content), "image/gif"),
        _ if content.starts_with(b"%PDF-") => (pdf(content), "application/pdf"),
        _ if content.starts_with(b"SQLite format 3\0") => return Some(sqlite(content).unwrap_or_default()),
        _ if is_perl(content) => (Some("Perl script text executable".into()), "text/x-perl"),
        _ if is_svg(content) => (Some("SVG Scalable Vector Graphics image".into()), "image/svg+xml"),
        _ if SIGNATURES.split_whitespace().any(|word| content.starts_with_str(word)) => return Some(Verdict::default()),
        _ if is_targa(content) => (targa(content), "image/x-tga"),
        _ => return None,
    };
    Some(Verdict { description: description.map(Vec::from), media_type: Some(media_type) })
}

/// Judges what is neither text nor a known format. The real tool knows thousands more, so that only bytes which
/// look like none of them can be called data: zeros, or words with a few stray bytes among them.
pub(super) fn data(content: &[u8]) -> Verdict {
    let is_wordy = |byte: &u8| byte.is_ascii_lowercase() || b" \n".contains(byte);
    let starts_with_words = content.iter().take(8).all(is_wordy);
    let is_tiny = content.len() < 12 && (content[0].is_ascii_lowercase() || content.starts_with(b"\0\x01\x02"));
    if content.iter().all(|&byte| byte == 0) || is_tiny || starts_with_words && content.len() < 512 {
        return Verdict::new("data", "application/octet-stream");
    }
    Verdict::default()
}

fn big_endian(content: &[u8], at: usize, len: usize) -> Option<u32> {
    Some(content.get(at..at + len)?.iter().fold(0, |number, &byte| number << 8 | u32::from(byte)))
}

fn little_endian(content: &[u8], at: usize, len: usize) -> Option<u32> {
    Some(big_endian(content, at, len)?.swap_bytes() >> (32 - 8 * len))
}

pub(super) fn tar(content: &[u8]) -> Option<Verdict> {
    let header = content.get(..512)?;
    let field = 148..156;
    let recorded = before_nul(&header[field.clone()]).trim_ascii().to_str().ok()?;
    let bytes = header.iter().enumerate().map(|(at, &byte)| if field.contains(&at) { b' ' } else { byte });
    if u32::from_str_radix(recorded, 8).ok()? != bytes.map(u32::from).sum() {
        return None;
    }
    let description = match &header[257..265] {
        b"ustar  \0" => "POSIX tar archive (GNU)",
        magic if magic.starts_with(b"ustar\0") => "POSIX tar archive",
        _ => "tar archive",
    };
    Some(Verdict::new(description, "application/x-tar"))
}

fn gzip(content: &[u8]) -> Option<String> {
    let (&[_, _, 8, flags @ (0 | 8), _, _, _, _, effort, 3], rest) = content.split_first_chunk()? else { return None };
    let mut parts = vec!["gzip compressed data".to_owned()];
    if flags != 0 {
        let name = rest.split_once_str("\0")?.0;
        let name = name.to_str().ok().filter(|name| name.is_ascii() && name.len() < 90)?;
        parts.push(format!("was \"{name}\""));
    }
    if let modified @ 1.. = little_endian(content, 4, 4)?.cast_signed() {
        let time = Zone::UTC.local(modified.into(), 0).format(b"%c", Dialect::Libc).ok()?;
        parts.push(format!("last modified: {}", time.as_bstr()));
    }
    parts.extend([(2, "max compression"), (4, "max speed")].iter().find(|it| it.0 == effort).map(|it| it.1.to_owned()));
    let size = little_endian(content, content.len() - 4, 4).filter(|_| content.len() >= 20)?;
    let ending = if size == 0 { "truncated".into() } else { format!("original size modulo 2^32 {size}") };
    Some(format!("{}, from Unix, {ending}", parts.join(", ")))
}

/// Documents and packages are zip files too, and are told by the names of their members.
fn zip(content: &[u8]) -> Option<Verdict> {
    let name = content.get(30..30 + little_endian(content, 26, 2)? as usize)?;
    let is_special = name.first()?.is_ascii_uppercase() && !name.starts_with(b"README")
        || ["[", "_rels", "mimetype", "docProps", "doc.kml", "custom", "classes"]
            .iter()
            .any(|it| name.starts_with_str(it))
        || ["META-INF/", "AndroidManifest", "APK Sig Block"].iter().any(|it| content.contains_str(it));
    let version = little_endian(content, 4, 2).filter(|version| !is_special && [10, 20, 45].contains(version))?;
    let method = match little_endian(content, 8, 2)? {
        0 => "store",
        8 => "deflate",
        _ => return None,
    };
    let (major, minor) = (version / 10, version % 10);
    let description = format!("Zip archive data, at least v{major}.{minor} to extract, compression method={method}");
    Some(Verdict::new(description, "application/zip"))
}

fn png(content: &[u8]) -> Option<String> {
    let (width, height) = (big_endian(content, 16, 4)?.cast_signed(), big_endian(content, 20, 4)?.cast_signed());
    let &[depth @ ..=16, colour, 0, _, interlace @ (0 | 1)] = content.get(24..29)? else { return None };
    let colour = match colour {
        0 => " grayscale",
        2 => "/color RGB",
        3 => " colormap",
        4 => " gray+alpha",
        6 => "/color RGBA",
        _ => return None,
    };
    let interlace = if interlace == 0 { "non-interlaced" } else { "interlaced" };
    Some(format!("PNG image data, {width} x {height}, {depth}-bit{colour}, {interlace}"))
}

fn gif(content: &[u8]) -> Option<String> {
    let side = |at| little_endian(content, at, 2).filter(|side| (1..1 << 15).contains(side));
    Some(format!("GIF image data, version {}, {} x {}", content[3..6].as_bstr(), side(6)?, side(8)?))
}

/// Targa has no signature. These are the likely values of a header with no name and no run-length encoding.
fn is_targa(content: &[u8]) -> bool {
    matches!(content.get(..18), Some([0, 0 | 1, 1..=3, _, _, _, _, ..=32, .., 8 | 16 | 24 | 32, flags]) if flags & 0xc0 == 0 && flags & 15 <= 8)
}

fn targa(content: &[u8]) -> Option<String> {
    let field = |at| little_endian(content, at, 2);
    let (alpha, is_top, is_right) = (content[17] & 15, content[17] & 0x20 != 0, content[17] & 0x10 != 0);
    let kind = ["Map", if alpha > 0 { "RGBA" } else { "RGB" }, "Mono"][usize::from(content[2] - 1)];
    let part = |is_there: bool, text: String| if is_there { text } else { String::new() };
    let (width, height) = (field(12).filter(|&side| side > 0)?, field(14).filter(|&side| side > 0)?);
    let description = [
        format!("Targa image data - {kind}"),
        part(content[1] == 1, format!(" ({}{})", part(field(3)? > 0, format!("{}-", field(3)?)), field(5)?)),
        format!(" {width} x {height} x {}", content[16]),
        part(field(8)? > 0, format!(" +{}", field(8)?)),
        part(field(10)? > 0, format!(" +{}", field(10)?)),
        part(alpha > 0, format!(" - {alpha}-bit alpha")),
        part(is_top, " - top".into()),
        part(is_right, " - right".into()),
    ];
    // What a footer leads to is described too.
    (!content.contains_str("TRUEVISION-XFILE")).then(|| description.concat())
}

/// Describes a JFIF file with no comments and no Exif data.
fn jpeg(content: &[u8]) -> Option<String> {
    let &[b'J', b'F', b'I', b'F', 0, major, minor, unit @ ..=2, .., 0, 0] = content.get(6..20)? else { return None };
    let unit = ["aspect ratio", "resolution (DPI)", "resolution (DPCM)"][usize::from(unit)];
    let (across, down, length) = (big_endian(content, 14, 2)?, big_endian(content, 16, 2)?, big_endian(content, 4, 2)?);
    let mut rest = content.get(4 + length as usize..)?;
    while let [0xff, 0xdb | 0xc4 | 0xe2, ..] = rest {
        rest = rest.get(2 + big_endian(rest, 2, 2)? as usize..)?;
    }
    let &[0xff, frame @ (0xc0 | 0xc2), _, _, precision, _, _, _, _, components, ..] = rest else { return None };
    let frame = if frame == 0xc0 { "baseline" } else { "progressive" };
    let (width, height) = (big_endian(rest, 7, 2)?, big_endian(rest, 5, 2)?);
    Some(format!(
        "JPEG image data, JFIF standard {major}.{minor:02}, {unit}, density {across}x{down}, segment length {length}, \
         {frame}, precision {precision}, {width}x{height}, components {components}"
    ))
}

fn pdf(content: &[u8]) -> Option<String> {
    let version = content.get(5..8).filter(|version| matches!(version, [b'0'..=b'9', b'.', b'0'..=b'9']))?.as_bstr();
    let pages = match content.split_once_str("/Count") {
        Some((_, rest)) => {
            let mut digits = rest.strip_prefix(b" ").filter(|rest| rest.first().is_some_and(u8::is_ascii_digit))?;
            format!(", {} pages", take_number(&mut digits))
        }
        None => String::new(),
    };
    let is_deflated = content[..content.len().min(528)].contains_str("/Filter/FlateDecode/");
    Some(format!("PDF document, version {version}{pages}{}", if is_deflated { " (zip deflate encoded)" } else { "" }))
}

/// Describes a database that no application has marked as its own.
fn sqlite(content: &[u8]) -> Option<Verdict> {
    let word = |at| big_endian(content, at, 4);
    let is_usual = content.get(20..24)? == [0, 64, 32, 32] && [word(48)?, word(52)?, word(64)?, word(68)?] == [0; 4];
    if !is_usual || word(56)? != 1 {
        return None;
    }
    let part =
        |label: &str, value: u32, usual| if value == usual { String::new() } else { format!(", {label} {value}") };
    let cookie = if word(40)? == 0 { "0".into() } else { format!("{:#x}", word(40)?) };
    let description = [
        "SQLite 3.x database".into(),
        part("user version", word(60)?, 0),
        format!(", last written using SQLite version {}", word(96)?),
        part("page size", big_endian(content, 16, 2)?, 4096),
        part("writer version", content[18].into(), 1),
        part("read version", content[19].into(), 1),
        format!(", file counter {}, database pages {}", word(24)?, word(28)?),
        part("1st free page", word(32)?, 0),
        part("free pages", word(36)?, 0),
        format!(", cookie {cookie}, schema {}, UTF-8, version-valid-for {}", word(44)?, word(92)?),
    ];
    Some(Verdict::new(description.concat(), "application/vnd.sqlite3"))
}

/// Alone among scripts, Perl's are described without their encoding.
fn is_perl(content: &[u8]) -> bool {
    let command = content.strip_prefix(b"#! ").or(content.strip_prefix(b"#!")).unwrap_or_default();
    command.starts_with(b"/usr/bin/perl") || command.starts_with(b"/usr/bin/env perl")
}

fn is_svg(content: &[u8]) -> bool {
    content.starts_with(b"<svg")
        || content.starts_with(b"<?xml version=") && content[..content.len().min(4119)].contains_str("<svg")
}
