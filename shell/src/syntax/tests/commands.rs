use std::ops::ControlFlow;

use bstr::ByteSlice;

use super::{first_command, program};
use crate::syntax::ast::{Command, CommandKind, Program, Span};
use crate::syntax::print;
use crate::syntax::visit::{self, Visitor};

fn printed_function(text: &str) -> String {
    let CommandKind::Function(function) = first_command(text).kind else { panic!("{text:?} is not a function") };
    print::function(&function).to_string()
}

#[test]
fn functions_print_as_in_bash() {
    let table = [
        ("a;b &c&&! d|&e", "a;\n    b & c && ! d 2>&1 | e"),
        ("a=(1\n2) b=$'\\'x' c $\"d\" $( e;f ) g\\\nh", "a=(1 2) b=''\\''x' c \"d\" $(e; f) gh"),
        (">a b 0<c 2>&1 >&2 <&- 3>&4- {d}>>e <>f &>g <<<h", "b > a < c 2>&1 1>&2 0>&- 3>&4- {d}>> e 0<> f &> g <<< h"),
        (
            "if a;then b;elif c;then d;fi",
            "if a; then\n        b;\n    else\n        if c; then\n            d;\n        fi;\n    fi",
        ),
        ("until a;do b&done", "until a; do\n        b &\n    done"),
        ("for a do b;done", "for a in \"$@\";\n    do\n        b;\n    done"),
        ("for((;i<1;)){ a;}", "for ((1; i<1; 1))\n    do\n        a;\n    done"),
        (
            "case a in(b|esac)c;;&d)esac",
            "case a in \n        b | esac)\n            c\n        ;;&\n        d)\n\n        ;;\n    esac",
        ),
        ("((a) ); (( b ))", "( ( a ) );\n    (( b ))"),
        ("[[ a&&! (b<c||d =~ (e| f)) ]]", "[[ -n a && ! ( b < c || d =~ (e| f) ) ]]"),
        ("function g (a)", "function g () \n    { \n        ( a )\n    }"),
        ("{ a; cat <<E\nE\n}; `b \\\nc`", "{ \n        a;\n        cat <<E\nE\n\n    }\n    `b c`"),
        ("time -p coproc n { a; }", "time -p coproc n { \n        a\n    }"),
        ("cat <<-\\E\n\ta\nE", "cat <<-'E'\na\nE\n"),
    ];
    for (body, expected) in table {
        assert_eq!(printed_function(&format!("f() {{ {body}\n}}")), format!("f () \n{{ \n    {expected}\n}}"));
    }
}

#[test]
fn a_command_prints_on_one_line() {
    assert_eq!(print::command(&first_command("{ a  'b'\n c>d; }")), "{ a 'b'; c > d; }");
}

#[test]
fn lines_and_comments_keep_their_spans() {
    let program = program("# one\na; b # two\n\nif c\nthen d $(e #three\n); fi &&\n f");
    let text = |span: &Span| program.source[span.start..span.end].to_str().unwrap();
    let lines: Vec<_> = program.lines.iter().map(|line| text(&line.span)).collect();
    assert_eq!(lines, ["a; b", "if c\nthen d $(e #three\n); fi &&\n f"]);
    assert_eq!(program.comments.iter().map(text).collect::<Vec<_>>(), ["# one", "# two", "#three"]);
}

struct SimpleCommandLines(Vec<u32>);

impl Visitor for SimpleCommandLines {
    type Break = ();

    fn command(&mut self, command: &Command) -> ControlFlow<()> {
        if matches!(command.kind, CommandKind::Simple(_)) {
            self.0.push(command.line);
        }
        visit::walk_command(self, command)
    }
}

#[test]
fn commands_have_the_lines_that_bash_gives_them() {
    let table: [(&str, &[u32]); 6] = [
        ("a\n\nb |\nc", &[1, 3, 4]),
        ("a b \\\n c\nd \"\n\" e", &[1, 4]),
        ("cat <<E\n\nE\na", &[1, 4]),
        ("x=$(\n\na\n\n\nb)", &[6, 6, 7]),
        ("a b $(\nc\n)", &[1, 1]),
        ("a $(for x in 1; do b; done; c)", &[1, 3, 4]),
    ];
    for (text, expected) in table {
        let mut lines = SimpleCommandLines(Vec::new());
        assert!(visit::walk_program(&mut lines, &program(text)).is_continue());
        assert_eq!(lines.0, expected, "{text:?}");
    }
}

#[test]
fn a_line_knows_whether_it_needs_extglob() {
    let program = program("echo @(a)\n[[ a == @(a) ]]; echo ${a#+(b)}; !(a); a+() { :; }\necho $(ls !(a))");
    let needs: Vec<_> = program.lines.iter().map(|line| line.extglob_error.is_some()).collect();
    assert_eq!(needs, [true, false, true]);
    let expected = "bash: -c: line 1: syntax error near unexpected token `('\nbash: -c: line 1: `echo @(a)'\n";
    assert_eq!(program.lines[0].extglob_error.as_ref().unwrap(), expected);
}

#[test]
fn a_program_can_be_shared_between_threads() {
    let program: Program = program("a | b");
    let stages = std::thread::scope(|scope| {
        scope.spawn(|| program.lines[0].list.items[0].and_or().first.stages.len()).join().unwrap()
    });
    assert_eq!(stages, 2);
}
