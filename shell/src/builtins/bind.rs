//! `bind`. There is no line editor, so what a start-up file binds or sets has no effect, as in bash without a terminal.

use bstr::ByteSlice;
use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;

pub static BIND: Builtin = Builtin::new(
    "bind",
    "[-lpsvPSVX] [-m keymap] [-f filename] [-q name] [-u name] [-r keyseq] [-x keyseq:shell-command] \
    [keyseq:readline-function or readline-command]",
    "Accepts key bindings and settings, which have no effect: there is no line editor.",
    bind,
);

const KEYMAPS: &str = "emacs emacs-standard emacs-meta emacs-ctlx vi vi-move vi-command vi-insert";

/// The variables of readline that take any value.
const FREE_VARIABLES: &str = "bind-tty-special-chars blink-matching-paren byte-oriented colored-completion-prefix \
    colored-stats comment-begin completion-display-width completion-ignore-case completion-map-case \
    completion-prefix-display-length completion-query-items convert-meta disable-completion echo-control-characters \
    emacs-mode-string enable-active-region enable-bracketed-paste enable-keypad enable-meta-key expand-tilde \
    force-meta-prefix history-preserve-point horizontal-scroll-mode input-meta keyseq-timeout mark-directories \
    mark-modified-lines mark-symlinked-directories match-hidden-files menu-complete-display-prefix meta-flag \
    output-meta page-completions prefer-visible-bell print-completions-horizontally revert-all-at-newline \
    search-ignore-case show-all-if-ambiguous show-all-if-unmodified show-mode-in-prompt skip-completed-text \
    vi-cmd-mode-string vi-ins-mode-string visible-stats";

fn bind(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    if !shell.state.is_interactive {
        args.warn(shell, "warning: line editing not enabled")?;
    }
    let options = args.options("lpsvPSVXm:f:q:u:r:x:")?;
    if let Some(letter) = options.last_of(b"lpsvPSVXfqu") {
        return Err(unsupported(&[b'-', letter]));
    }
    if let Some(keymap) = options.value(b'm').filter(|keymap| !is_among(keymap, KEYMAPS)) {
        return Err(Failure::error(bytes!["`", keymap, "': invalid keymap name"]));
    }
    match options.value(b'x') {
        Some(binding) if !binding.trim_ascii_start().starts_with(b"\"") => {
            return Err(Failure::error(bytes![binding, ": first non-whitespace character is not `\"'"]));
        }
        Some(binding) if !binding.contains_str("\":") => return Err(unsupported(binding)),
        _ => {}
    }
    options.operands.iter().find(|line| !is_accepted(line)).map_or(Ok(0), |line| Err(unsupported(line)))
}

/// Whether readline is known to take `line` without a word.
fn is_accepted(line: &[u8]) -> bool {
    match line.fields_with(|character| character.is_ascii_whitespace()).collect::<Vec<_>>()[..] {
        [b"set", b"bell-style", value] => is_among(value, "none off audible on visible"),
        [b"set", b"keymap", value] => is_among(value, KEYMAPS),
        [b"set", name, ..] => is_among(name, FREE_VARIABLES),
        [[b'"', ..], ..] => line.contains_str("\":"),
        [key, ..] => key.contains(&b':'),
        [] => true,
    }
}

fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(word))
}

fn unsupported(what: &[u8]) -> Failure {
    Stop::unsupported(format_args!("`bind {}`", what.as_bstr()), "there is no line editor").into()
}
