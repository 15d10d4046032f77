//! What `comm` and `join` share: two operands, each of which should be sorted.

use crate::{Args, Context, Failure, Result};

/// When lines that are out of order are reported.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Checking {
    /// With a warning for each file, once some line has found no partner.
    #[default]
    OnceUnpaired,
    /// At once, as a fatal error.
    Always,
    Never,
}

pub(crate) struct OrderCheck {
    checking: Checking,
    pub has_seen_unpaired: bool,
    has_warned: [bool; 2],
}

impl OrderCheck {
    pub fn new(checking: Checking) -> Self {
        Self { checking, has_seen_unpaired: false, has_warned: [false; 2] }
    }

    /// Whether disorder in this file would be reported now.
    pub fn watches(&self, side: usize) -> bool {
        match self.checking {
            Checking::OnceUnpaired => self.has_seen_unpaired && !self.has_warned[side],
            Checking::Always => true,
            Checking::Never => false,
        }
    }

    pub fn report(&mut self, cx: &mut Context<'_>, side: usize, message: Vec<u8>) -> Result<()> {
        self.has_warned[side] = true;
        if self.checking == Checking::Always { Err(Failure::fatal(message)) } else { cx.warn(message) }
    }

    /// The program's status.
    pub fn finish(self) -> Result<u8> {
        if self.has_warned.contains(&true) { Err(Failure::fatal("input is not in sorted order")) } else { Ok(0) }
    }
}

/// Exactly two operands. The programs quote an extra one differently.
pub(crate) fn two_operands(
    operands: Vec<Vec<u8>>,
    args: Args<'_>,
    quote_extra: impl FnOnce(&[u8]) -> String,
) -> Result<[Vec<u8>; 2]> {
    operands.try_into().map_err(|operands: Vec<Vec<u8>>| match operands.as_slice() {
        [_, _, extra, ..] => Failure::usage(format!("extra operand {}", quote_extra(extra))),
        [only, ..] => Failure::usage(format!("missing operand after {}", args.charset.quote(only))),
        [] => Failure::usage("missing operand"),
    })
}
