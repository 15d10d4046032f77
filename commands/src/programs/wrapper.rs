//! `nice` and `nohup`. Tasks have no priority and no terminal, so both only run their command.

use wentle_runtime::Exit;

use super::env::cannot_run;
use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, Started, options};

/// The status for the wrapper's own trouble, which few commands end with.
const TROUBLE: u8 = 125;

pub(super) const NICE: Spec =
    Spec::new("nice", "[-n N] COMMAND [ARG]...", "Run COMMAND.", Flag::TABLE, prepare_nice).trouble(TROUBLE);
pub(super) const NOHUP: Spec = Spec::new("nohup", "COMMAND [ARG]...", "Run COMMAND.", &[], prepare_nohup)
    .details("A job in the background still ends with the call.")
    .trouble(TROUBLE);

options! {
    enum Flag {
        Adjustment "-n --adjustment=N" "changes nothing";
    }
}

/// A program that runs one command, and ends as that does.
#[derive(Default)]
pub(super) struct Wrapper {
    pub command: Vec<Vec<u8>>,
    pub warning: Option<&'static str>,
    /// What comes before the name of a command that cannot be run.
    pub preface: Option<&'static str>,
}

fn prepare_nice(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let is_old_form =
        |word: &&Vec<u8>| matches!(word[..], [b'-', b'0'..=b'9', ..] | [b'-', b'-' | b'+', b'0'..=b'9', ..]);
    let old_forms = args.words.iter().take_while(is_old_form).count();
    let mut adjustment = args.words[..old_forms].last().map(|word| &word[1..]);
    let mut getopt = args.skip(old_forms).getopt().in_order();
    while let Some(Flag::Adjustment) = getopt.next_flag()? {
        adjustment = Some(getopt.value());
    }
    let is_raised = match adjustment.map(|text| (text, CountSyntax::PLAIN.parse_signed(text))) {
        None => false,
        Some((_, Ok(steps))) => steps < 0,
        Some((text, Err(CountError::Overflow))) => text.contains(&b'-'),
        Some((text, Err(_))) => return Err(Failure::fatal(format!("invalid adjustment {}", args.charset.quote(text)))),
    };
    match (getopt.operands(), adjustment) {
        (command, _) if !command.is_empty() => {
            let warning = is_raised.then_some("cannot set niceness: Permission denied");
            Ok(Box::new(Wrapper { command, warning, preface: None }))
        }
        (_, Some(_)) => Err(Failure::usage("a command must be given with an adjustment")),
        (_, None) => Err(Failure::unsupported("`nice` with no command", "tasks have no priority here")),
    }
}

fn prepare_nohup(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut getopt = args.getopt::<crate::option::NoOptions>().in_order();
    getopt.next_flag()?;
    let command = getopt.required_operands("missing operand")?;
    Ok(Box::new(Wrapper { command, warning: None, preface: Some("failed to run command ") }))
}

impl Invocation for Wrapper {
    fn effects(&self, effects: &mut Effects) {
        effects.commands.push(Started::exactly(self.command.clone()));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        self.warning.map(|warning| cx.warn(warning)).transpose()?;
        let program = &self.command[0];
        let name = if self.preface.is_some() { cx.charset.quote_always(program) } else { cx.charset.quote(program) };
        match cx.run(cx.launch(self.command))? {
            Ok(Exit::Code(status)) => Ok(status),
            Ok(Exit::Signal(signal)) => Err(Failure::Signal(signal)),
            Err(errno) => Err(cannot_run(self.preface.unwrap_or_default(), &name, errno)),
        }
    }
}
