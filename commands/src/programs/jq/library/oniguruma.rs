//! Rewrites jq's regular expressions, which are Oniguruma's Perl syntax, where fancy-regex would read them otherwise.

use std::str::Chars;

/// Why a pattern cannot be used.
pub enum Problem {
    /// Oniguruma rejects it, with this message.
    Invalid(&'static str),
    Unsupported,
}

/// What `$` matches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dollar {
    /// The end: all it can be in a text without a final newline, and much faster.
    End,
    /// The end, or just before a final newline.
    BeforeFinalNewline,
}

const POSIX_CLASSES: [(&str, &str); 14] = [
    ("alpha", r"\p{Alphabetic}"),
    ("alnum", r"\p{Alphabetic}\d"),
    ("digit", r"\d"),
    ("lower", r"\p{Lowercase}"),
    ("upper", r"\p{Uppercase}"),
    ("space", r"\s"),
    ("blank", r"\p{Zs}\t"),
    ("cntrl", r"\p{Cc}"),
    ("punct", r"\p{P}\p{S}"),
    ("graph", r"[^\s\p{Cc}\p{Cn}]"),
    ("print", r"[^\p{Cc}\p{Cn}]"),
    ("xdigit", "0-9A-Fa-f"),
    ("ascii", r"\x00-\x7f"),
    ("word", r"\w"),
];

pub fn translate(pattern: &str, dollar: Dollar) -> Result<String, Problem> {
    let is_multiline =
        pattern.split("(?").skip(1).any(|rest| rest.trim_start_matches(['i', 's', 'x']).starts_with('m'));
    let (mut rest, mut out, mut open_groups) = (pattern.chars(), String::new(), 0usize);
    while let Some(character) = rest.next() {
        match character {
            '\\' => escape(&mut rest, &mut out)?,
            '[' => class(&mut rest, &mut out)?,
            '$' if dollar == Dollar::BeforeFinalNewline && !is_multiline => out.push_str(r"(?=\n?\z)"),
            '(' if rest.as_str().starts_with("?P") => return Err(Problem::Invalid("undefined group option")),
            '{' if is_backwards(rest.as_str()) => {
                return Err(Problem::Invalid("upper is smaller than lower in repeat range"));
            }
            '{' if !is_interval(rest.as_str()) => out.push_str(r"\{"),
            '*' | '+' | '?' if out.is_empty() || out.ends_with('|') && !out.ends_with(r"\|") => {
                return Err(Problem::Invalid("target of repeat operator is not specified"));
            }
            _ => out.push(character),
        }
        open_groups = match character {
            '(' => open_groups + 1,
            ')' => open_groups.checked_sub(1).ok_or(Problem::Invalid("unmatched close parenthesis"))?,
            _ => open_groups,
        };
    }
    if open_groups > 0 { Err(Problem::Invalid("end pattern with unmatched parenthesis")) } else { Ok(out) }
}

fn is_interval(rest: &str) -> bool {
    rest.starts_with(|c: char| c.is_ascii_digit())
        && rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').starts_with('}')
}

fn is_backwards(rest: &str) -> bool {
    let bounds = rest.split_once('}').and_then(|(interval, _)| interval.split_once(','));
    bounds.is_some_and(|(min, max)| matches!((min.parse::<u32>(), max.parse::<u32>()), (Ok(min), Ok(max)) if max < min))
}

fn literal(character: char, out: &mut String) {
    out.push_str(&format!(r"\x{{{:x}}}", u32::from(character)));
}

/// Reads what follows a backslash.
fn escape(rest: &mut Chars<'_>, out: &mut String) -> Result<(), Problem> {
    match rest.next().ok_or(Problem::Invalid("end pattern at escape"))? {
        'Q' => {
            let (quoted, after) = rest.as_str().split_once(r"\E").unwrap_or((rest.as_str(), ""));
            quoted.chars().for_each(|character| literal(character, out));
            *rest = after.chars();
        }
        'Z' => out.push_str(r"(?=\n?\z)"),
        letter @ ('p' | 'P' | 'x')
            if let Some(end) = rest.as_str().strip_prefix('{').and_then(|name| name.find('}')) =>
        {
            let (braces, after) = rest.as_str().split_at(end + 2);
            out.push_str(&format!(r"\{letter}{braces}"));
            *rest = after.chars();
        }
        'x' => {
            let digits: String = rest.clone().take(2).take_while(char::is_ascii_hexdigit).collect();
            *rest = rest.as_str()[digits.len()..].chars();
            literal(u8::from_str_radix(&digits, 16).ok().filter(u8::is_ascii).ok_or(Problem::Unsupported)?.into(), out);
        }
        known if "AbBdDsSwWzKGRNkgtnrfae123456789".contains(known) => out.extend(['\\', known]),
        '0' | 'c' | 'o' | 'O' | 'X' | 'y' | 'Y' => return Err(Problem::Unsupported),
        plain => literal(plain, out),
    }
    Ok(())
}

/// Reads what follows `[`. Classes do not nest here and have no set operations, so punctuation is written by its code.
fn class(rest: &mut Chars<'_>, out: &mut String) -> Result<(), Problem> {
    out.push('[');
    if rest.as_str().starts_with('^') {
        out.extend(rest.next());
    }
    // The last member if it was one character, which a range can start from.
    let (start, mut last) = (out.len(), None);
    loop {
        let member = rest.next().ok_or(Problem::Invalid("premature end of char-class"))?;
        let next = rest.clone().next();
        last = match member {
            ']' if out.len() > start => break,
            '[' if let Some(class) = posix_class(rest) => {
                out.push_str(&class);
                None
            }
            '\\' => escape(rest, out).map(|()| next.filter(|letter| !"dDsSwWpP".contains(*letter)).map(|_| '\0'))?,
            '-' if last.is_some() && next != Some(']') => {
                if next < last && next != Some('\\') {
                    return Err(Problem::Invalid("empty range in char class"));
                }
                out.push('-');
                match rest.next() {
                    Some('\\') => escape(rest, out)?,
                    end => end.into_iter().for_each(|end| literal(end, out)),
                }
                None
            }
            _ => {
                literal(member, out);
                Some(member)
            }
        };
    }
    out.push(']');
    Ok(())
}

fn posix_class(rest: &mut Chars<'_>) -> Option<String> {
    let (name, after) = rest.as_str().strip_prefix(':')?.split_once(":]")?;
    let (_, members) = POSIX_CLASSES.iter().find(|(known, _)| *known == name.trim_start_matches('^'))?;
    *rest = after.chars();
    Some(if name.starts_with('^') { format!("[^{members}]") } else { members.to_string() })
}
