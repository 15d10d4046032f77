//! The builtins that match regular expressions.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{CompileError, Regex, RegexBuilder};
use foldhash::HashMap;
use wentle_runtime::Stop;

use super::Native::{Function, Generator};
use super::Table;
use super::collections::Sum;
use super::oniguruma::{self, Dollar, Problem};
use crate::programs::jq::escape::{Escape, Eval, allot, error, unfit};
use crate::programs::jq::eval::{Env, Item, Machine, Out};
use crate::programs::jq::syntax::ast::{Expr, Outputs};
use crate::programs::jq::value::{Text, Value};

const MOST_CACHED: usize = 16;
/// The library needs hundreds of bytes for each one of a pattern, before it can say that the pattern is too large.
const LONGEST_PATTERN: usize = 64 << 10;

pub const TABLE: Table = &[
    ("test", 2, Function(|m, input, args| Ok(Search::new(m, &input, &args[0], &args[1])?.has_match()?.into()))),
    ("_matches", 2, Function(matches)),
    ("_between", 2, Function(between)),
    ("_substitute", 3, Generator(substitute, Outputs::Any)),
];

/// A pattern, its flags and the meaning of its `$`.
type Key = (Text, Option<Text>, Dollar);

/// The patterns compiled lately.
#[derive(Default)]
pub struct Regexes(RefCell<HashMap<Key, Rc<Regex>>>);

impl Regexes {
    fn get(&self, pattern: &Text, flags: Option<&Text>, dollar: Dollar) -> Eval<Rc<Regex>> {
        let (mut cache, key) = (self.0.borrow_mut(), (pattern.clone(), flags.cloned(), dollar));
        if let Some(regex) = cache.get(&key) {
            return Ok(Rc::clone(regex));
        }
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        let regex = compile(pattern, flags.map_or("", |flags| flags), dollar)?;
        Ok(Rc::clone(cache.entry(key).or_insert(Rc::new(regex))))
    }
}

fn compile(pattern: &str, flags: &str, dollar: Dollar) -> Eval<Regex> {
    if flags.contains(|flag| !"gixnspml".contains(flag)) {
        return Err(error(format!("{flags} is not a valid modifier string")));
    }
    if pattern.len() > LONGEST_PATTERN {
        return Err(Stop::limit("a regex in jq is limited to 64 KiB; use `index` or `IN` for long texts").into());
    }
    let built = oniguruma::translate(pattern, dollar).and_then(|translated| {
        let mut builder = RegexBuilder::new(&translated);
        builder.case_insensitive(flags.contains('i')).ignore_whitespace(flags.contains('x'));
        builder.dot_matches_new_line(flags.contains(['p', 'm'])).find_not_empty(flags.contains('n'));
        builder.build().map_err(|failure| match failure {
            fancy_regex::Error::CompileError(failure) if matches!(*failure, CompileError::InvalidBackref(_)) => {
                Problem::Invalid("invalid backref number/name")
            }
            _ => Problem::Unsupported,
        })
    });
    match built {
        _ if flags.contains('l') => Err(Stop::unsupported("jq's regex flag `l`", "put the longer choice first").into()),
        Ok(regex) => Ok(regex),
        Err(Problem::Invalid(message)) => Err(error(format!("Regex failure: {message}"))),
        Err(Problem::Unsupported) => {
            Err(Stop::unsupported(format_args!("the regex `{pattern}` in jq"), "check it, or write it more plainly")
                .into())
        }
    }
}

struct Search<'a> {
    machine: &'a Machine<'a>,
    text: &'a str,
    regex: Rc<Regex>,
    is_global: bool,
}

/// The assertions whose outcome inside a character, where jq goes on to search, is Oniguruma's accident.
const LOOKS: [&str; 6] = [r"\b", r"\B", "(?=", "(?!", "(?<=", "(?<!"];

/// The bytes of a match and of each of its groups.
type Groups = Vec<Option<Range<usize>>>;

impl<'a> Search<'a> {
    fn new(machine: &'a Machine<'a>, input: &'a Value, pattern: &Value, flags: &Value) -> Eval<Self> {
        let text = input.as_str().ok_or_else(|| unfit(input, "cannot be matched, as it is not a string"))?;
        let Value::String(pattern) = pattern else { return Err(unfit(pattern, "is not a string")) };
        let flags = match flags {
            Value::Null => None,
            Value::String(flags) => Some(flags),
            _ => return Err(unfit(flags, "is not a string")),
        };
        let dollar = if text.ends_with('\n') { Dollar::BeforeFinalNewline } else { Dollar::End };
        let regex = machine.regexes.get(pattern, flags, dollar)?;
        machine.task.tick_by(16 + text.len() / 64)?;
        Ok(Self { machine, text, regex, is_global: flags.is_some_and(|flags| flags.contains('g')) })
    }

    fn has_match(&self) -> Eval<bool> {
        self.regex.is_match(self.text).map_err(gave_up)
    }

    fn each(&self, mut found: impl FnMut(Range<usize>, &Groups) -> Eval) -> Eval {
        let mut from = 0;
        while from <= self.text.len() {
            allot(self.machine.task, 1024)?;
            let start = self.text.ceil_char_boundary(from);
            if start > from && LOOKS.iter().any(|look| self.regex.as_str().contains(look)) {
                let what = "a regex in jq that looks around after an empty match before a non-ASCII character";
                return Err(Stop::unsupported(what, "make the regex take a character").into());
            }
            let Some(captures) = self.regex.captures_from_pos(self.text, start).map_err(gave_up)? else { break };
            let whole = captures.get(0).map(|whole| whole.range()).unwrap_or_default();
            // In an empty match jq reports every group as empty, also one inside a look-around.
            let bytes = |group: fancy_regex::Match<'_>| if whole.is_empty() { whole.clone() } else { group.range() };
            let groups: Groups = captures.iter().map(|group| group.map(bytes)).collect();
            // After an empty match jq moves on by one byte, so it finds one at each further byte of a character too.
            from = if whole.is_empty() && whole.start == start {
                from + 1
            } else {
                whole.end + usize::from(whole.is_empty())
            };
            found(whole, &groups)?;
            if !self.is_global {
                break;
            }
        }
        Ok(())
    }
}

fn gave_up(_: fancy_regex::Error) -> Escape {
    Stop::limit("a regex in jq reached the limit on backtracking; avoid nested repeats with look-around").into()
}

fn matches(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let search = Search::new(machine, &input, &args[0], &args[1])?;
    let (text, mut all) = (search.text, Vec::new());
    // A byte offset and the characters before it, so that no text is counted twice.
    let mut known = (0, 0);
    let mut place = |bytes: &Range<usize>| {
        let (at, before) = if bytes.start >= known.0 { known } else { (0, 0) };
        known = (bytes.start, before + text[at..bytes.start].chars().count());
        let string = &text[bytes.clone()];
        [("offset", known.1.into()), ("length", string.chars().count().into()), ("string", Value::from(string))]
    };
    search.each(|whole, groups| {
        let head = place(&whole);
        let captures = groups.iter().zip(search.regex.capture_names()).skip(1).map(|(group, name)| {
            let unmatched = [("offset", (-1.0).into()), ("length", 0usize.into()), ("string", Value::Null)];
            let mut fields = group.as_ref().map_or(unmatched, &mut place);
            if group.as_ref().is_none_or(Range::is_empty) {
                fields.swap(1, 2);
            }
            Value::object(fields.into_iter().chain([("name", name.into())]))
        });
        all.push(Value::object(head.into_iter().chain([("captures", captures.collect())])));
        Ok(())
    })?;
    Ok(all.into())
}

fn between(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let search = Search::new(machine, &input, &args[0], &args[1])?;
    let (mut pieces, mut end) = (Vec::new(), 0);
    search.each(|whole, _| {
        pieces.push(Value::from(search.text.get(end..whole.start).unwrap_or_default()));
        end = whole.end;
        Ok(())
    })?;
    pieces.push(search.text[end..].into());
    Ok(pieces.into())
}

/// The replacement is a filter of the named groups. Its nth outputs at every match make the nth result.
fn substitute<'p>(machine: &Machine<'p>, args: &'p [Expr], env: &Env<'p>, input: Item, out: Out<'_>) -> Eval {
    let operand = |filter| Ok::<_, Escape>(machine.last(filter, env, Item::default())?.unwrap_or_default().value);
    let search = Search::new(machine, &input.value, &operand(&args[0])?, &operand(&args[2])?)?;
    let (text, mut results, mut end) = (search.text, Vec::<Sum>::new(), 0);
    search.each(|whole, groups| {
        let named = groups.iter().zip(search.regex.capture_names());
        let named = named.filter_map(|(group, name)| Some((name?, group.clone().map(|group| &text[group]).into())));
        let (gap, mut index) = (Value::from(text.get(end..whole.start).unwrap_or_default()), 0);
        end = whole.end;
        machine.eval(&args[1], env, Value::object(named).into(), &mut |replacement| {
            results.resize_with(results.len().max(index + 1), Sum::default);
            index += 1;
            [&gap, &replacement.value].into_iter().try_for_each(|piece| results[index - 1].add(piece, machine.task))
        })
    })?;
    if results.is_empty() {
        return out(input.clone());
    }
    results.into_iter().try_for_each(|mut result| {
        result.add(&text[end..].into(), machine.task)?;
        out(Item { value: result.finish(), trail: input.trail.clone() })
    })
}
