//! Turns words into the fields, strings and patterns that commands take.

mod assign;
mod buffer;
mod fields;
mod glob;
mod list;
mod operators;
mod parameter;
mod parts;
mod prompt;
mod transform;

use wentle_commands::common::charset::Charset;
use wentle_commands::common::pattern::{self, Options, Pattern};
use wentle_runtime::Reservation;

use self::buffer::{Buffer, Held, Purpose};
use self::fields::{FIELD_SIZE, Fields, may_be_glob};
use self::parts::Quoting;
use crate::exec::{Flow, Interpreter, Unwind};
use crate::options::Opt;
use crate::syntax::ast::{Argument, ParameterName, Part, Spread, Subscript, Word};
use crate::variables::Text;

/// The expanded words of a simple command.
#[derive(Default)]
pub struct Arguments {
    pub fields: Vec<Vec<u8>>,
    /// The charge for the fields, to be kept while the command runs.
    pub _held: Option<Reservation>,
}

impl<'t> Interpreter<'t> {
    /// Expands the name and arguments of a simple command. As in bash, an array among the arguments of `declare` or
    /// its kin is assigned here, and leaves only its name.
    pub fn expand_arguments(&mut self, arguments: &[Argument]) -> Flow<Arguments> {
        let mut fields = self.fields(arguments.len());
        for argument in arguments {
            match argument {
                Argument::Word(word) if fields.list.first().is_some_and(|name| name == b"unset") => {
                    let start = fields.list.len();
                    self.push_fields(word, &mut fields)?;
                    if let [field] = &mut fields.list[start..]
                        && let Some(protected) = self.protect_key(word, field)
                    {
                        *field = protected;
                    }
                }
                Argument::Word(word) => self.push_fields(word, &mut fields)?,
                Argument::Assignment(assignment) => {
                    let field = self.expand_declaration(assignment, &fields.list)?;
                    fields.push(field)?;
                }
            }
        }
        Ok(Arguments { fields: fields.list, _held: fields.held.into_reservation() })
    }

    /// Every expansion, with splitting and globs, as for the words of `for`.
    pub fn expand_words(&mut self, words: &[Word]) -> Flow<Vec<Vec<u8>>> {
        let mut fields = self.fields(words.len());
        words.iter().try_for_each(|word| self.push_fields(word, &mut fields))?;
        Ok(fields.list)
    }

    /// No splitting and no globs, as for the subject of `case`, a here-string and the operands of `[[ ]]`.
    pub fn expand_string(&mut self, word: &Word) -> Flow<Vec<u8>> {
        Ok(self.expand_parts(&word.parts, Purpose::Text, Quoting::None)?.into_bytes())
    }

    /// [`expand_string`](Self::expand_string) for a variable's value: a lone expansion is shared, not copied.
    pub fn expand_text(&mut self, word: &Word) -> Flow<Text> {
        match word.parts.as_slice() {
            [part] => self.expand_part(part),
            _ => self.expand_string(word).map(Text::from),
        }
    }

    /// The text of one part of a word.
    pub fn expand_part(&mut self, part: &Part) -> Flow<Text> {
        match part {
            Part::Literal(text) | Part::Quoted(text) => return Ok(Text::new(text)),
            Part::Arithmetic(word) => {
                return self.deeper_expansion(|shell| shell.evaluate_expansion(word, b"")).map(Text::number);
            }
            Part::Variable(name) => {
                if let Some(value) = self.plain_value(name) {
                    return Ok(value.clone());
                }
            }
            _ => {}
        }
        Ok(self.expand_parts(std::slice::from_ref(part), Purpose::Text, Quoting::None)?.into_bytes().into())
    }

    /// The text of a pattern, in which backslashes protect what was quoted.
    pub fn expand_pattern(&mut self, word: &Word) -> Flow<Vec<u8>> {
        Ok(self.expand_parts(&word.parts, Purpose::Pattern, Quoting::None)?.protected(pattern::push_quoted))
    }

    /// A pattern of `case`, which is only the first of the fields that a `"$@"` in it makes.
    pub fn expand_case_pattern(&mut self, word: &Word) -> Flow<Vec<u8>> {
        let is_list = |part: &Part| match part {
            Part::Parameter(parameter) => {
                parameter.name == ParameterName::All(Spread::Separate)
                    || matches!(parameter.subscript, Some(Subscript::All(Spread::Separate)))
            }
            _ => false,
        };
        if !word.parts.iter().any(|part| matches!(part, Part::DoubleQuoted(inner) if inner.iter().any(is_list))) {
            return self.expand_pattern(word);
        }
        Ok(self.expand_parts(&word.parts, Purpose::Fields, Quoting::None)?.protected(pattern::push_quoted))
    }

    /// The same pattern as `set -x` shows it, with a backslash before every character that was quoted.
    pub fn expand_traced_pattern(&mut self, word: &Word) -> Flow<Vec<u8>> {
        let charset = self.state.variables.charset();
        Ok(self.expand_parts(&word.parts, Purpose::Pattern, Quoting::None)?.protected(|pattern, text| {
            for character in charset.chars(text) {
                pattern.push(b'\\');
                character.push_to(pattern);
            }
        }))
    }

    /// Compiles the text of a pattern for `case` (`extglob` as the option is) or `[[ ]]` (always), heeding `nocasematch`.
    pub fn compile_pattern(&self, text: &[u8], extglob: bool) -> Flow<Pattern> {
        let options = Options::bash(self.state.variables.charset());
        Ok(Pattern::new(text, options.extglob(extglob).fold_case(self.is_on(Opt::NoCaseMatch)))?)
    }

    /// Whether `text` matches one of the patterns in a list with colons between them, such as `EXECIGNORE`.
    pub fn matches_list(&self, patterns: &[u8], text: &[u8]) -> Flow<bool> {
        for pattern in patterns.split(|&byte| byte == b':').filter(|pattern| !pattern.is_empty()) {
            if self.compile_pattern(pattern, self.is_on(Opt::ExtGlob))?.matches(text, self.task)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The right side of `=~`, in which backslashes protect what was quoted.
    pub fn expand_regex(&mut self, word: &Word) -> Flow<Vec<u8>> {
        Ok(self.expand_parts(&word.parts, Purpose::Pattern, Quoting::None)?.protected(push_quoted_regex))
    }

    /// The target of a redirection, or `None` if it is not one field: an ambiguous redirect, for the caller to report.
    pub fn expand_target(&mut self, word: &Word) -> Flow<Option<Vec<u8>>> {
        if self.is_on(Opt::Posix) {
            return self.expand_string(word).map(Some);
        }
        let mut fields = self.expand_words(std::slice::from_ref(word))?;
        Ok(fields.pop().filter(|_| fields.is_empty()))
    }

    /// The body of a here-document, or what `parse_template` gives.
    pub fn expand_template(&mut self, parts: &[Part]) -> Flow<Vec<u8>> {
        Ok(self.expand_parts(parts, Purpose::HereDocument, Quoting::Double)?.into_bytes())
    }

    /// What follows a failed expansion or assignment that has been reported.
    pub fn expansion_failure(&self) -> Unwind {
        if self.is_on(Opt::Posix) { Unwind::Fatal } else { Unwind::Abandon }
    }

    /// How to read `text`. All locales agree on ASCII, which saves looking this one up.
    #[inline]
    pub fn charset_for(&self, text: &[u8]) -> Charset {
        if text.is_ascii() { Charset::Bytes } else { self.state.variables.charset() }
    }

    /// Counts the work of going over `text`.
    #[inline]
    fn tick_for(&self, text: &[u8]) -> Flow<()> {
        Ok(self.task.tick_by(text.len() / 256)?)
    }

    fn fields(&self, expected: usize) -> Fields<'t> {
        Fields { list: Vec::with_capacity(expected), held: Held::new(self.task.budget()) }
    }

    fn push_fields(&mut self, word: &Word, fields: &mut Fields<'t>) -> Flow<()> {
        let Some(braces) = word.braces.as_ref().filter(|_| self.is_on(Opt::BraceExpand)) else {
            return self.push_unbraced(&word.parts, fields);
        };
        self.make_room(usize::try_from(braces.count()).unwrap_or(usize::MAX).saturating_mul(FIELD_SIZE))?;
        braces.words().try_for_each(|word| {
            self.task.tick()?;
            self.push_unbraced(&word.parts, fields)
        })
    }

    fn push_unbraced(&mut self, parts: &[Part], fields: &mut Fields<'t>) -> Flow<()> {
        match parts {
            [Part::Literal(text)] if !may_be_glob(text) || **text == *b"]" => Ok(fields.push(text.to_vec())?),
            [Part::Quoted(text)] => Ok(fields.push(text.to_vec())?),
            _ => {
                let buffer = self.expand_parts(parts, Purpose::Fields, Quoting::None)?;
                self.split(buffer, fields)
            }
        }
    }

    fn expand_parts(&mut self, parts: &[Part], purpose: Purpose, quoting: Quoting) -> Flow<Buffer<'t>> {
        let mut buffer = Buffer::new(purpose, self.task.budget());
        self.push_parts(parts, quoting, &mut buffer)?;
        self.tick_for(buffer.as_bytes())?;
        Ok(buffer)
    }

    /// Expansions nest through operands, subscripts, namerefs and prompts, which only memory bounds.
    #[inline]
    fn deeper_expansion<T>(&mut self, level: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.task.budget().deeper(|| level(self))
    }
}

/// Within a bracket expression a backslash would be a member, so nothing is protected there.
fn push_quoted_regex(regex: &mut Vec<u8>, text: &[u8]) {
    let is_in_brackets = ends_in_brackets(regex);
    for &byte in text {
        if !is_in_brackets && b".[\\()*+?{|^$".contains(&byte) {
            regex.push(b'\\');
        }
        regex.push(byte);
    }
}

fn ends_in_brackets(mut regex: &[u8]) -> bool {
    let mut is_inside = false;
    loop {
        (regex, is_inside) = match (regex, is_inside) {
            ([], _) => return is_inside,
            ([b'\\', _, rest @ ..], false) => (rest, false),
            ([b'[', b'^', b']', rest @ ..] | [b'[', b']', rest @ ..] | [b'[', rest @ ..], false) => (rest, true),
            ([b'[', b':' | b'=' | b'.', class @ ..], true) => {
                (class.iter().position(|&byte| byte == b']').map_or(&[][..], |end| &class[end + 1..]), true)
            }
            ([b']', rest @ ..], true) => (rest, false),
            ([_, rest @ ..], _) => (rest, is_inside),
        };
    }
}
