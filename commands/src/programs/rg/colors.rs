//! The colours of the output, and the `--colors` specs that change them.

use super::flags::Given;
use crate::{Failure, Result};

pub(super) const RESET: &[u8] = b"\x1b[0m";

/// In the order of their ANSI codes.
const NAMES: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

/// A part of the output that has a colour of its own.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Path,
    Line,
    Column,
    Match,
}

pub(super) struct Colors {
    pub(super) is_on: bool,
    styles: [Style; 4],
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Style {
    foreground: Option<Color>,
    background: Option<Color>,
    bold: bool,
    intense: bool,
    italic: bool,
    underline: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Color {
    Named(usize),
    Indexed(u8),
    Rgb(u8, u8, u8),
}

impl Default for Colors {
    fn default() -> Self {
        let plain = |code| Style { foreground: Some(Color::Named(code)), ..Style::default() };
        Self { is_on: false, styles: [plain(5), plain(2), Style::default(), Style { bold: true, ..plain(1) }] }
    }
}

impl Colors {
    pub(super) fn marks_matches(&self) -> bool {
        self.is_on && self.styles[Part::Match as usize] != Style::default()
    }

    /// What switches to the colour of `part`.
    pub(super) fn escape(&self, part: Part) -> String {
        let style = self.styles[part as usize];
        let switches = [(true, "0"), (style.bold, "1"), (style.italic, "3"), (style.underline, "4")];
        let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, code)| code.to_owned());
        let colors = [(3, style.foreground), (4, style.background)].into_iter().filter_map(|(layer, color)| {
            Some(match color? {
                Color::Named(code) if style.intense => format!("{layer}8;5;{}", code + 8),
                Color::Named(code) => format!("{layer}{code}"),
                Color::Indexed(index) => format!("{layer}8;5;{index}"),
                Color::Rgb(red, green, blue) => format!("{layer}8;2;{red};{green};{blue}"),
            })
        });
        switches.chain(colors).map(|code| format!("\x1b[{code}m")).collect()
    }

    pub(super) fn change(&mut self, given: Given<'_>) -> Result<()> {
        let spec = given.text()?;
        let malformed = || {
            given.mistake(format!(
                "invalid color spec format: '{spec}'. Valid format is \
                 '(path|line|column|match|highlight):(fg|bg|style):(value)'."
            ))
        };
        let unknown = |what: &str, word: &str, choices: &str| {
            given.mistake(format!("unrecognized {what} '{word}'. Choose from: {choices}."))
        };
        let (part, attribute, value) = match spec.split(':').collect::<Vec<_>>()[..] {
            [part, attribute] => (part, attribute, None),
            [part, attribute, value] => (part, attribute, Some(value)),
            _ => return Err(malformed()),
        };
        let style = &mut self.styles[match &*part.to_lowercase() {
            "path" => Part::Path,
            "line" => Part::Line,
            "column" => Part::Column,
            "match" => Part::Match,
            "highlight" => return Err(Failure::unsupported("`rg --colors highlight:…`", "colour `match`")),
            _ => return Err(unknown("output type", part, "path, line, column, match, highlight")),
        } as usize];
        match (&*attribute.to_lowercase(), value) {
            ("none", _) => *style = Style::default(),
            ("fg", Some(value)) => style.foreground = Some(Color::named(value, given)?),
            ("bg", Some(value)) => style.background = Some(Color::named(value, given)?),
            ("style", Some(value)) => {
                let word = value.to_lowercase();
                let switch = match word.strip_prefix("no").unwrap_or(&word) {
                    "bold" => &mut style.bold,
                    "intense" => &mut style.intense,
                    "italic" => &mut style.italic,
                    "underline" => &mut style.underline,
                    _ => {
                        let choices = "nobold, bold, nointense, intense, nounderline, underline, noitalic, italic";
                        return Err(unknown("style attribute", value, choices));
                    }
                };
                *switch = !word.starts_with("no");
            }
            ("fg" | "bg" | "style", None) => return Err(malformed()),
            _ => return Err(unknown("spec type", attribute, "fg, bg, style, none")),
        }
        Ok(())
    }
}

impl Color {
    fn named(word: &str, given: Given<'_>) -> Result<Self> {
        if let Some(code) = NAMES.iter().position(|name| name.eq_ignore_ascii_case(word)) {
            return Ok(Self::Named(code));
        }
        let number = |text: &str| text.strip_prefix("0x").map_or(text.parse(), |hex| u8::from_str_radix(hex, 16)).ok();
        let problem = match word.split(',').map(number).collect::<Vec<_>>()[..] {
            [Some(index)] => return Ok(Self::Indexed(index)),
            [Some(red), Some(green), Some(blue)] => return Ok(Self::Rgb(red, green, blue)),
            [None] if word.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                format!("unrecognized ansi256 color number, should be '[0-255]' (or a hex number), but is '{word}'")
            }
            [None] => format!(
                "unrecognized color name '{word}'. Choose from: black, blue, green, red, cyan, magenta, yellow, white"
            ),
            _ => format!(
                "unrecognized RGB color triple, should be '[0-255],[0-255],[0-255]' (or a hex triple), but is '{word}'"
            ),
        };
        Err(given.mistake(problem))
    }
}
