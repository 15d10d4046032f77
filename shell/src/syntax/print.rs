//! Commands as bash prints them, in `declare -f`, `type` and `$BASH_COMMAND`.

use bstr::BString;
use wentle_runtime::grow_stack;

use super::ast::{
    AndOr, Argument, ArithmeticFor, AssignedValue, Assignment, Case, Command, CommandKind, Condition, Connector,
    Descriptor, Direction, Excerpt, FileMode, For, Function, HereDocument, If, Item, List, Pipeline, Redirect,
    RedirectKind, SimpleCommand, Span, TimeFormat, Word,
};
use super::grammar::renumber::is_line_break;
use super::grammar::spelling::{single_quote, spell};

/// A function's definition, without a final newline.
pub fn function(function: &Function) -> BString {
    Printer::print(Layout::Inline, |printer| printer.function(function)).into()
}

/// A function as the value of an environment variable: without its name, and with no indentation to speak of.
pub fn exported_function(function: &Function) -> BString {
    let printed = Printer::print(Layout::Inline, |printer| {
        printer.is_flat = true;
        printer.function(function);
    });
    let body = memchr::memchr(b'\n', &printed).map_or(&printed[..], |end| &printed[end + 1..]);
    let first = body.strip_prefix(b"{ \n").unwrap_or(body);
    [b"() { ", first].concat().into()
}

/// A command, without a final newline.
pub fn command(command: &Command) -> BString {
    Printer::print(Layout::Inline, |printer| printer.command(command)).into()
}

/// A word, in which `$'…'` has become plain quotes.
pub fn word(word: &Word) -> Vec<u8> {
    Printer::print(Layout::Inline, |printer| printer.word(word))
}

fn substitution(list: &List, source: &[u8], out: &mut Vec<u8>) {
    out.extend(Printer::print(Layout::Substitution(source), |printer| printer.list(list)));
}

/// How the commands of a list are set apart.
#[derive(Clone, Copy)]
enum Layout<'a> {
    Inline,
    /// Inline, but keeping the newlines that this text has between them.
    Substitution(&'a [u8]),
    /// One to a line.
    Function,
}

struct Printer<'a> {
    out: Vec<u8>,
    layout: Layout<'a>,
    depth: usize,
    /// Whether any depth is one space, as in an exported function.
    is_flat: bool,
    /// Here-documents whose bodies are still to be printed.
    documents: Vec<&'a HereDocument>,
    /// Bash leaves out the next `;` after a body, unless a redirection or the end of a function comes first.
    after_document: bool,
}

impl<'a> Printer<'a> {
    fn print(layout: Layout<'a>, node: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut printer =
            Printer { out: Vec::new(), layout, depth: 0, is_flat: false, documents: Vec::new(), after_document: false };
        node(&mut printer);
        printer.bodies();
        printer.out
    }

    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    fn spell(&mut self, text: &Excerpt) {
        spell(text, &mut self.out, substitution);
    }

    fn word(&mut self, word: &Word) {
        self.spell(&word.source);
    }

    fn joined<T>(&mut self, nodes: impl IntoIterator<Item = T>, separator: &str, mut node: impl FnMut(&mut Self, T)) {
        for (index, each) in nodes.into_iter().enumerate() {
            if index > 0 {
                self.put(separator);
            }
            node(self, each);
        }
    }

    /// Starts a new line with `text`.
    fn line(&mut self, text: &str) {
        self.put("\n");
        self.out.resize(self.out.len() + if self.is_flat { self.depth.min(1) } else { 4 * self.depth }, b' ');
        self.put(text);
    }

    /// Prints the bodies that are waiting, and says whether there were any.
    fn bodies(&mut self) -> bool {
        if self.documents.is_empty() {
            return false;
        }
        self.put("\n");
        for document in std::mem::take(&mut self.documents) {
            self.put(document.text());
            self.put(&document.delimiter);
            self.put("\n");
        }
        self.after_document = true;
        true
    }

    /// An operator between two commands, which bodies follow directly.
    fn connector(&mut self, operator: &str) {
        self.put(operator);
        if self.bodies() {
            self.put(" ");
        }
    }

    fn semicolon(&mut self) {
        if !self.out.ends_with(b"\n") && !self.out.ends_with(b" &") {
            self.put(";");
        }
    }

    fn list(&mut self, list: &'a List) {
        grow_stack(|| {
            for (index, item) in list.items.iter().enumerate() {
                self.and_or(item.and_or());
                match (item, list.items.get(index + 1)) {
                    (Item::Background(_), next) => {
                        self.connector(" &");
                        self.put(if next.is_some() { " " } else { "" });
                    }
                    (Item::Foreground(this), Some(next)) => {
                        if index > 0 || this.first.stages.len() > 1 {
                            self.bodies();
                        }
                        self.separator(Span { start: this.span.end, end: next.and_or().span.start });
                    }
                    (Item::Foreground(_), None) => drop(self.bodies()),
                }
            }
        });
    }

    /// What stands for the `;` or newline in `gap`.
    fn separator(&mut self, gap: Span) {
        let is_newline = match self.layout {
            Layout::Substitution(source) => is_line_break(source, gap),
            Layout::Inline | Layout::Function => false,
        };
        let had_bodies = self.bodies();
        if !had_bodies && !std::mem::take(&mut self.after_document) && !is_newline {
            self.put(";");
        }
        match self.layout {
            Layout::Function => self.line(""),
            _ => self.put(if is_newline { "\n" } else { " " }),
        }
    }

    /// An indented list on lines of its own.
    fn block(&mut self, list: &'a List) {
        self.depth += 1;
        self.line("");
        self.list(list);
        self.depth -= 1;
    }

    /// A block, and the reserved word that closes it.
    fn closed_block(&mut self, list: &'a List, closer: &str) {
        self.block(list);
        self.semicolon();
        self.line(closer);
    }

    fn and_or(&mut self, and_or: &'a AndOr) {
        self.pipeline(&and_or.first);
        for (connector, pipeline) in &and_or.rest {
            self.connector(if *connector == Connector::And { " && " } else { " || " });
            self.pipeline(pipeline);
            self.bodies();
        }
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) {
        self.put(match pipeline.time {
            Some(TimeFormat::Default) => "time ",
            Some(TimeFormat::Posix) => "time -p ",
            None => "",
        });
        self.put(if pipeline.negated { "! " } else { "" });
        for (index, stage) in pipeline.stages.iter().enumerate() {
            if index > 0 {
                self.connector(" |");
                self.put(" ");
            }
            self.command(stage);
        }
    }

    fn command(&mut self, command: &'a Command) {
        let start = self.out.len();
        match &command.kind {
            CommandKind::Simple(simple) => self.simple(simple),
            CommandKind::Group(list) => self.group(list),
            CommandKind::Subshell(list) => {
                self.put("( ");
                self.list(list);
                self.put(" )");
            }
            CommandKind::If(clause) => self.if_clause(clause),
            CommandKind::Loop(clause) => {
                self.put(clause.kind.text());
                self.put(" ");
                self.head(&clause.condition, " do");
                self.closed_block(&clause.body, "done");
            }
            CommandKind::For(clause) => self.for_clause("for ", clause),
            CommandKind::Select(clause) => self.for_clause("select ", clause),
            CommandKind::ArithmeticFor(clause) => self.arithmetic_for(clause),
            CommandKind::Case(clause) => self.case_clause(clause),
            CommandKind::Arithmetic(expression) => {
                self.put("((");
                self.word(expression);
                self.put("))");
            }
            CommandKind::Conditional(condition) => {
                self.put("[[ ");
                self.condition(condition);
                self.put(" ]]");
            }
            CommandKind::Function(function) => {
                self.put("function ");
                self.function(function);
            }
            CommandKind::Coproc(coproc) => {
                self.put("coproc ");
                if !matches!(coproc.body.kind, CommandKind::Simple(_)) {
                    self.put(coproc.name.as_ref().map_or(&b"COPROC"[..], Word::text));
                    self.put(" ");
                }
                self.command(&coproc.body);
            }
        }
        self.put(if command.redirects.is_empty() || self.out.len() == start { "" } else { " " });
        self.joined(&command.redirects, " ", Self::redirect);
    }

    fn simple(&mut self, simple: &SimpleCommand) {
        self.joined(&simple.assignments, " ", Self::assignment);
        self.put(if simple.assignments.is_empty() || simple.arguments.is_empty() { "" } else { " " });
        self.joined(&simple.arguments, " ", |printer, argument| match argument {
            Argument::Word(word) => printer.word(word),
            Argument::Assignment(assignment) => printer.assignment(assignment),
        });
    }

    fn assignment(&mut self, assignment: &Assignment) {
        let AssignedValue::Array(elements) = &assignment.value else { return self.spell(&assignment.source) };
        self.put(&assignment.name);
        if let Some(subscript) = &assignment.subscript {
            self.put("[");
            self.word(subscript);
            self.put("]");
        }
        self.put(if assignment.append { "+=(" } else { "=(" });
        self.joined(elements, " ", |printer, element| printer.word(element.whole()));
        self.put(")");
    }

    fn group(&mut self, list: &'a List) {
        self.put("{ ");
        if matches!(self.layout, Layout::Function) {
            self.block(list);
            self.line("}");
        } else {
            self.list(list);
            self.semicolon();
            self.put(" }");
        }
    }

    fn function(&mut self, function: &'a Function) {
        self.word(&function.name);
        self.put(" () ");
        self.line("");
        let outer = std::mem::replace(&mut self.layout, Layout::Function);
        if matches!(function.body.kind, CommandKind::Group(_)) {
            self.command(&function.body);
        } else {
            self.put("{ ");
            self.depth += 1;
            self.line("");
            self.command(&function.body);
            self.bodies();
            self.depth -= 1;
            self.line("}");
        }
        self.layout = outer;
        self.after_document = false;
    }

    /// The condition of an `if` or a loop, and the reserved word after it.
    fn head(&mut self, condition: &'a List, opener: &str) {
        self.list(condition);
        self.semicolon();
        self.put(opener);
    }

    /// Bash prints an `elif` as an `if` inside an `else`.
    fn if_clause(&mut self, clause: &'a If) {
        for (index, branch) in clause.branches.iter().enumerate() {
            if index > 0 {
                self.line("else");
                self.depth += 1;
                self.line("");
            }
            self.put("if ");
            self.head(&branch.condition, " then");
            self.block(&branch.body);
            self.semicolon();
        }
        if let Some(otherwise) = &clause.otherwise {
            self.line("else");
            self.block(otherwise);
            self.semicolon();
        }
        for _ in 1..clause.branches.len() {
            self.line("fi;");
            self.depth -= 1;
        }
        self.line("fi");
    }

    fn for_clause(&mut self, keyword: &str, clause: &'a For) {
        self.put(keyword);
        self.put(&clause.name);
        self.put(" in ");
        match &clause.words {
            Some(words) => self.joined(words, " ", Self::word),
            None => self.put("\"$@\""),
        }
        self.put(";");
        self.line("do");
        self.closed_block(&clause.body, "done");
    }

    fn arithmetic_for(&mut self, clause: &'a ArithmeticFor) {
        self.put("for ((");
        self.joined([&clause.init, &clause.condition, &clause.step], "; ", |printer, part| match part {
            Some(expression) => printer.word(expression),
            None => printer.put("1"),
        });
        self.put("))");
        self.line("do");
        self.closed_block(&clause.body, "done");
    }

    fn case_clause(&mut self, clause: &'a Case) {
        self.put("case ");
        self.word(&clause.subject);
        self.put(" in ");
        self.depth += 1;
        for arm in &clause.arms {
            self.line("");
            self.joined(&arm.patterns, " | ", Self::word);
            self.put(")");
            if arm.body.items.is_empty() {
                self.put("\n");
            } else {
                self.block(&arm.body);
            }
            self.line(arm.terminator.text());
        }
        self.depth -= 1;
        self.line("esac");
    }

    fn condition(&mut self, condition: &Condition) {
        grow_stack(|| match condition {
            Condition::Or(terms) => self.joined(terms, " || ", Self::condition),
            Condition::And(terms) => self.joined(terms, " && ", Self::condition),
            Condition::Not(inner) => match &**inner {
                Condition::Not(twice_negated) => self.condition(twice_negated),
                _ => {
                    self.put("! ");
                    self.condition(inner);
                }
            },
            Condition::Group(inner) => {
                self.put("( ");
                self.condition(inner);
                self.put(" )");
            }
            Condition::Unary(letter, operand) => {
                self.put([b'-', *letter, b' ']);
                self.word(operand);
            }
            Condition::Binary(test, operands) => {
                self.joined(operands.iter(), &format!(" {} ", test.text()), Self::word)
            }
        });
    }

    fn redirect(&mut self, redirect: &'a Redirect) {
        self.after_document = false;
        if redirect.implicit {
            return self.put("2>&1");
        }
        self.descriptor(redirect);
        let arrow = |direction: &Direction| if *direction == Direction::Input { "<&" } else { ">&" };
        match &redirect.kind {
            RedirectKind::File(mode, target) => {
                self.put(mode.text());
                self.put(" ");
                self.word(target);
            }
            RedirectKind::Duplicate(direction, target) => {
                self.put(arrow(direction));
                self.word(target);
            }
            RedirectKind::Move(direction, target) => {
                self.put(arrow(direction));
                self.word(target);
                self.put("-");
            }
            RedirectKind::Close(_) => self.put(">&-"),
            RedirectKind::HereDocument(document) => {
                self.put(if document.strip_tabs { "<<-" } else { "<<" });
                if document.quoted {
                    single_quote(&document.delimiter, &mut self.out);
                } else {
                    self.put(&document.delimiter);
                }
                self.documents.push(document);
            }
            RedirectKind::HereString(word) => {
                self.put("<<< ");
                self.word(word);
            }
        }
    }

    /// Bash prints a number unless it is the one it takes for granted, which for some operators is none.
    fn descriptor(&mut self, redirect: &Redirect) {
        let standard = |direction: &Direction| i32::from(*direction == Direction::Output);
        let is_number = |word: &Word| word.text().iter().all(u8::is_ascii_digit);
        let (default, unspoken) = match &redirect.kind {
            RedirectKind::File(FileMode::ReadWrite, _) => (0, Some(1)),
            RedirectKind::File(FileMode::Read, _) | RedirectKind::HereDocument(_) | RedirectKind::HereString(_) => {
                (0, Some(0))
            }
            RedirectKind::File(..) => (1, Some(1)),
            RedirectKind::Duplicate(direction, word) if !is_number(word) => {
                (standard(direction), Some(standard(direction)))
            }
            RedirectKind::Duplicate(direction, _)
            | RedirectKind::Move(direction, _)
            | RedirectKind::Close(direction) => (standard(direction), None),
        };
        let number = match &redirect.descriptor {
            Descriptor::Variable(name) => return self.put([b"{", name.as_slice(), b"}"].concat()),
            Descriptor::Number(number) => *number,
            Descriptor::Default => default,
        };
        if Some(number) != unspoken {
            self.put(number.to_string());
        }
    }
}
