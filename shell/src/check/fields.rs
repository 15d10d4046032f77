//! Splits and globs an expanded word, as far as its pieces are known.

use bstr::ByteSlice;
use wentle_commands::common::pattern::{is_literal, push_quoted};
use wentle_commands::{Effect, Reach};
use wentle_vfs::{Access, path};

use super::checker::Checker;
use super::memory::{Setting, Traits};
use super::text::{Choices, MOST_CHOICES, Text};
use super::words::{Mode, Piece};
use crate::syntax::ast::{Operator, ParameterName, Part, Span, Spread, Subscript, Word};

const BLANKS: &[u8] = b" \t\n";
/// A word with more brace expansions than this is known only by its kind.
const MOST_BRACES: u64 = 1000;
/// What `<(…)` gives, but for its number.
pub const PIPE: &[u8] = b"/dev/fd/63";

/// An argument, or a run of them that are alike.
#[derive(Clone, Debug)]
pub struct Field {
    pub text: Text,
    pub count: Count,
    /// The word of the call that it comes from.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    AtLeastOne,
    Any,
}

/// One way in which words may turn out.
pub type Fields = Vec<Field>;

impl Field {
    pub fn one(text: Text, span: Span) -> Self {
        Self { text, count: Count::One, span }
    }

    /// Any number of any arguments.
    pub fn any_number() -> Self {
        Self { text: Text::ANY, count: Count::Any, span: Span::default() }
    }

    pub fn known(&self) -> Option<&[u8]> {
        self.text.known().filter(|_| self.count == Count::One)
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.count == other.count
    }
}

/// The ways in which a row of words may turn out.
pub struct Rows(pub Vec<Fields>);

impl Rows {
    pub fn new() -> Self {
        Self(vec![Vec::new()])
    }

    /// Adds a word that turns out in one of `ways`.
    pub fn push(&mut self, mut ways: Vec<Fields>) {
        if ways.len() > 1 && ways.len() * self.0.len() > MOST_CHOICES {
            ways = vec![blend(&ways).into_iter().collect()];
        }
        match &ways[..] {
            [only] => self.0.iter_mut().for_each(|row| row.extend_from_slice(only)),
            _ => self.0 = self.0.iter().flat_map(|row| ways.iter().map(move |way| [&row[..], way].concat())).collect(),
        }
    }
}

/// One field that stands for all of `ways`, unless they are all empty.
fn blend(ways: &[Fields]) -> Option<Field> {
    let text = ways.iter().flatten().map(|field| field.text.clone()).collect::<Choices>().blended();
    let is_single = ways.iter().all(|way| matches!(&way[..], [field] if field.count == Count::One));
    let span = ways.iter().flatten().next()?.span;
    Some(Field { text, count: if is_single { Count::One } else { Count::Any }, span })
}

/// A field that is being put together from known pieces.
#[derive(Default)]
struct Draft {
    text: Vec<u8>,
    pattern: Vec<u8>,
    is_started: bool,
}

impl Draft {
    fn push(&mut self, bytes: &[u8], mode: Mode) {
        self.text.extend(bytes);
        self.is_started |= mode == Mode::Quoted || !bytes.is_empty();
        if mode == Mode::Quoted { push_quoted(&mut self.pattern, bytes) } else { self.pattern.extend(bytes) }
    }
}

impl Checker<'_> {
    /// The ways in which a word that is split and globbed may turn out. There is at least one.
    pub fn fields(&mut self, word: &Word) -> Vec<Fields> {
        self.at_word(word, |checker| match &word.braces {
            None => checker.plain_fields(word),
            Some(braces) if braces.count() <= MOST_BRACES => {
                let mut rows = Rows::new();
                for word in braces.words() {
                    let source = checker.elsewhere(&word.source.source);
                    if checker.spend(word.text().len()) {
                        rows.push(checker.reading(source, |checker| checker.plain_fields(&word)));
                    }
                }
                rows.0
            }
            Some(_) => vec![vec![checker.countless(word.text())]],
        })
    }

    /// What stands for a brace expansion that is too long to write out.
    fn countless(&mut self, written: &[u8]) -> Field {
        if written.find_byteset(b"$`<>").is_some() {
            self.lose(self.here, "this has more expansions than the check follows");
        }
        if written.find_byteset(b"*?[(").is_some() {
            self.unknown_listing();
        }
        let bounds = written.strip_prefix(b"{").and_then(|rest| rest.strip_suffix(b"}"));
        let is_count = bounds.is_some_and(|bounds| bounds.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'));
        Field { text: if is_count { Text::Number } else { Text::ANY }, count: Count::Any, span: self.here }
    }

    fn plain_fields(&mut self, word: &Word) -> Vec<Fields> {
        if let Some(fields) = self.whole_list(word) {
            return vec![fields];
        }
        let mut pieces = self.pieces(&word.parts);
        if let [Part::Process(..)] = &word.parts[..] {
            return vec![vec![Field::one(Text::of(PIPE), self.here)]];
        }
        let ways = pieces.iter().try_fold(1usize, |ways, piece| ways.checked_mul(piece.choices.texts().len()));
        let ways = ways.filter(|&ways| ways <= MOST_CHOICES).unwrap_or_else(|| {
            pieces.iter_mut().for_each(|piece| piece.choices = piece.choices.blended().into());
            1
        });
        let mut all = Vec::new();
        for way in 0..ways {
            let fields = self.split(&choose(&pieces, way));
            if !all.contains(&fields) {
                all.push(fields);
            }
        }
        all
    }

    /// The fields of a word that is `"$@"`, `"${name[@]}"` or `"${!name[@]}"`.
    fn whole_list(&mut self, word: &Word) -> Option<Fields> {
        let [Part::DoubleQuoted(parts)] = &word.parts[..] else { return None };
        let [Part::Parameter(parameter)] = &parts[..] else { return None };
        match (&parameter.name, &parameter.subscript, &parameter.operator) {
            _ if parameter.indirect => None,
            (ParameterName::All(Spread::Separate), _, None) => Some(self.arguments()),
            (ParameterName::Variable(name), Some(Subscript::All(Spread::Separate)), None | Some(Operator::Keys)) => {
                let array = self.variable(name);
                let text = match parameter.operator {
                    None => array.values.blended(),
                    Some(_) if array.may.any(Traits::ASSOCIATIVE) => Text::ANY,
                    Some(_) => Text::Number,
                };
                Some(vec![Field { text, count: Count::Any, span: self.here }])
            }
            _ => None,
        }
    }

    /// `"$@"`.
    pub fn arguments(&mut self) -> Fields {
        let arguments = if self.is_lost() { vec![Field::any_number()] } else { self.memory.arguments().to_vec() };
        self.spend(arguments.iter().map(|field| field.text.start().len() + size_of::<Field>()).sum());
        arguments.into_iter().map(|field| Field { span: self.here, ..field }).collect()
    }

    fn split(&mut self, pieces: &[(&Text, Mode)]) -> Fields {
        self.spend(pieces.iter().map(|(text, _)| text.start().len() + 1).sum());
        let is_split = pieces.iter().any(|(text, mode)| *mode == Mode::Split && self.may_split(text));
        let is_known = pieces.iter().all(|(text, _)| text.known().is_some());
        if is_split && !(is_known && self.splits_at_blanks()) || pieces.iter().any(|(_, mode)| *mode == Mode::List) {
            if is_split || may_glob(pieces) {
                self.unknown_listing();
            }
            return vec![Field { span: self.here, ..Field::any_number() }];
        }
        if !is_known {
            return vec![self.partly_known(pieces)];
        }
        let (mut fields, mut draft) = (Vec::new(), Draft::default());
        for &(text, mode) in pieces {
            let stretches = text.start().split(|byte| is_split && mode == Mode::Split && BLANKS.contains(byte));
            for (index, stretch) in stretches.enumerate() {
                if index > 0 {
                    fields.extend(self.finish(std::mem::take(&mut draft)));
                }
                draft.push(stretch, mode);
            }
        }
        fields.extend(self.finish(draft));
        fields
    }

    fn splits_at_blanks(&self) -> bool {
        self.memory.variables.get(b"IFS").values.texts().iter().all(|ifs| ifs.known() == Some(BLANKS))
    }

    fn may_split(&self, text: &Text) -> bool {
        let bytes = match text {
            Text::Known(bytes) => &bytes[..],
            Text::Number => b"-0123456789",
            Text::Starts(_) => return true,
        };
        let ifs = self.memory.variables.get(b"IFS");
        let default = ifs.may.any(Traits::UNSET | Traits::ARRAY).then_some(Some(BLANKS));
        let mut separators = ifs.values.texts().iter().map(Text::known).chain(default);
        !bytes.is_empty() && separators.any(|known| known.is_none_or(|known| bytes.find_byteset(known).is_some()))
    }

    fn partly_known(&mut self, pieces: &[(&Text, Mode)]) -> Field {
        let mut text = Text::EMPTY;
        pieces.iter().for_each(|(piece, _)| text.push(piece));
        if !may_glob(pieces) {
            return Field::one(text, self.here);
        }
        self.unknown_listing();
        self.matches(text.start())
    }

    fn finish(&mut self, draft: Draft) -> Option<Field> {
        if is_literal(&draft.pattern, true) {
            return draft.is_started.then(|| Field::one(Text::Known(draft.text), self.here));
        }
        let matches = self.matches(&draft.text);
        let fixed = matches.text.start().rfind_byte(b'/').map_or(0, |slash| slash + 1);
        let (directory, rest) = draft.text.split_at(fixed);
        // `.*` can match `..`.
        if path::components(rest).any(|name| name.starts_with(b".") || name.contains(&b'(')) && rest.contains(&b'/') {
            self.unknown_listing();
        } else {
            let reach = if rest.contains(&b'/') || rest.contains_str("**") { Reach::Subtree } else { Reach::Path };
            let directory = if directory.is_empty() { b"." } else { directory };
            self.touch(self.here, &Effect::new(Access::List, reach, directory));
        }
        Some(matches)
    }

    /// The names that a glob gives.
    fn matches(&mut self, glob: &[u8]) -> Field {
        // `failglob`.
        self.risk();
        let fixed = &glob[..glob.find_byteset(b"*?[\\+@!(").unwrap_or(glob.len())];
        let count = if self.memory.may_be_on(Setting::NullGlob) { Count::Any } else { Count::AtLeastOne };
        Field { text: Text::Starts(fixed.to_vec()), count, span: self.here }
    }

    fn unknown_listing(&mut self) {
        self.risk();
        self.unknown_path(self.here, Access::List, "the directories of a glob that is known only at run time");
    }
}

fn may_glob(pieces: &[(&Text, Mode)]) -> bool {
    pieces.iter().any(|(text, mode)| *mode != Mode::Quoted && text.start().find_byteset(b"*?[(").is_some())
}

/// The combination of the pieces' choices that has the number `way`.
fn choose(pieces: &[Piece], mut way: usize) -> Vec<(&Text, Mode)> {
    let mut chosen = Vec::with_capacity(pieces.len());
    for piece in pieces {
        let texts = piece.choices.texts();
        chosen.push((&texts[way % texts.len()], piece.mode));
        way /= texts.len();
    }
    chosen
}
