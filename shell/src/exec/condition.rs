//! `[[ ]]`, and the unary tests that `test` shares with it.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::rc::Rc;

use wentle_commands::bytes;
use wentle_commands::common::condition::{FileComparison, test_file};
use wentle_commands::common::pattern;
use wentle_commands::common::regex::{self, Captures, Dialect, Options, Regex};
use wentle_runtime::Stop;

use super::{Flow, Interpreter};
use crate::options::{Family, Opt};
use crate::syntax::ast::{BinaryTest, Condition, Part, Word};
use crate::variables::Text;

/// What `set -x` shows before a test.
type Prefix = &'static str;

/// How many compiled expressions a call keeps.
const MOST_REGEXES: usize = 32;

/// The expressions of `=~` that were compiled last, since a loop meets the same few in every round.
#[derive(Default)]
pub struct Regexes(RefCell<VecDeque<Compiled>>);

struct Compiled {
    source: Vec<u8>,
    options: Options,
    regex: Rc<Regex>,
}

impl Regexes {
    /// `None` if `source` is malformed.
    fn compile(&self, source: &[u8], options: Options) -> Result<Option<Rc<Regex>>, Stop> {
        let mut kept = self.0.borrow_mut();
        if let Some(compiled) = kept.iter().find(|compiled| compiled.source == source && compiled.options == options) {
            return Ok(Some(Rc::clone(&compiled.regex)));
        }
        let regex = match Regex::new(source, options) {
            Ok(regex) => Rc::new(regex),
            Err(regex::Error::Invalid(_)) => return Ok(None),
            Err(regex::Error::Stop(stop)) => return Err(stop),
        };
        kept.truncate(MOST_REGEXES - 1);
        kept.push_front(Compiled { source: source.to_vec(), options, regex: Rc::clone(&regex) });
        Ok(Some(regex))
    }
}

impl Interpreter<'_> {
    pub(super) fn evaluate_condition(&mut self, condition: &Condition) -> Flow {
        self.evaluate_part(condition, false)
    }

    /// The test `-LETTER operand`.
    pub fn test_unary(&mut self, letter: u8, operand: &[u8]) -> Flow<bool> {
        Ok(match letter {
            b'n' => !operand.is_empty(),
            b'z' => operand.is_empty(),
            b'o' => Opt::named(Family::Set, operand).is_some_and(|option| self.is_on(option)),
            b'v' => self.is_set(operand)?,
            b'R' => self.is_nameref(operand),
            b't' => false,
            _ => self.with_fs(|fs| Ok(test_file(fs, letter, operand)?))?,
        })
    }

    fn evaluate_part(&mut self, condition: &Condition, is_negated: bool) -> Flow {
        let prefix = if is_negated { "! " } else { "" };
        let status = match condition {
            Condition::Not(inner) => return self.evaluate_inner(inner, !is_negated),
            Condition::Group(inner) => self.evaluate_inner(inner, false)?,
            Condition::Or(parts) => self.evaluate_until(parts, |status| status == 0)?,
            Condition::And(parts) => self.evaluate_until(parts, |status| status != 0)?,
            Condition::Unary(letter, word) => {
                let is_expanded_again = *letter == b'v' && !self.is_on(Opt::AssocExpandOnce);
                let operand = if is_expanded_again { self.expand_subscripted(word)? } else { self.expand_text(word)? };
                self.trace_test(prefix, &[&[b'-', *letter], &operand])?;
                u8::from(!self.test_unary(*letter, &operand)?)
            }
            Condition::Binary(test, words) => self.evaluate_binary(*test, words, prefix)?,
        };
        Ok(if is_negated { u8::from(status == 0) } else { status })
    }

    fn evaluate_inner(&mut self, condition: &Condition, is_negated: bool) -> Flow {
        self.task.budget().deeper(|| self.evaluate_part(condition, is_negated))
    }

    fn evaluate_until(&mut self, parts: &[Condition], decides: fn(u8) -> bool) -> Flow {
        let mut status = 0;
        for part in parts {
            status = self.evaluate_inner(part, false)?;
            if decides(status) {
                break;
            }
        }
        Ok(status)
    }

    fn evaluate_binary(&mut self, test: BinaryTest, [left, right]: &[Word; 2], prefix: Prefix) -> Flow {
        use BinaryTest::{Eq, Ge, Gt, Le, Lt, Ne};
        let expand =
            if matches!(test, Eq | Ne | Lt | Le | Gt | Ge) { Self::expand_subscripted } else { Self::expand_text };
        let left = expand(self, left)?;
        let right = match test {
            BinaryTest::Matches | BinaryTest::MatchesPosix | BinaryTest::DoesNotMatch => {
                if self.is_on(Opt::XTrace) { self.expand_traced_pattern(right)? } else { self.expand_pattern(right)? }
                    .into()
            }
            BinaryTest::Regex => self.expand_regex(right)?.into(),
            _ => expand(self, right)?,
        };
        self.trace_test(prefix, &[&left, test.text().as_bytes(), &right])?;
        let files = |shell: &Self, test: FileComparison| shell.with_fs(|fs| Ok(test.holds(fs, &left, &right)?));
        let holds = match test {
            BinaryTest::Regex => return self.match_regex(&left, &right),
            BinaryTest::Matches | BinaryTest::MatchesPosix => self.matches_pattern(&left, &right)?,
            BinaryTest::DoesNotMatch => !self.matches_pattern(&left, &right)?,
            BinaryTest::SortsBefore => *left < *right,
            BinaryTest::SortsAfter => *left > *right,
            Eq => self.compare_expressions(&left, &right, Ordering::is_eq)?,
            Ne => self.compare_expressions(&left, &right, Ordering::is_ne)?,
            Lt => self.compare_expressions(&left, &right, Ordering::is_lt)?,
            Le => self.compare_expressions(&left, &right, Ordering::is_le)?,
            Gt => self.compare_expressions(&left, &right, Ordering::is_gt)?,
            Ge => self.compare_expressions(&left, &right, Ordering::is_ge)?,
            BinaryTest::Newer => files(self, FileComparison::Newer)?,
            BinaryTest::Older => files(self, FileComparison::Older)?,
            BinaryTest::SameFile => files(self, FileComparison::Same)?,
        };
        Ok(u8::from(!holds))
    }

    /// An operand whose subscripts will be expanded again, which must not touch a key that is substituted here.
    fn expand_subscripted(&mut self, word: &Word) -> Flow<Text> {
        match word.parts.as_slice() {
            _ if !word.text().contains(&b'[') => self.expand_text(word),
            [Part::DoubleQuoted(parts)] => self.expand_expression(parts),
            parts => self.expand_expression(parts),
        }
    }

    fn matches_pattern(&self, text: &[u8], pattern: &[u8]) -> Flow<bool> {
        if !self.is_on(Opt::NoCaseMatch) && pattern::is_literal(pattern, true) {
            return Ok(if pattern.contains(&b'\\') { pattern::unescape(pattern) == text } else { pattern == text });
        }
        Ok(self.compile_pattern(pattern, true)?.matches(text, self.task)?)
    }

    /// Matches and sets `BASH_REMATCH`. A malformed expression gives status 2, and no message.
    fn match_regex(&mut self, text: &[u8], source: &[u8]) -> Flow {
        let options = Options::new(Dialect::PosixExtended, self.state.variables.charset());
        let Some(regex) = self.call.regexes.compile(source, options.fold_case(self.is_on(Opt::NoCaseMatch)))? else {
            return Ok(2);
        };
        let mut captures = Captures::default();
        let is_match = regex.captures_at(text, 0, &mut captures, self.task)?.is_some();
        let groups = 0..if is_match { regex.groups() + 1 } else { 0 };
        let groups = groups.map(|group| &text[captures.get(group).unwrap_or_default()]);
        self.make_room(groups.clone().map(<[u8]>::len).sum())?;
        self.state.variables.store_array(b"BASH_REMATCH", groups.map(Text::new));
        Ok(u8::from(!is_match))
    }

    /// An expression with an error, which has been reported, makes any comparison false.
    fn compare_expressions(&mut self, left: &[u8], right: &[u8], holds: fn(Ordering) -> bool) -> Flow<bool> {
        let Some(left) = self.evaluate(left, "[[")? else { return Ok(false) };
        Ok(self.evaluate(right, "[[")?.is_some_and(|right| holds(left.cmp(&right))))
    }

    #[inline]
    fn trace_test(&mut self, prefix: Prefix, words: &[&[u8]]) -> Flow<()> {
        if !self.is_on(Opt::XTrace) {
            return Ok(());
        }
        let words = words.iter().map(|&word| if word.is_empty() { b"''" } else { word });
        self.trace(&bytes!["[[ ", prefix, bstr::join(" ", words), " ]]"])
    }
}
