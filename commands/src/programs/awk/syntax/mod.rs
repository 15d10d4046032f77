//! Reads a program: its rules and functions here, and its statements and expressions in modules of their own.

mod expression;
mod lexer;
mod statement;
pub mod tree;

use foldhash::{HashMap, HashSet};
use wentle_runtime::{Stop, grow_stack};

use self::lexer::{Lexer, Token};
pub use self::lexer::{is_reserved, name_length, unescape};
use self::tree::{Action, Channel, Expr, Function, Place, Position, Program, Rule, Selector, Special, Statement};
use super::value::Value;
use crate::bytes;
use crate::common::charset::Charset;

/// How deep a program's tree may be. Dropping it recurses.
const MOST_DEPTH: usize = 600;
/// How long a program may be. Its tree is many times larger.
const MOST_LENGTH: usize = 2 << 20;

/// A part of a program.
pub(super) struct Source {
    /// The file that it was read from, if it was not an argument.
    pub file: Option<Vec<u8>>,
    pub text: Vec<u8>,
}

/// The outcome of parsing.
pub(super) struct Parsed {
    /// `None` if the program has a mistake.
    pub program: Option<Program>,
    pub messages: Messages,
}

/// What gawk says about a program.
#[derive(Default)]
pub(super) struct Messages {
    /// Whole lines.
    pub text: Vec<u8>,
    /// The warnings that are given only once.
    pub warned: HashSet<Vec<u8>>,
}

/// Why parsing ends early.
enum Abort {
    /// The message has been added.
    Mistake,
    Stop(Stop),
}

type Parse<T> = Result<T, Abort>;

/// What the statements that are being read belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Rule,
    Function,
    /// `BEGIN`, `END`, `BEGINFILE` or `ENDFILE`.
    Special(&'static str),
}

struct Parser<'s> {
    command: &'s str,
    charset: Charset,
    lexer: Lexer<'s>,
    token: Token<'s>,
    is_file: bool,
    program: Program,
    messages: Messages,
    has_errors: bool,
    globals: HashMap<&'s [u8], usize>,
    functions: HashMap<&'s [u8], usize>,
    parameters: HashMap<&'s [u8], usize>,
    owner: Owner,
    loops: usize,
    switches: usize,
    depth: usize,
    /// The line that a message would name while the part that is being read runs, or 0 if that varies.
    running_line: u32,
    /// Where the arguments of `print` start, while a `>` or a `|` would redirect it.
    print_start: Option<usize>,
}

/// The most memory that these parts take once they are parsed. Longer ones than it counts are refused.
pub(super) fn tree_size(sources: &[Source]) -> usize {
    sources.iter().map(|source| source.text.len()).sum::<usize>().min(MOST_LENGTH) * 120
}

/// Parses the parts of a program for the command called `command`.
pub(super) fn parse(command: &str, sources: &mut [Source], charset: Charset) -> Result<Parsed, Stop> {
    if sources.iter().map(|source| source.text.len()).sum::<usize>() > MOST_LENGTH {
        return Err(Stop::limit("the awk program is over 2 MiB; keep its data in a file that it reads"));
    }
    sources.iter_mut().filter(|source| !source.text.ends_with(b"\n")).for_each(|source| source.text.push(b'\n'));
    let mut parser = Parser {
        command,
        charset,
        lexer: Lexer::default(),
        token: Token::End,
        is_file: false,
        program: Program::default(),
        messages: Messages::default(),
        has_errors: false,
        globals: HashMap::default(),
        functions: HashMap::default(),
        parameters: HashMap::default(),
        owner: Owner::Rule,
        loops: 0,
        switches: 0,
        depth: 0,
        running_line: 0,
        print_start: None,
    };
    for (_, name) in Special::ALL {
        parser.global(name.as_bytes());
    }
    match sources.iter().try_for_each(|source| parser.source(source)) {
        Ok(()) => {}
        Err(Abort::Mistake) => parser.has_errors = true,
        Err(Abort::Stop(stop)) => return Err(stop),
    }
    Ok(Parsed { program: (!parser.has_errors).then_some(parser.program), messages: parser.messages })
}

fn unsupported(what: impl std::fmt::Display, instead: &str) -> Abort {
    Abort::Stop(Stop::unsupported(format_args!("awk's {what}"), instead))
}

impl<'s> Parser<'s> {
    fn source(&mut self, source: &'s Source) -> Parse<()> {
        self.program.sources.push(source.file.clone().unwrap_or_else(|| "cmd. line".into()));
        self.is_file = source.file.is_some();
        self.lexer = Lexer::new(&source.text);
        self.advance()?;
        loop {
            self.skip_newlines()?;
            match self.token {
                Token::End => return Ok(()),
                Token::Symbol(";") => self.complain(self.position(), "each rule must have a pattern or an action part"),
                Token::Keyword("function" | "func") => self.function()?,
                Token::Keyword(name @ ("BEGIN" | "END" | "BEGINFILE" | "ENDFILE")) => self.special_rule(name)?,
                Token::Symbol("@") if self.is_at_directive() => self.directive()?,
                _ => self.rule()?,
            }
            self.accept(";")?;
        }
    }

    fn is_at_directive(&self) -> bool {
        let rest = &self.lexer.text[self.lexer.start + 1..];
        matches!(&rest[..name_length(rest)], b"include" | b"nsinclude" | b"load" | b"namespace")
    }

    fn directive(&mut self) -> Parse<()> {
        self.advance()?;
        match (self.advance()?, self.advance()?) {
            (Token::Name(b"include"), Token::String(b"inplace" | b"inplace.awk")) => self.program.edits_in_place = true,
            _ => return Err(unsupported("@include, @load or @namespace", "name each source file with -f")),
        }
        Ok(())
    }

    fn special_rule(&mut self, name: &'static str) -> Parse<()> {
        self.advance()?;
        if matches!(self.token, Token::Newline | Token::Symbol(";")) {
            self.skip_newlines()?;
            self.complain(self.position(), bytes![name, " blocks must have an action part"]);
            return Ok(());
        }
        self.owner = Owner::Special(name);
        let action = self.block()?;
        self.program.reads_input |= name != "BEGIN";
        match name {
            "BEGIN" => &mut self.program.begin,
            "END" => &mut self.program.end,
            "BEGINFILE" => &mut self.program.begin_file,
            _ => &mut self.program.end_file,
        }
        .extend(action);
        Ok(())
    }

    fn rule(&mut self) -> Parse<()> {
        let position = self.start_of_step();
        self.owner = Owner::Rule;
        let selector = if self.token == Token::Symbol("{") {
            Selector::Always
        } else {
            let first = self.expression()?;
            if self.accept(",")? { Selector::Range(first, self.expression()?) } else { Selector::When(first) }
        };
        let action = match self.token {
            Token::Newline | Token::Symbol(";") | Token::End => {
                vec![Statement { position, action: Action::Print(Vec::new(), None) }]
            }
            _ => self.block()?,
        };
        self.program.reads_input = true;
        self.program.rules.push(Rule { position, selector, action });
        Ok(())
    }

    fn function(&mut self) -> Parse<()> {
        self.advance()?;
        let position = self.position();
        let name = match self.token {
            Token::Name(name) | Token::Callee(name) => name,
            Token::Builtin(builtin) => {
                return Err(self.mistake(bytes![
                    "`",
                    builtin.name(),
                    "' is a built-in function, it cannot be redefined"
                ]));
            }
            _ => return Err(self.unexpected()),
        };
        self.advance()?;
        let index = self.callee(name);
        if self.program.functions[index].body.is_some() || self.globals.contains_key(name) {
            self.error(position, bytes!["function name `", name, "' previously defined"]);
        }
        self.program.functions[index].body = Some(Vec::new());
        self.program.functions[index].parameters = self.parameter_list(name)?;
        self.skip_newlines()?;
        self.owner = Owner::Function;
        self.program.functions[index].body = Some(self.block()?);
        self.parameters.clear();
        Ok(())
    }

    fn parameter_list(&mut self, function: &[u8]) -> Parse<Vec<Vec<u8>>> {
        let mut names = Vec::new();
        self.expect("(")?;
        while self.token != Token::Symbol(")") {
            if !names.is_empty() {
                self.expect(",")?;
            }
            let name = match self.token {
                Token::Name(name) => name,
                Token::Builtin(builtin) if builtin.is_extension() => builtin.name().as_bytes(),
                _ => return Err(self.unexpected()),
            };
            let problem = match self.parameters.insert(name, names.len()) {
                Some(first) => {
                    bytes!["parameter #", names.len() + 1, ", `", name, "', duplicates parameter #", first + 1]
                }
                None if name == function => bytes!["cannot use function name as parameter name"],
                None if self.globals.get(name).is_some_and(|&slot| slot < Special::ALL.len()) => {
                    bytes!["parameter `", name, "': POSIX disallows using a special variable as a function parameter"]
                }
                None => Vec::new(),
            };
            if !problem.is_empty() {
                self.error(self.position(), bytes!["function `", function, "': ", problem]);
            }
            names.push(name.to_vec());
            self.advance()?;
        }
        self.advance()?;
        Ok(names)
    }

    fn callee(&mut self, name: &'s [u8]) -> usize {
        *self.functions.entry(name).or_insert_with(|| {
            self.program.functions.push(Function { name: name.to_vec(), parameters: Vec::new(), body: None });
            self.program.functions.len() - 1
        })
    }

    fn global(&mut self, name: &'s [u8]) -> usize {
        *self.globals.entry(name).or_insert_with(|| {
            self.program.globals.push(name.to_vec());
            self.program.globals.len() - 1
        })
    }

    fn variable(&mut self, name: &'s [u8]) -> Parse<Place> {
        if let Some(&index) = self.parameters.get(name) {
            return Ok(Place::Local(index));
        }
        if matches!(name, b"SYMTAB" | b"FUNCTAB" | b"LINT") {
            return Err(unsupported(name.escape_ascii(), "name variables and functions directly"));
        }
        if self.functions.get(name).is_some_and(|&index| self.program.functions[index].body.is_some()) {
            let problem = "' called with space between name and `(',\nor used as a variable or an array";
            self.error(self.position(), bytes!["function `", name, problem]);
        }
        self.program.uses_environment |= name == b"ENVIRON";
        self.program.uses_process_info |= name == b"PROCINFO";
        self.program.uses_arguments |= name == b"ARGV";
        Ok(Place::Global(self.global(name)))
    }

    /// Notes, for the hooks, that the program opens `target`.
    fn opens(&mut self, channel: Channel, target: &Expr) {
        let name = if let Expr::Constant(Value::String(name)) = target { Some(name.to_vec()) } else { None };
        self.program.opens.push((channel, name));
    }

    /// Counts one more level of the tree, until the enclosing [`nested`](Self::nested) ends.
    fn deepen(&mut self) -> Parse<()> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            let message = "the awk program is nested too deeply; split its longest expression or chain of `else if`";
            return Err(Abort::Stop(Stop::limit(message)));
        }
        Ok(())
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = grow_stack(|| inner(self));
        self.depth = depth;
        parsed
    }

    /// Takes the current token, and any newlines that may follow it.
    fn advance(&mut self) -> Parse<Token<'s>> {
        let (taken, start) = (self.token, self.lexer.start);
        let goes_on = matches!(taken, Token::Symbol("," | "&&" | "||" | "?" | ":") | Token::Keyword("do" | "else"));
        loop {
            self.token = self.lexer.next_token().map_err(|message| self.mistake(message))?;
            if self.token == Token::End && matches!(taken, Token::Symbol("&&" | "||" | "?" | ":")) {
                self.lexer.line += 2;
                return Err(self.incomplete(start));
            }
            if !goes_on || self.token != Token::Newline {
                return Ok(taken);
            }
        }
    }

    fn accept(&mut self, symbol: &'static str) -> Parse<bool> {
        let is_there = self.token == Token::Symbol(symbol);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn expect(&mut self, symbol: &'static str) -> Parse<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(self.unexpected()) }
    }

    fn skip_newlines(&mut self) -> Parse<()> {
        while self.token == Token::Newline {
            self.advance()?;
        }
        Ok(())
    }

    fn position(&self) -> Position {
        Position { source: self.program.sources.len() as u32 - 1, line: self.lexer.line }
    }

    /// The position of a statement or a pattern that starts here.
    fn start_of_step(&mut self) -> Position {
        self.running_line = self.lexer.line;
        self.position()
    }

    fn say(&mut self, position: Position, message: &[u8]) {
        let source = &self.program.sources[position.source as usize];
        self.messages.text.extend(bytes![self.command, ": ", source, ":", position.line, ": ", message, "\n"]);
    }

    fn warn_once(&mut self, warning: Vec<u8>) {
        if self.messages.warned.insert(warning.clone()) {
            self.say(self.position(), &bytes!["warning: ", warning]);
        }
    }

    /// Reports a mistake after which parsing goes on.
    fn complain(&mut self, position: Position, message: impl AsRef<[u8]>) {
        self.has_errors = true;
        self.say(position, message.as_ref());
    }

    fn error(&mut self, position: Position, message: impl AsRef<[u8]>) {
        self.complain(position, bytes!["error: ", message.as_ref()]);
    }

    fn unexpected(&mut self) -> Abort {
        let Lexer { text, start, .. } = self.lexer;
        let is_newline = text[start] == b'\n';
        let message = if is_newline { "unexpected newline or end of string" } else { "syntax error" };
        match self.token {
            Token::End if !is_newline => self.incomplete(start),
            Token::End if self.is_file => self.incomplete(0),
            Token::Symbol("&&" | "||" | "?") => {
                // These take the newlines after them.
                while self.lexer.next_token() == Ok(Token::Newline) {}
                if self.lexer.is_at_end() {
                    self.lexer.line += 1;
                    return self.incomplete(start);
                }
                self.lexer.start = start;
                self.mistake(message)
            }
            Token::Newline | Token::End
                if self.lexer.is_at_end() && (self.token != Token::End || text.ends_with(b"\\\n")) =>
            {
                self.lexer.line += 1;
                self.mistake(message)
            }
            _ => self.mistake(message),
        }
    }

    /// Says that the source ends too early, and points at the column of the offset `at`.
    fn incomplete(&mut self, at: usize) -> Abort {
        let message = "source files / command-line arguments must contain complete functions or rules";
        self.point(b"(END OF FILE)", self.lexer.line_around(at).0, message.as_bytes())
    }

    /// Shows the current line, and points at the current token.
    fn mistake(&mut self, message: impl AsRef<[u8]>) -> Abort {
        let (before, after) = self.lexer.line_around(self.lexer.start);
        self.point(&bytes![before, after], before, message.as_ref())
    }

    fn point(&mut self, line: &[u8], before: &[u8], message: &[u8]) -> Abort {
        let indent: Vec<u8> = before.iter().map(|&byte| if byte == b'\t' { byte } else { b' ' }).collect();
        self.say(self.position(), line);
        self.say(self.position(), &bytes![indent, "^ ", message]);
        Abort::Mistake
    }
}
