//! Compiles statements and definitions, and finds its way on after a syntax error.

use wentle_runtime::{Reservation, Stop};

use super::code::{Body, Definition, Function, Local, Op, Operator, Program};
use super::expression::Kind;
use super::lexer::{Lexer, Token};
use crate::Failure;

pub(super) enum Item {
    Run(Vec<Op>),
    Nothing,
    End,
}

pub(super) enum Abandon {
    Syntax,
    /// `quit`, which acts when it is read, or the end of the input.
    Quit,
    Failure(Failure),
}

impl From<Failure> for Abandon {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}

impl From<Stop> for Abandon {
    fn from(stop: Stop) -> Self {
        Self::Failure(stop.into())
    }
}

pub(super) type Parsed<T = ()> = Result<T, Abandon>;

/// After a syntax error no other is reported until this many tokens have been accepted.
const QUIET_TOKENS: u8 = 3;

const LIMITS: &str = "BC_BASE_MAX     = 2147483647\nBC_DIM_MAX      = 16777215\nBC_SCALE_MAX    = 2147483647\n\
    BC_STRING_MAX   = 2147483647\nMAX Exponent    = 9223372036854775807\nNumber of vars  = 32767\n";

struct Loop {
    again: usize,
    breaks: Vec<usize>,
}

pub(super) struct Compiler<'c, 'a> {
    pub(super) lexer: Lexer<'c, 'a>,
    pub(super) program: Program,
    pub(super) ops: Vec<Op>,
    ahead: Option<Token>,
    quiet: u8,
    loops: Vec<Loop>,
    defining: Option<usize>,
    /// Charged for the item in hand, and for the names and definitions that outlive it.
    item_memory: Reservation,
    pub(super) kept_memory: Reservation,
}

impl<'c, 'a> Compiler<'c, 'a> {
    pub(super) fn new(lexer: Lexer<'c, 'a>) -> Self {
        Self {
            item_memory: lexer.cx.reservation(),
            kept_memory: lexer.cx.reservation(),
            lexer,
            program: Program::default(),
            ops: Vec::new(),
            ahead: None,
            quiet: 0,
            loops: Vec::new(),
            defining: None,
        }
    }

    /// Reads a definition, or statements up to the end of a line.
    pub(super) fn item(&mut self) -> crate::Result<Item> {
        self.item_memory.resize(0)?;
        let parsed = self.line();
        let ops = std::mem::take(&mut self.ops);
        match parsed {
            Err(Abandon::Failure(failure)) => Err(failure),
            Err(Abandon::Quit | Abandon::Syntax) => Ok(Item::End),
            Ok(()) if std::mem::take(&mut self.lexer.failed) || ops.is_empty() => Ok(Item::Nothing),
            Ok(()) => Ok(Item::Run(ops)),
        }
    }

    pub(super) fn peek(&mut self) -> Parsed<&Token> {
        let token = match self.ahead.take() {
            Some(token) => token,
            None => self.lexer.token()?,
        };
        Ok(self.ahead.insert(token))
    }

    /// Accepts the token that was last peeked at.
    pub(super) fn advance(&mut self) -> Parsed {
        let text = match self.ahead.take() {
            Some(Token::Number(text) | Token::Text(text)) => text.len(),
            _ => 0,
        };
        self.quiet = self.quiet.saturating_sub(1);
        let memory = if self.defining.is_some() { &mut self.kept_memory } else { &mut self.item_memory };
        Ok(memory.grow(text + 2 * size_of::<Op>())?)
    }

    pub(super) fn accept_if(&mut self, is_wanted: impl FnOnce(&Token) -> bool) -> Parsed<bool> {
        let found = is_wanted(self.peek()?);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn sees(&mut self, mark: u8) -> Parsed<bool> {
        Ok(matches!(self.peek()?, Token::Mark(found) if *found == mark))
    }

    pub(super) fn accept(&mut self, mark: u8) -> Parsed<bool> {
        self.accept_if(|token| matches!(token, Token::Mark(found) if *found == mark))
    }

    pub(super) fn expect(&mut self, mark: u8) -> Parsed {
        if self.accept(mark)? { Ok(()) } else { Err(Abandon::Syntax) }
    }

    fn accept_keyword(&mut self, keyword: &str) -> Parsed<bool> {
        self.accept_if(|token| matches!(token, Token::Keyword(found) if *found == keyword))
    }

    pub(super) fn name(&mut self) -> Parsed<String> {
        let Token::Name(name) = self.peek()?.clone() else { return Err(Abandon::Syntax) };
        self.advance().map(|()| name)
    }

    pub(super) fn complain(&mut self, message: &str) -> Parsed {
        Ok(self.lexer.complain(message)?)
    }

    /// Emits a jump that [`land`](Self::land) will aim.
    pub(super) fn jump(&mut self, jump: fn(usize) -> Op) -> usize {
        self.ops.push(jump(0));
        self.ops.len() - 1
    }

    pub(super) fn land(&mut self, jump: usize) {
        let here = self.ops.len();
        if let Op::Jump(to) | Op::JumpIfZero(to) | Op::JumpUnlessZero(to) = &mut self.ops[jump] {
            *to = here;
        }
    }

    fn line(&mut self) -> Parsed {
        if matches!(self.peek()?, Token::End) {
            return Err(Abandon::Quit);
        }
        let mut parsed = if self.accept_keyword("define")? { self.definition() } else { self.statements(b'\n') };
        while matches!(parsed, Err(Abandon::Syntax)) {
            self.defining = None;
            self.recover(Some(b'\n'))?;
            if self.accept(b'\n')? {
                self.quiet = 0;
                return Ok(());
            }
            parsed = self.statements(b'\n');
        }
        parsed
    }

    /// Reports a syntax error, and drops tokens up to the start of a statement, or up to `or_mark`.
    fn recover(&mut self, or_mark: Option<u8>) -> Parsed {
        if self.quiet == 0 {
            self.complain("syntax error")?;
        }
        self.lexer.failed = true;
        self.quiet = QUIET_TOKENS;
        while !self.sees_statement()? {
            match *self.peek()? {
                Token::End => return Err(Abandon::Quit),
                Token::Mark(mark) if Some(mark) == or_mark => break,
                _ => self.ahead = None,
            }
        }
        Ok(())
    }

    fn sees_statement(&mut self) -> Parsed<bool> {
        Ok(match self.peek()? {
            Token::Keyword(keyword) => !matches!(*keyword, "auto" | "define" | "else" | "void"),
            Token::Text(_) | Token::Mark(b'{') => true,
            _ => self.sees_expression()?,
        })
    }

    /// Compiles statements through `end`. An error in a line's first statement is left to the caller.
    fn statements(&mut self, end: u8) -> Parsed {
        let mut recovers = end != b'\n';
        loop {
            let loops = self.loops.len();
            let parsed = match *self.peek()? {
                Token::Mark(mark) if matches!(mark, b';' | b'\n') || mark == end => Ok(()),
                _ => self.statement(),
            };
            self.loops.truncate(loops);
            match parsed {
                Ok(()) if self.accept(end)? => return Ok(()),
                Ok(()) if self.accept(b';')? || self.accept(b'\n')? => recovers = true,
                Ok(()) if end == b'\n' => return Err(Abandon::Syntax),
                Ok(()) => self.recover(None)?,
                Err(Abandon::Syntax) if recovers => self.recover(None)?,
                Err(abandon) => return Err(abandon),
            }
        }
    }

    fn statement(&mut self) -> Parsed {
        let budget = self.lexer.cx.budget();
        match self.peek()?.clone() {
            Token::Mark(b'{') => {
                self.advance()?;
                budget.deeper(|| self.statements(b'}'))?;
            }
            Token::Text(text) => {
                self.advance()?;
                let written = text.len();
                self.ops.push(Op::Text(text.into(), written));
            }
            _ if self.sees_expression()? => {
                let kind = self.expression()?;
                self.ops.push(if kind == Kind::Value { Op::PrintLine } else { Op::Pop });
            }
            Token::Keyword(keyword) if self.sees_statement()? => {
                self.advance()?;
                budget.deeper(|| self.keyword_statement(keyword))?;
            }
            _ => return Err(Abandon::Syntax),
        }
        Ok(())
    }

    fn keyword_statement(&mut self, keyword: &str) -> Parsed {
        match keyword {
            "quit" => return Err(Abandon::Quit),
            "halt" => self.ops.push(Op::Halt),
            "limits" => self.lexer.cx.out.write(LIMITS)?,
            "break" => {
                let jump = self.jump(Op::Jump);
                match self.loops.last_mut() {
                    Some(inner) => inner.breaks.push(jump),
                    None => self.complain("Break outside a for/while")?,
                }
            }
            "continue" => match self.loops.last() {
                Some(inner) => self.ops.push(Op::Jump(inner.again)),
                None => self.complain("Continue outside a for")?,
            },
            "return" => self.return_statement()?,
            "print" => self.print_statement()?,
            "if" => self.if_statement()?,
            "while" => {
                let again = self.ops.len();
                let exit = self.condition()?;
                self.loop_body(again, exit)?;
            }
            "for" => self.for_statement()?,
            _ => return Err(Failure::unsupported(format_args!("bc's `{keyword}`"), "").into()),
        }
        Ok(())
    }

    fn return_statement(&mut self) -> Parsed {
        let has_value = self.sees_expression()?;
        if has_value {
            self.value("return requires non-void expression")?;
        } else {
            self.ops.push(Op::Small(0));
        }
        self.ops.push(Op::Return);
        match self.defining {
            None => self.complain("Return outside of a function."),
            Some(function) if has_value && self.program.functions[function].void => {
                self.complain("Return expression in a void function.")
            }
            Some(_) => Ok(()),
        }
    }

    fn print_statement(&mut self) -> Parsed {
        loop {
            if let Token::Text(text) = self.peek()? {
                let op = Op::Text(unescape(text), text.len());
                self.ops.push(op);
                self.advance()?;
            } else {
                self.value("void expression in print")?;
                self.ops.push(Op::Print);
            }
            if !self.accept(b',')? {
                return Ok(());
            }
        }
    }

    /// Compiles `(…)`, and returns the jump that is taken when it is false.
    fn condition(&mut self) -> Parsed<usize> {
        self.expect(b'(')?;
        self.value("void expression")?;
        self.expect(b')')?;
        Ok(self.jump(Op::JumpIfZero))
    }

    fn body(&mut self) -> Parsed {
        self.accept(b'\n')?;
        self.statement()
    }

    fn if_statement(&mut self) -> Parsed {
        let mut skip = self.condition()?;
        self.body()?;
        if self.accept_keyword("else")? {
            let end = self.jump(Op::Jump);
            self.land(std::mem::replace(&mut skip, end));
            self.body()?;
        }
        self.land(skip);
        Ok(())
    }

    fn for_statement(&mut self) -> Parsed {
        self.expect(b'(')?;
        self.for_effect(b';')?;
        let test = self.ops.len();
        if self.sees(b';')? {
            self.ops.push(Op::Small(1));
        } else {
            self.value("second expression is void")?;
        }
        self.expect(b';')?;
        let (enter, exit) = (self.jump(Op::JumpUnlessZero), self.jump(Op::Jump));
        let again = self.ops.len();
        self.for_effect(b')')?;
        self.ops.push(Op::Jump(test));
        self.land(enter);
        self.loop_body(again, exit)
    }

    fn for_effect(&mut self, end: u8) -> Parsed {
        if !self.sees(end)? {
            self.value(if end == b';' { "first expression is void" } else { "third expression is void" })?;
            self.ops.push(Op::Pop);
        }
        self.expect(end)
    }

    fn loop_body(&mut self, again: usize, exit: usize) -> Parsed {
        self.loops.push(Loop { again, breaks: vec![exit] });
        self.body()?;
        self.ops.push(Op::Jump(again));
        for jump in self.loops.pop().into_iter().flat_map(|inner| inner.breaks) {
            self.land(jump);
        }
        Ok(())
    }

    fn definition(&mut self) -> Parsed {
        let void = self.accept_keyword("void")?;
        let name = self.name()?;
        self.expect(b'(')?;
        let parameters = if self.sees(b')')? { Vec::new() } else { self.locals()? };
        self.expect(b')')?;
        self.accept(b'\n')?;
        self.expect(b'{')?;
        while self.accept(b'\n')? {}
        let mut autos = Vec::new();
        if self.accept_keyword("auto")? {
            autos = self.locals()?;
            if !self.accept(b';')? {
                self.expect(b'\n')?;
            }
        }
        self.check_locals(&parameters, &autos)?;
        let function = self.program.function(name);
        self.program.functions[function] = Function { void, body: Body::Undefined };
        self.defining = Some(function);
        self.statements(b'}')?;
        self.defining = None;
        self.ops.extend([Op::Small(0), Op::Return]);
        let ops = std::mem::take(&mut self.ops);
        if !self.lexer.failed {
            self.program.functions[function].body = Body::Defined(Definition { parameters, autos, ops });
        }
        Ok(())
    }

    fn locals(&mut self) -> Parsed<Vec<Local>> {
        let mut locals = Vec::new();
        loop {
            let by_reference =
                self.accept_if(|token| matches!(token, Token::Operator(Operator::Multiply) | Token::Mark(b'&')))?;
            let name = self.name()?;
            locals.push(if by_reference || self.sees(b'[')? {
                self.expect(b'[')?;
                self.expect(b']')?;
                let array = self.array(name)?;
                if by_reference { Local::Reference(array) } else { Local::Array(array) }
            } else {
                Local::Variable(self.variable(name)?)
            });
            if !self.accept(b',')? {
                return Ok(locals);
            }
        }
    }

    fn check_locals(&mut self, parameters: &[Local], autos: &[Local]) -> Parsed {
        let pairs = (parameters.len() + autos.len()).pow(2);
        self.lexer.cx.task.tick_by(pairs / 1000).map_err(Failure::from)?;
        for (list, message) in [(parameters, "duplicate parameter names"), (autos, "duplicate auto variable names")] {
            for (index, local) in list.iter().enumerate() {
                if list[..index].contains(local) {
                    self.complain(message)?;
                }
            }
        }
        for local in autos {
            if matches!(local, Local::Reference(_)) {
                self.complain("* not allowed here")?;
            }
            if parameters.contains(local) {
                self.complain("variable in both parameter and auto lists")?;
            }
        }
        Ok(())
    }
}

fn unescape(text: &[u8]) -> Box<[u8]> {
    let mut plain = Vec::new();
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()) {
            None => byte,
            Some(Some(b'a')) => 7,
            Some(Some(b'b')) => 8,
            Some(Some(b'f')) => 12,
            Some(Some(b'n')) => b'\n',
            Some(Some(b'q')) => b'"',
            Some(Some(b'r')) => b'\r',
            Some(Some(b't')) => b'\t',
            Some(Some(b'\\')) => b'\\',
            Some(_) => continue,
        });
    }
    plain.into()
}
