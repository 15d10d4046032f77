//! What is known about a program before it runs.

use std::fmt::Write;

use crate::{Args, Context, Effects, Opt, Result};

/// A program's arguments, understood.
pub trait Invocation {
    /// Declares what [`run`](Self::run) will touch. The hooks are asked again about anything that is left out.
    fn effects(&self, effects: &mut Effects);

    /// Does the work, and gives the exit status.
    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8>;
}

/// Turns arguments into an [`Invocation`] without any I/O, so that a call can be understood without running it.
pub type Prepare = fn(Args<'_>) -> Result<Box<dyn Invocation>>;

/// Which of the files that a program reads count as shown, provided that it prints something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shows {
    /// Each one, as for `cat` and `sort`.
    Inputs,
    /// Those given to [`Input::mark_shown`](crate::Input::mark_shown): some for `grep`, none for `wc`.
    Marked,
}

/// A program: its name, its help, its options and its entry point.
#[derive(Debug)]
pub struct Spec {
    /// The name that it is run by.
    pub name: &'static str,
    /// What follows the name in its usage line.
    pub usage: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// What its help says after the options.
    pub details: &'static str,
    /// Every option that the real tool has.
    pub options: &'static [Opt],
    /// For a program that only wentle has, the line that tells a model of it.
    pub introduction: Option<&'static str>,
    pub(crate) prepare: Prepare,
    pub(crate) trouble: u8,
    pub(crate) usage_trailer: Option<&'static str>,
    pub(crate) shows: Shows,
}

impl Spec {
    /// A program that shows what it reads, and ends with status 1 on trouble.
    pub const fn new(
        name: &'static str,
        usage: &'static str,
        summary: &'static str,
        options: &'static [Opt],
        prepare: Prepare,
    ) -> Self {
        Self {
            name,
            usage,
            summary,
            details: "",
            options,
            introduction: None,
            prepare,
            trouble: 1,
            usage_trailer: None,
            shows: Shows::Inputs,
        }
    }

    /// Adds text to the end of the help.
    pub const fn details(mut self, details: &'static str) -> Self {
        self.details = details;
        self
    }

    /// Marks a program that the reference lacks: no recording can cover it, and no model knows it.
    pub const fn without_original(mut self, introduction: &'static str) -> Self {
        self.introduction = Some(introduction);
        self
    }

    /// Sets the status for wrong usage and other trouble.
    pub const fn trouble(mut self, status: u8) -> Self {
        self.trouble = status;
        self
    }

    /// Replaces the `Try 'NAME --help'…` line that follows a usage error.
    pub const fn usage_trailer(mut self, text: &'static str) -> Self {
        self.usage_trailer = Some(text);
        self
    }

    /// Sets which files count as shown.
    pub const fn shows(mut self, shows: Shows) -> Self {
        self.shows = shows;
        self
    }

    /// The text of `NAME --help` and of `help NAME`.
    pub fn help(&self) -> String {
        let mut help = format!("Usage: {} {}\n{}\n", self.name, self.usage, self.summary);
        let (supported, unsupported): (Vec<_>, Vec<_>) = self.options.iter().partition(|option| option.is_supported());
        let width = supported.iter().map(|option| option.spelling().len()).max().unwrap_or(0).min(30);
        if !supported.is_empty() {
            help.push('\n');
        }
        for option in supported {
            let _ = writeln!(help, "  {:width$}  {}", option.spelling(), option.text());
        }
        if !self.details.is_empty() {
            let _ = writeln!(help, "\n{}", self.details.trim_end());
        }
        if !unsupported.is_empty() {
            let names: Vec<_> = unsupported.into_iter().flat_map(Opt::names).collect();
            let _ = writeln!(help, "\nNot supported here: {}", names.join(" "));
        }
        help
    }

    /// The notice that follows a wrong option.
    pub fn supported_options(&self) -> String {
        let supported = self.options.iter().filter(|option| option.is_supported());
        let names: Vec<_> = supported.filter_map(|option| option.names().next()).collect();
        if names.is_empty() {
            return format!("{} takes no options", self.name);
        }
        format!("{0} supports {1}; `{0} --help` explains them", self.name, names.join(" "))
    }
}
