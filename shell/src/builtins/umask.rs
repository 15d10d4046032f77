//! `umask`.

use wentle_commands::bytes;
use wentle_commands::common::mode::permission_letters;
use wentle_commands::common::mode_change::ModeChange;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;

pub static UMASK: Builtin = Builtin::new(
    "umask",
    "[-p] [-S] [mode]",
    "Prints or sets the permissions that new files do not get. -S prints those that they do get, in letters.",
    umask,
);

fn umask(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("Sp")?;
    if let Some(mode) = options.operands.first() {
        shell.state.umask = parse(mode, shell.state.umask)? & 0o777;
    }
    let mask = shell.state.umask;
    let as_command = options.has(b'p') && options.operands.is_empty();
    if options.has(b'S') {
        let letters = permission_letters(!mask & 0o777);
        let classes = letters.chunks(3).zip(*b"ugo").map(|(letters, class)| {
            [class, b'=']
                .into_iter()
                .chain(letters.iter().copied().filter(|&letter| letter != b'-'))
                .collect::<Vec<_>>()
        });
        shell.print(bytes![if as_command { "umask -S " } else { "" }, bstr::join(",", classes), "\n"])?;
    } else if options.operands.is_empty() {
        shell.print(format!("{}{mask:04o}\n", if as_command { "umask " } else { "" }))?;
    }
    Ok(0)
}

fn parse(mode: &[u8], mask: u32) -> Outcome<u32> {
    if mode.first().is_some_and(u8::is_ascii_digit) {
        let octal = str::from_utf8(mode).ok().and_then(|digits| u32::from_str_radix(digits, 8).ok());
        let out_of_range = || Failure::error(bytes![mode, ": octal number out of range"]);
        return octal.filter(|&octal| octal <= 0o7777).ok_or_else(out_of_range);
    }
    mode.split(|&byte| byte == b',').try_for_each(|clause| check_clause(clause, mode))?;
    Ok(ModeChange::parse(mode).map_or(mask, |change| !change.apply(!mask & 0o777, false, 0)))
}

/// Bash takes less than `chmod` does: one operator a clause, and only `r`, `w` and `x`.
fn check_clause(clause: &[u8], mode: &[u8]) -> Outcome<()> {
    let invalid = |byte: u8, what: &str| Err(Failure::error(bytes!["`", [byte], "': invalid symbolic mode ", what]));
    match &clause[clause.iter().take_while(|class| b"ugoa".contains(class)).count()..] {
        [b'+' | b'-' | b'=', letters @ ..] => {
            letters.iter().find(|letter| !b"rwx".contains(letter)).map_or(Ok(()), |&other| invalid(other, "character"))
        }
        [other, ..] => invalid(*other, "operator"),
        [] if clause.as_ptr_range().end == mode.as_ptr_range().end => invalid(0, "operator"),
        [] => invalid(b',', "operator"),
    }
}
