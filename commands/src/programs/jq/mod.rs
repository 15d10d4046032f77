//! `jq`: runs a filter over JSON values.
//!
//! `syntax` compiles the filter, `eval` runs it over the `value`s that `json` reads, and `library` has the builtins.

mod escape;
mod eval;
mod inputs;
mod json;
mod library;
mod options;
mod session;
mod syntax;
mod value;

use bstr::ByteSlice;
use wentle_vfs::Errno;

use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes};
use escape::Escape;
use inputs::Inputs;
use json::Palette;
pub(super) use json::compact_json;
use options::{Flag, Settings, Source};
pub(super) use value::{Members, Number, Text, Value};

pub(super) const SPEC: Spec = Spec::new(
    "jq",
    "[OPTION]... FILTER [FILE]...",
    "Run a filter over JSON values, as jq 1.8.",
    Flag::TABLE,
    prepare,
)
.trouble(2)
.usage_trailer(
    "Use jq --help for help with command-line options,\nor see the jq manpage, or online docs at https://jqlang.org\n",
);

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    Ok(Box::new(Settings::read(args)?))
}

impl Invocation for Settings {
    fn effects(&self, effects: &mut Effects) {
        self.program.iter().filter(|_| self.has(Flag::FromFile)).for_each(|file| effects.read(file));
        for (_, source) in &self.variables {
            if let Source::JsonFile(file) | Source::TextFile(file) = source {
                effects.read(file);
            }
        }
        effects.read_operands(&self.files);
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if self.has(Flag::Version) {
            return cx.out.write(b"jq-1.8.2\n").map(|()| 0);
        }
        let globals = self.globals(cx)?;
        let (source, mut tree_memory) = (self.source(cx)?, cx.reservation());
        tree_memory.grow(syntax::tree_size(&source))?;
        let program = syntax::compile(&source, &globals)?;
        if self.has(Flag::Color) && !self.has(Flag::Monochrome) {
            let chosen = Palette::new(&cx.var("JQ_COLORS").unwrap_or_default().to_str_lossy());
            if chosen.is_none() {
                cx.write_stderr_now("Failed to set $JQ_COLORS\n")?;
            }
            self.style.palette = chosen.or_else(|| Palette::new(""));
        }
        let status = session::run(&program, &self, cx).and_then(|status| cx.out.flush().map(|()| status));
        status.write_error()?.map_err(|errno| Failure::fatal(bytes!["error: writing output failed: ", errno]))
    }
}

impl Settings {
    fn source(&self, cx: &Context<'_>) -> Result<Text> {
        match (&self.program, self.has(Flag::FromFile)) {
            (Some(file), true) => open(cx, file)?.map_err(Failure::fatal).and_then(read_text),
            (None, true) => Err(Failure::usage("-f needs a file")),
            (Some(filter), false) => Ok(Text::lossy(filter)),
            (None, false) => Ok(Text::new(".")),
        }
    }

    /// The variables that the command line sets, and `$ARGS`.
    fn globals(&self, cx: &Context<'_>) -> Result<Members> {
        let mut globals = Members::default();
        for (name, source) in &self.variables {
            let bad = |option: &str, file: &[u8], reason: &[u8]| {
                Failure::fatal(bytes!["Bad JSON in ", option, " ", name, " ", file, ": ", reason])
            };
            let value = match source {
                Source::Given(value) => value.clone(),
                Source::TextFile(file) => {
                    Value::String(read_text(open(cx, file)?.map_err(|reason| bad("--rawfile", file, &reason))?)?)
                }
                Source::JsonFile(file) => {
                    let input = open(cx, file)?.map_err(|reason| bad("--slurpfile", file, &reason))?;
                    Inputs::of_json(input).slurp(cx).map(Value::from).map_err(|escape| match escape {
                        Escape::Error(reason) => {
                            bad("--slurpfile", file, reason.as_str().unwrap_or_default().as_bytes())
                        }
                        Escape::Failure(failure) => *failure,
                        Escape::Enough(_) | Escape::Halt(_) => unreachable!("only a filter ends in these ways"),
                    })?
                }
            };
            globals.insert(Text::lossy(name), value);
        }
        let all = Value::object([("positional", self.positional.clone().into()), ("named", globals.clone().into())]);
        globals.insert(Text::new("ARGS"), all);
        Ok(globals)
    }
}

/// Opens a file that an option names, or says why not.
fn open<'a>(cx: &Context<'a>, file: &[u8]) -> Result<Result<Input<'a>, Vec<u8>>> {
    let cannot = |reason: &dyn crate::Piece| bytes!["Could not open ", file, ": ", reason];
    Ok(match cx.open(file)? {
        Ok(input) if input.stream().metadata().is_ok_and(|metadata| metadata.is_dir()) => {
            Err(cannot(&"It's a directory"))
        }
        opened => opened.map_err(|errno: Errno| cannot(&errno)),
    })
}

fn read_text(mut input: Input<'_>) -> Result<Text> {
    input.read_to_end().map(Text::lossy)
}
