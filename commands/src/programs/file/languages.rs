//! The language of a text, by the same loose signs that the real tool goes by, and in its order of preference.
//!
//! The signs restate, more briefly, some of what the magic database of file 5.44 looks for.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

#[derive(Clone)]
pub(super) struct Language {
    /// Empty for plain text.
    pub name: Cow<'static, str>,
    pub media_type: &'static str,
    pub is_executable: bool,
}

const fn source(name: &'static str, media_type: &'static str) -> Option<Language> {
    Some(Language { name: Cow::Borrowed(name), media_type, is_executable: false })
}

const fn script(name: &'static str, media_type: &'static str) -> Option<Language> {
    Some(Language { name: Cow::Borrowed(name), media_type, is_executable: true })
}

const PLAIN: &str = "text/plain";
/// A kind that the real tool has words for, and this one has not.
const RARE: Option<Language> = None;
const C: Option<Language> = source("C source", "text/x-c");
const CPP: Option<Language> = source("C++ source", "text/x-c++");
const DIFF: Option<Language> = source("diff output", "text/x-diff");
const HTML: Option<Language> = source("HTML document", "text/html");
const JAVA: Option<Language> = source("Java source", "text/x-java");
const JAVASCRIPT: Option<Language> = source("JavaScript source", "application/javascript");
const PYTHON: Option<Language> = script("Python script", "text/x-script.python");
const RUBY: Option<Language> = source("Ruby script", "text/x-ruby");
const SGML: Option<Language> = source("exported SGML document", PLAIN);

/// How far into a text the signs are looked for.
const MOST_BYTES: usize = 8192;

/// The first lines of scripts, after the `#!` and its spaces. A version or options may follow.
const INTERPRETERS: &[(&[&str], Option<Language>)] = &[
    (
        &["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", "/usr/bin/env bash"],
        script("Bourne-Again shell script", "text/x-shellscript"),
    ),
    (&["/bin/sh"], script("POSIX shell script", "text/x-shellscript")),
    (&["/bin/zsh", "/usr/bin/zsh", "/usr/bin/env zsh"], script("Paul Falstad's zsh script", "text/x-shellscript")),
    (&["/usr/bin/python", "/usr/local/bin/python", "/usr/bin/env python"], PYTHON),
    (&["/usr/bin/env ruby", "/usr/bin/ruby"], script("Ruby script", "text/x-ruby")),
    (&["/usr/bin/awk", "/bin/awk"], script("awk script", "text/x-awk")),
];

/// Interpreters that the real tool has no name for, and quotes.
const QUOTED_INTERPRETERS: &[&str] = &["sh", "dash", "sed", "jq", "make", "deno", "bun", "ts-node"];

/// A pattern, the offset by which its match must start, and what it is a sign of. The first that matches decides.
const SIGNS: &[(&str, usize, Option<Language>)] = &[
    (
        r"-----BEGIN|ssh-|ecdsa-|BEGIN:V|\{\\rtf|WEBVTT|From[: ]|Date:|Path:|Received:|(?i:Return-Path:|Delivered-To:)",
        0,
        RARE,
    ),
    (
        r"Article|Content-Type:|MIME-Version:|Manifest-Version:|Signature-Version:|# Magic|P[1-7]\s|X |@\s?(?i:echo|rem|set)",
        0,
        RARE,
    ),
    (r"(?:(?:;[^\n]*\n|\r\n)*\[[^\n]*\]\r\n)|\[(?i:Desktop Entry|autorun|playlist|version)|\$!|1\r?\n0[01]:", 0, RARE),
    (r"<\?xml(?s:.*)(?i:<!doctype html|<html|<urlset|<xsl:|<gnc|/ttml|/kml|openstreetmap|<osm|<X3D|<abiword)", 0, RARE),
    (r#"<\?xml version=["']1\.0"#, 0, source("XML 1.0 document", "text/xml")),
    (r"(?i)<\?xml", 1, RARE),
    (r"(?i)<!doctype\s+html", 0, HTML),
    (r"\nmsgid(?s:.*)\nmsgstr", 1024, source("GNU gettext message catalogue", "text/x-po")),
    (r"--- [^\n]*\n\+\+\+ [^\n]*\n@@", 4096, source("unified diff output", "text/x-diff")),
    (r"^export (?:function|class|default|const|var|let|async) ", MOST_BYTES, JAVASCRIPT),
    (r"%PDF-", 256, RARE),
    (r"(?i)<html>", 0, HTML),
    (
        r#"^(?:const|var|let).*=.*require\(|^(?:im|ex)port(?:.* from | ["']\./)|module(?:\.|\[["'])exports.*="#,
        MOST_BYTES,
        JAVASCRIPT,
    ),
    (r"^\s*(?:class|module)\s[A-Z](?s:.*)^\s*end(?:\s+[;#].*)?$", MOST_BYTES, RUBY),
    (r#"\((?:async )?function[( ]|\A.?(?:"use strict"|'use strict')"#, MOST_BYTES, JAVASCRIPT),
    (r"^package[ \t]+[\w:]+ *;", MOST_BYTES, source("Perl5 module source", PLAIN)),
    (r"^using\s+(?:namespace )?std(?:::)?[a-zA-Z]*\s*;", MOST_BYTES, CPP),
    (r"==(?s:.*)(?::Author:|^\.\.[A-Za-z])", 256, RARE),
    (r"<!--(?s:.*)(?i:<!doctype\s+html|<html>)", 0, HTML),
    (r"^namespace\s+[_a-zA-Z]{1,30}\s*\{|^\s*protected:", MOST_BYTES, CPP),
    (r"(?i)<\?php", 1, source("PHP script", "text/x-php")),
    (r"^\s*template\s*<.*>\s*$", MOST_BYTES, CPP),
    (r#"^require\(["']|typeof.*[!=]=="#, MOST_BYTES, JAVASCRIPT),
    (r"^\s*(?:virtual\s+.*[};]\s*$|private:|public:)", MOST_BYTES, CPP),
    (r#"^#import\s+["<]"#, MOST_BYTES, source("Objective-C source", "text/x-objective-c")),
    (r"\\(?:documentstyle|setup[a-z]+\[)|exec (?:/[a-z/]*)?perl", 4096, RARE),
    (r#"""""#, 0, script("Python script", PLAIN)),
    (r"\\documentclass", 4096, source("LaTeX 2e document", "text/x-tex")),
    (r"def __init__(?s:.{0,64})self", 4096, PYTHON),
    (r"(?i)<!doctype\s+svg|\\contentsline", 4096, RARE),
    (r"if __name__(?s:.{0,64})'__main__'", 4096, script("Python script", PLAIN)),
    (r#"if __name__(?s:.{0,64})"__main__""#, 4096, PYTHON),
    (r"^class [_a-zA-Z]+(?:\(.*\))? *:(?:[ \t]+pass)?$", MOST_BYTES, PYTHON),
    (r"\\(?:section|chapter|setlength)|^AC_DEFUN\(\[|^:\s.*\s\((?:\s.*)? -- .*;$", MOST_BYTES, RARE),
    (r"^\s*class\s+[\w:]+\s*\{(?s:.*)\};?$", MOST_BYTES, CPP),
    (r"try:(?s:.*)(?:^\s*except.*:$|finally:)", 4096, PYTHON),
    (r"^\s*def +[_a-zA-Z](?s:.*)\([a-zA-Z*_, ]*\):$", MOST_BYTES, PYTHON),
    (r"(?i)<script[> ]|<a\s*href=", 4096, HTML),
    (r"^#include", MOST_BYTES, C),
    (r"\A(?:.*\n){0,99}(?:CFLAGS|VPATH|LDFLAGS|all:|\.PRECIOUS)", 0, source("makefile script", "text/x-makefile")),
    (r"^from[ \t]+[\w.]+[ \t]+import", MOST_BYTES, PYTHON),
    (r"(?i)<(?:title|style|table|head|html)[>\s]|<!doctype\s+html", 4096, HTML),
    (r"\\(?:input|begin|relax)|/dts-v1/|generated by flex|\(custom-set-variables ", 4096, RARE),
    (r"(?:^\s*def [a-z]|def [a-zA-Z]+::[a-z])(?s:.*)^\s*end(?:\s+[;#].*)?$", MOST_BYTES, RUBY),
    (r"^\.(?:BEGIN|endif|include)|^package[ \t]+req|^(?:[^\t\n]+\t)[0-9]+(?:\t[^\t\n]+){9}", MOST_BYTES, RARE),
    (r"^#\s*ifn?def(?s:.*)^#\s*endif$|^\s*float ?\*.+;\s*$|^union\s", MOST_BYTES, C),
    (r"main\((?s:.{0,64})String", MOST_BYTES, JAVA),
    (r"main\((?s:.*)\)\s*\{", MOST_BYTES, C),
    (r"diff |Only in |Common subdirectories: ", 1, DIFF),
    (
        r#"\*\*\* |Index:|%\{|<\?\s|'?\.?\\"|@[a-z]+\{|This is [IMT]|#EXTM3U|!_TAG|FONT|# (?:Netscape )?HTTP Cookie"#,
        1,
        RARE,
    ),
    (
        r"^=(?:pod|head[12]|encoding)\s|\((?:defparam|autoload|defvar|defun|setq) |^dnl |^\((?:ns|defn-?)\s",
        MOST_BYTES,
        RARE,
    ),
    (r#"^[ \t]*(?i:say) ['"]|^begin [0-7]{3} |_width [0-9]|\(input,|^SUBDIRS\s+="#, MOST_BYTES, RARE),
    (r"^\s*char ?\*.+;\s*$", MOST_BYTES, C),
    (r"(?i)<!doctype", 4096, SGML),
    (r"^\.[A-Za-z][A-Za-z0-9](?:[ \t]|$)", 20, RARE),
    (r"^\s*BEGIN\s*\{", 4096, source("awk or perl script", PLAIN)),
    (r"^\s*require\s'[A-Za-z_/.]+'|^\s*include [A-Z]+[a-z]*::", MOST_BYTES, RUBY),
    (r"^[ \t]*\.(?:asciiz|globl|byte|even|text|file|type)", MOST_BYTES, source("assembler source", "text/x-asm")),
    (r"^#\s*pragma|^#\s*ifn?def(?s:.*)^#\s*define|^\s*double ?\*.+;\s*$|^\s*extern\s|^struct\s", MOST_BYTES, C),
    (r"^import.*;$", MOST_BYTES, JAVA),
    (r"^import [_a-zA-Z]+ as [a-zA-Z]\s*$", MOST_BYTES, PYTHON),
    (r"import(?s:.{0,64})(?:os|strutils)(?s:.*)(?:proc(?s:.*)when|when(?s:.*)proc)", MOST_BYTES, RARE),
    (r"<!--", 4096, SGML),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let mut builder = Regex::builder();
    builder.syntax(syntax::Config::new().unicode(false).utf8(false).multi_line(true));
    builder.configure(Regex::config().utf8_empty(false).dfa(false).onepass(false));
    SIGNS.iter().map(|(pattern, ..)| builder.build(pattern).expect("the signs are valid patterns")).collect()
});

/// The language of `text`, which was decoded from `content`, unless it is a rare one.
pub(super) fn identify(content: &[u8], text: &str) -> Option<Language> {
    let Some(rest) = content.strip_prefix(b"#!") else { return by_signs(text) };
    if rest.starts_with(b"/usr/bin/env node") || rest.starts_with(b"/usr/bin/node") {
        return source("Node.js script executable", "application/javascript");
    }
    let line = rest.split_str("\n").next()?.to_str().ok()?.trim_start_matches(' ');
    let is_named = |start: &&str| {
        line.strip_prefix(start).is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_alphabetic()))
    };
    match INTERPRETERS.iter().find(|(starts, _)| starts.iter().any(is_named)) {
        Some((_, language)) => language.clone(),
        // Some signs outrank an interpreter that has no name.
        None => by_signs(text).filter(|language| language.name.is_empty()).and(quoted_interpreter(line)),
    }
}

fn by_signs(text: &str) -> Option<Language> {
    let text = &text.as_bytes()[..text.len().min(MOST_BYTES)];
    let is_found = |pattern: &Regex, latest| pattern.find(text).is_some_and(|found| found.start() <= latest);
    let sign = SIGNS.iter().zip(&*PATTERNS).find(|((_, latest, _), pattern)| is_found(pattern, *latest));
    sign.map_or(source("", PLAIN), |((.., language), _)| language.clone())
}

fn quoted_interpreter(line: &str) -> Option<Language> {
    let command = line.strip_prefix("/usr/bin/env ").unwrap_or(line);
    let program = command.split(' ').next()?.rsplit('/').next()?;
    let is_quoted = QUOTED_INTERPRETERS.contains(&program) && command.len() < 80 && !command.ends_with([' ', '\r']);
    is_quoted.then(|| Language { name: format!("a {command} script").into(), media_type: PLAIN, is_executable: true })
}
