//! The special variables: their first values, and what assigning to them changes.

use super::array::{Array, Key};
use super::fields::Splitter;
use super::format::is_float_format;
use super::machine::{Machine, Run, fatal};
use super::pattern::Case;
use super::records::Terminator;
use super::syntax::tree::Special;
use super::syntax::{is_reserved, name_length, unescape};
use super::text::Text;
use super::value::Value;
use super::variables::Slot;
use crate::bytes;

const CSV_IGNORES_FS: &str = "assignment to FS/FIELDWIDTHS/FPAT has no effect when using --csv";

/// What the special variables say, in the form in which it is used.
pub(super) struct Settings {
    pub splitter: Splitter,
    /// Which of `FS`, `FPAT` and `FIELDWIDTHS` was assigned last.
    splits_by: Special,
    pub terminator: Terminator,
    pub output_separator: Text,
    pub output_terminator: Text,
    pub subscript_separator: Text,
    pub conversion_format: Text,
    pub output_format: Text,
    pub case: Case,
}

impl Settings {
    pub fn new(is_csv: bool) -> Self {
        Self {
            splitter: if is_csv { Splitter::Csv } else { Splitter::Blanks },
            splits_by: Special::Fs,
            terminator: if is_csv { Terminator::Csv } else { Terminator::Byte(b'\n') },
            output_separator: Text::constant(" "),
            output_terminator: Text::constant("\n"),
            subscript_separator: Text::constant("\x1c"),
            conversion_format: Text::constant("%.6g"),
            output_format: Text::constant("%.6g"),
            case: Case::Exact,
        }
    }

    pub fn is_csv(&self) -> bool {
        matches!(self.splitter, Splitter::Csv)
    }
}

/// The name and the value of an argument such as `n=1`.
pub(super) fn as_assignment(argument: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = argument.split_at(name_length(argument));
    Some((name, rest.strip_prefix(b"=").filter(|_| !name.is_empty())?))
}

impl Machine<'_, '_> {
    /// Gives the special variables their first values.
    pub fn initialize(&mut self, operands: &[Vec<u8>]) -> Run<()> {
        use Special::*;
        let settings = &self.settings;
        let texts = [
            (Ofs, settings.output_separator.clone()),
            (Ors, settings.output_terminator.clone()),
            (Subsep, settings.subscript_separator.clone()),
            (Convfmt, settings.conversion_format.clone()),
            (Ofmt, settings.output_format.clone()),
        ];
        let constants = [(Fs, " "), (Rs, "\n"), (Fpat, "[^[:space:]]+"), (Roundmode, "N"), (Textdomain, "messages")];
        let constants = constants.into_iter().chain([Rt, Filename, Fieldwidths, Errno].map(|special| (special, "")));
        for (special, text) in texts.into_iter().chain(constants.map(|(special, text)| (special, Text::constant(text))))
        {
            self.set_special(special, Value::String(text));
        }
        let zeros = [Nf, Nr, Fnr, Rstart, Rlength, Ignorecase, Argind, Binmode].map(|special| (special, 0));
        for (special, number) in zeros.into_iter().chain([(Prec, 53), (Argc, operands.len() + 1)]) {
            self.set_special(special, number.into());
        }
        let arguments = self.special_array(Argv)?;
        let command = self.cx.name().as_bytes();
        for (index, argument) in [command].into_iter().chain(operands.iter().map(Vec::as_slice)).enumerate() {
            arguments.set(&Key::of_index(index), Value::Input(Text::new(argument, self.budget)?))?;
        }
        let environment = self.special_array(Environ)?;
        for (name, value) in if self.program.uses_environment { self.cx.environment() } else { Vec::new() } {
            environment
                .set(&Key::new(Text::new(&name, self.budget)?), Value::Input(Text::new(&value, self.budget)?))?;
        }
        Ok(())
    }

    pub fn special_array(&mut self, special: Special) -> Run<Array> {
        self.array_in(&Slot::Special(special))?.ok_or_else(|| fatal("attempt to use a scalar value as array"))
    }

    /// Does an assignment from the command line, whose value may have escapes.
    pub fn assign_argument(&mut self, name: &[u8], value: &[u8]) -> Run<()> {
        if name.is_empty() || name_length(name) < name.len() {
            return Err(fatal(bytes!["`", name, "' is not a legal variable name"]));
        }
        if is_reserved(name) {
            return Err(fatal(bytes!["cannot use gawk builtin `", name, "' as variable name"]));
        }
        if self.function_named(name).is_some() {
            return Err(fatal(bytes!["cannot use function `", name, "' as variable name"]));
        }
        let value = match value.strip_prefix(b"@/").and_then(|rest| rest.strip_suffix(b"/")) {
            Some(source) => Value::Regex(self.pattern_of(Value::constant(source))?),
            None => {
                let mut warnings = Vec::new();
                let text = unescape(value, self.cx.charset, &mut warnings);
                warnings.into_iter().try_for_each(|warning| self.warn_once(warning))?;
                Value::Input(Text::new(&text, self.budget)?)
            }
        };
        match self.global_named(name.strip_prefix(b"awk::").unwrap_or(name)) {
            Some(slot) => self.store(&slot, value),
            None => Ok(()),
        }
    }

    /// A global variable, if the program has it.
    pub fn global_named(&self, name: &[u8]) -> Option<Slot> {
        self.program.globals.iter().position(|global| global == name).map(Slot::of_global)
    }

    /// Acts on the assignment of `value` to a special variable.
    pub fn apply_setting(&mut self, special: Special, value: Value) -> Run<()> {
        match special {
            Special::Nf => match usize::try_from(value.number() as i64) {
                Ok(count) => self.record.set_count(count, self.task)?,
                Err(_) => return Err(fatal("NF set to negative value")),
            },
            Special::Nr | Special::Fnr => self.set_special(special, Value::Number(value.number().trunc())),
            Special::Ofs => {
                self.join_fields()?;
                self.settings.output_separator = self.text_of(value)?;
            }
            Special::Ors => self.settings.output_terminator = self.text_of(value)?,
            Special::Subsep => self.settings.subscript_separator = self.text_of(value)?,
            Special::Convfmt => self.settings.conversion_format = self.number_format("CONVFMT", value)?,
            Special::Ofmt => self.settings.output_format = self.number_format("OFMT", value)?,
            Special::Fs | Special::Fpat | Special::Fieldwidths if self.settings.is_csv() => {
                self.warn_once(CSV_IGNORES_FS.into())?;
            }
            Special::Rs if self.settings.is_csv() => {
                self.warn_once("assignment to RS has no effect when using --csv".into())?;
            }
            Special::Fs | Special::Fpat | Special::Fieldwidths => {
                self.settings.splits_by = special;
                let name = Value::constant(Special::ALL[special as usize].1);
                self.special_array(Special::Procinfo)?.set(&Key::named("FS"), name)?;
                self.choose_splitter()?;
            }
            Special::Rs => self.choose_terminator()?,
            Special::Ignorecase => {
                self.settings.case = if value.is_true() { Case::Ignored } else { Case::Exact };
                if !self.settings.is_csv() {
                    self.choose_terminator()?;
                } else if *self.text_of(self.special(Special::Rs))? != *b"\n" {
                    self.warn_once(CSV_IGNORES_FS.into())?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The new value of `OFMT` or `CONVFMT`. gawk warns about each odd format once.
    fn number_format(&mut self, name: &str, value: Value) -> Run<Text> {
        let format = self.text_of(value)?;
        if !is_float_format(&format) && self.warned.insert(format.to_vec()) {
            self.warn(bytes!["bad `", name, "' specification `", format, "'"])?;
        }
        Ok(format)
    }

    fn choose_terminator(&mut self) -> Run<()> {
        let terminator = self.special(Special::Rs);
        self.settings.terminator = match *self.text_of(terminator.clone())? {
            [] => Terminator::Paragraph,
            [byte] => Terminator::Byte(byte),
            _ => Terminator::Regex(self.pattern_of(terminator)?, self.settings.case),
        };
        // `FPAT` keeps the `IGNORECASE` of the time when it was set.
        if self.settings.splits_by == Special::Fs { self.choose_splitter() } else { Ok(()) }
    }

    fn choose_splitter(&mut self) -> Run<()> {
        let (case, charset) = (self.settings.case, self.cx.charset);
        let value = self.special(self.settings.splits_by);
        self.settings.splitter = match self.settings.splits_by {
            Special::Fpat => Splitter::Content(self.pattern_of(value)?, case, charset),
            Special::Fieldwidths => Splitter::of_widths(&self.text_of(value)?, charset).map_err(|(field, rest)| {
                fatal(bytes!["invalid FIELDWIDTHS value, for field ", field, ", near `", rest, "'"])
            })?,
            _ => match (self.splitter_of(value)?, &self.settings.terminator) {
                (Splitter::Byte(byte), Terminator::Paragraph) => Splitter::ByteOrNewline(byte),
                (splitter, _) => splitter,
            },
        };
        Ok(())
    }

    /// How `separator` splits, as `FS` or as the argument of `split`.
    pub fn splitter_of(&mut self, separator: Value) -> Run<Splitter> {
        Ok(match *self.text_of(separator.clone())? {
            [] => Splitter::Characters(self.cx.charset),
            [b' '] if !matches!(separator, Value::Regex(_)) => Splitter::Blanks,
            [byte] if !matches!(separator, Value::Regex(_)) => Splitter::Byte(byte),
            _ => Splitter::Separator(self.pattern_of(separator)?, self.settings.case),
        })
    }
}
