//! Parses basic and extended patterns, with the differences between the dialects.

use regex_syntax::hir::ClassUnicode;
use wentle_runtime::{Stop, grow_stack};

use super::dialect::{Dangling, Spelling};
use super::error::{self, Mistake};
use super::tree::{Look, MAX_DEPTH, Node, Parsed, Repeat};
use super::{Dialect, Error, Options, Warning, bracket, set};
use crate::common::charset::{Char, Class};

/// The largest count in an interval.
const MAX_COUNT: u32 = 32767;

/// Parses one pattern, and adds its groups and warnings to `parsed`.
pub(super) fn parse(pattern: &[u8], options: Options, parsed: &mut Parsed) -> Result<Node, Error> {
    let first_group = parsed.groups;
    let mut parser = Parser {
        rest: pattern,
        options,
        dialect: options.dialect,
        parsed,
        first_group,
        closed_groups: 0,
        depth: 0,
        has_bare_class: false,
        has_word_edge: false,
        repeats_anchor: false,
    };
    let node = parser.alternatives()?;
    // GNU has two matchers, which disagree on a repeated anchor, and it asks both if there is an edge of a word.
    if parser.repeats_anchor && parser.has_word_edge {
        let what = "a repeated anchor beside an edge of a word in `grep -E`";
        return Err(Stop::unsupported(what, "drop or escape the operator after the anchor").into());
    }
    if parser.has_bare_class { Err(Mistake::BareClass.of(options.dialect)) } else { Ok(node) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// One of `( ) | * + ? { }`, however the dialect writes it.
    Operator(u8),
    Bare(Char),
    Escaped(Char),
    TrailingBackslash,
    End,
}

struct Parser<'a> {
    rest: &'a [u8],
    options: Options,
    dialect: Dialect,
    parsed: &'a mut Parsed,
    /// How many groups the patterns before this one have.
    first_group: usize,
    /// One bit for each group that a back-reference may name here.
    closed_groups: u16,
    depth: usize,
    has_bare_class: bool,
    has_word_edge: bool,
    repeats_anchor: bool,
}

/// One alternative, as far as it has been read.
#[derive(Default)]
struct Branch {
    nodes: Vec<Node>,
    /// Whether it has more than anchors.
    has_content: bool,
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, mistake: Mistake) -> Result<T, Error> {
        Err(mistake.of(self.dialect))
    }

    /// The next token, and what follows it.
    fn peek(&self) -> (Token, &'a [u8]) {
        let mut chars = self.options.charset.chars(self.rest);
        let (c, spelling) = match chars.next() {
            None => return (Token::End, self.rest),
            Some(Char::Valid('\\')) => match chars.next() {
                None => return (Token::TrailingBackslash, &[]),
                Some(c) => (c, Spelling::Escaped),
            },
            Some(c) => (c, Spelling::Bare),
        };
        let token = match c {
            Char::Valid('*') if spelling == Spelling::Bare => Token::Operator(b'*'),
            Char::Valid(c @ ('(' | ')' | '|' | '+' | '?' | '{' | '}'))
                if self.dialect.spelling(c as u8) == spelling =>
            {
                Token::Operator(c as u8)
            }
            _ if spelling == Spelling::Bare => Token::Bare(c),
            _ => Token::Escaped(c),
        };
        (token, chars.as_bytes())
    }

    fn next(&mut self) -> Token {
        let token;
        (token, self.rest) = self.peek();
        token
    }

    fn accept(&mut self, token: Token) -> bool {
        self.peek().0 == token && self.next() == token
    }

    fn alternatives(&mut self) -> Result<Node, Error> {
        let closed_before = self.closed_groups;
        let mut branches = vec![self.branch()?];
        while self.accept(Token::Operator(b'|')) {
            // A back-reference cannot name a group of another alternative.
            let closed_elsewhere = std::mem::replace(&mut self.closed_groups, closed_before);
            branches.push(self.branch()?);
            self.closed_groups |= closed_elsewhere;
        }
        Ok(Node::alternate(branches))
    }

    fn branch(&mut self) -> Result<Node, Error> {
        let mut branch = Branch::default();
        let mut follows_dropped = false;
        loop {
            match self.peek().0 {
                Token::End | Token::Operator(b'|') => break,
                Token::Operator(b')') if self.depth > 0 && !follows_dropped => break,
                Token::Operator(operator @ (b'*' | b'+' | b'?' | b'{')) => {
                    self.next();
                    follows_dropped = self.dialect.dangling() == Dangling::Dropped && !branch.can_repeat();
                    if !follows_dropped {
                        self.repetition(operator, &mut branch)?;
                    }
                }
                _ => {
                    follows_dropped = false;
                    let node = self.atom(&branch)?;
                    self.parsed.count(&node)?;
                    branch.push(node);
                }
            }
        }
        Ok(Node::concat(branch.nodes))
    }

    fn repetition(&mut self, operator: u8, branch: &mut Branch) -> Result<(), Error> {
        let dialect = self.dialect;
        let itself = Node::Text(vec![operator]);
        if operator == b'{' && dialect == Dialect::Gawk && !self.rest.first().is_some_and(u8::is_ascii_digit) {
            branch.push(itself);
            return Ok(());
        }
        // POSIX leaves these open, and find's strictest types refuse them.
        let is_doubtful = match branch.nodes.last() {
            Some(Node::Repeat(..)) => matches!(operator, b'*' | b'{'),
            _ => operator == b'{' && !branch.can_repeat(),
        };
        if is_doubtful && dialect == Dialect::PosixBasic {
            return self.fail(Mistake::NothingToRepeat);
        }
        if !branch.can_repeat() {
            match dialect.dangling() {
                Dangling::Invalid if dialect == Dialect::Gawk && !branch.nodes.is_empty() => {}
                Dangling::Invalid => return self.fail(Mistake::NothingToRepeat),
                Dangling::Literal => {
                    if dialect.is_grep() && operator != b'*' && !branch.has_content {
                        self.parsed.warnings.push(Warning::StrayBackslash(Char::Valid(char::from(operator))));
                    }
                    branch.push(itself);
                    return Ok(());
                }
                Dangling::Repeats => self.repeats_anchor |= operator != b'+' && !branch.nodes.is_empty(),
                Dangling::Dropped => {}
            }
        }
        let is_lenient = dialect.is_grep() && !(branch.can_repeat() && branch.has_content);
        let repeat = if operator == b'{' { self.interval(is_lenient)? } else { Some(Repeat::of_operator(operator)) };
        let Some(mut repeat) = repeat else {
            branch.push(itself);
            return Ok(());
        };
        if dialect.is_grep() && !branch.has_content {
            self.parsed.warnings.push(Warning::NothingToRepeat(match operator {
                b'*' => "*",
                b'+' => "+",
                b'?' => "?",
                _ => "{...}",
            }));
            branch.has_content = operator == b'{';
        }
        repeat.is_greedy = !(dialect == Dialect::Gawk && self.accept(Token::Operator(b'?')));
        let node = branch.nodes.pop().unwrap_or_default().repeated(repeat)?;
        branch.nodes.push(node);
        Ok(())
    }

    /// Reads what follows a `{`. It gives `None`, and reads nothing, if the brace stands for itself, as it does
    /// with any invalid counts if `is_lenient`.
    fn interval(&mut self, is_lenient: bool) -> Result<Option<Repeat>, Error> {
        let start = self.rest;
        let repeat = match self.counts() {
            Err(Mistake::Interval) if is_lenient => None,
            repeat => repeat.map_err(|mistake| mistake.of(self.dialect))?,
        };
        if repeat.is_none() {
            self.rest = start;
        }
        Ok(repeat)
    }

    fn counts(&mut self) -> Result<Option<Repeat>, Mistake> {
        let (min, mut end) = self.count();
        let mut max = min;
        if end == Token::Bare(Char::Valid(',')) && min != Count::Malformed {
            (max, end) = self.count();
        } else if min == Count::Missing && end == Token::Operator(b'}') {
            return Err(Mistake::Interval);
        }
        let bound = |count| if let Count::Number(number) = count { Some(number) } else { None };
        if min == Count::Malformed || max == Count::Malformed || end == Token::End {
            if self.dialect.forgives_braces() {
                return Ok(None);
            }
            let is_unclosed = end == Token::End && (self.dialect != Dialect::Gawk || bound(max).is_some());
            return Err(if is_unclosed { Mistake::UnclosedBrace } else { Mistake::Interval });
        }
        let repeat = Repeat::new(bound(min).unwrap_or(0), bound(max));
        if end != Token::Operator(b'}') || repeat.max.is_some_and(|max| max < repeat.min) {
            return Err(Mistake::Interval);
        }
        if repeat.max.unwrap_or(repeat.min) > MAX_COUNT {
            return Err(Mistake::HugeInterval);
        }
        Ok(Some(repeat))
    }

    /// Reads one side of an interval, and the token that ends it.
    fn count(&mut self) -> (Count, Token) {
        let mut count = Count::Missing;
        loop {
            count = match (self.next(), count) {
                (end @ (Token::End | Token::Operator(b'}') | Token::Bare(Char::Valid(','))), _) => return (count, end),
                (Token::Bare(Char::Valid(c @ '0'..='9')), Count::Missing) => Count::Number(c as u32 - '0' as u32),
                (Token::Bare(Char::Valid(c @ '0'..='9')), Count::Number(number)) => {
                    Count::Number((number * 10 + (c as u32 - '0' as u32)).min(MAX_COUNT + 1))
                }
                _ => Count::Malformed,
            };
        }
    }

    fn atom(&mut self, branch: &Branch) -> Result<Node, Error> {
        let (options, dialect) = (self.options, self.dialect);
        let has_lines = options.line_anchors.is_some();
        Ok(match self.next() {
            Token::Operator(b'(') => self.group()?,
            Token::Operator(b')') if !dialect.forgives_parenthesis() => return self.fail(Mistake::UnopenedGroup),
            Token::Operator(operator) => Node::Text(vec![operator]),
            Token::Bare(Char::Valid('.')) => {
                let skips_newline = options.wildcards_skip_newline || dialect == Dialect::Emacs;
                Node::Set(set::complement(&set::of_chars(skips_newline.then_some('\n')), options.charset))
            }
            Token::Bare(Char::Valid('[')) => self.bracket()?,
            Token::Bare(Char::Valid('^')) if dialect.is_extended() || branch.nodes.is_empty() => {
                Node::Look(if has_lines { Look::LineStart } else { Look::Start })
            }
            Token::Bare(Char::Valid('$'))
                if dialect.is_extended() || matches!(self.peek().0, Token::End | Token::Operator(b')' | b'|')) =>
            {
                Node::Look(if has_lines { Look::LineEnd } else { Look::End })
            }
            Token::Bare(c) => set::literal(c, options),
            Token::Escaped(c) => self.escape(c)?,
            Token::TrailingBackslash | Token::End => return self.fail(Mistake::TrailingBackslash),
        })
    }

    fn group(&mut self) -> Result<Node, Error> {
        if self.depth == MAX_DEPTH {
            return Err(error::too_deep().into());
        }
        self.parsed.groups += 1;
        let number = self.parsed.groups;
        self.depth += 1;
        let node = grow_stack(|| self.alternatives())?;
        self.depth -= 1;
        if !self.accept(Token::Operator(b')')) {
            return self.fail(Mistake::UnclosedGroup);
        }
        if let own @ ..10 = number - self.first_group {
            self.closed_groups |= 1 << own;
        }
        Ok(Node::Group(number, Box::new(node)))
    }

    fn bracket(&mut self) -> Result<Node, Error> {
        let start = self.rest;
        let set = bracket::parse(&mut self.rest, self.options).map_err(|mistake| mistake.of(self.dialect))?;
        let inside = &start[..start.len() - self.rest.len() - 1];
        self.parsed.needs_characters |= !bracket::is_ascii_list(inside);
        if self.dialect.is_grep() || self.dialect.is_sed() {
            self.has_bare_class |= bracket::looks_like_class(inside);
        }
        Ok(Node::Set(set))
    }

    fn escape(&mut self, c: Char) -> Result<Node, Error> {
        let Options { dialect, charset, fold_case, .. } = self.options;
        let letter = set::member(c);
        if let Some(number @ 1..) = letter.to_digit(10).filter(|_| dialect.has_back_references()) {
            if self.closed_groups & (1 << number) == 0 {
                return self.fail(Mistake::BackReference);
            }
            return Ok(Node::BackReference { group: self.first_group + number as usize, fold_case });
        }
        self.parsed.needs_characters |= "wWsSbB<>".contains(letter);
        self.has_word_edge |= "bB<>".contains(letter);
        let class =
            |set: ClassUnicode| Node::Set(if letter.is_lowercase() { set } else { set::complement(&set, charset) });
        Ok(match letter {
            _ if !dialect.has_gnu_operators() => set::literal(c, self.options),
            'w' | 'W' => class(set::word(dialect, charset)),
            's' | 'S' => class(set::of_class(Class::Space, charset)),
            'b' => Node::Look(Look::WordEdge),
            'B' => Node::Look(Look::NotWordEdge),
            '<' => Node::Look(Look::WordStart),
            '>' => Node::Look(Look::WordEnd),
            '`' => Node::Look(Look::Start),
            '\'' => Node::Look(Look::End),
            _ => {
                if dialect.is_grep() && !r"^$.*[]\(){}|+?".contains(letter) {
                    self.parsed.warnings.push(Warning::StrayBackslash(c));
                }
                set::literal(c, self.options)
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Missing,
    Number(u32),
    Malformed,
}

impl Branch {
    fn push(&mut self, node: Node) {
        self.has_content |= !matches!(node, Node::Look(_));
        self.nodes.push(node);
    }

    fn can_repeat(&self) -> bool {
        !matches!(self.nodes.last(), None | Some(Node::Look(_)))
    }
}
