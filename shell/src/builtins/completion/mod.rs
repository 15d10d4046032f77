//! `compgen`, which lists names, and `complete` and `compopt`, which only keep what they are told: nothing is typed here.

mod actions;
mod generate;
mod recipe;

use std::sync::Arc;

use wentle_commands::bytes;

pub use self::recipe::Recipe;
use super::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;
use crate::variables::bucket;

pub static COMPGEN: Builtin = Builtin::new(
    "compgen",
    "[-abcdefgjksuv] [-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-C command] [-X filterpat] \
     [-P prefix] [-S suffix] [word]",
    "Lists the variables (-v), functions (-A function), commands (-c), files (-f) or words (-W) that start with a word.",
    compgen,
);
pub static COMPLETE: Builtin = Builtin::new(
    "complete",
    "[-abcdefgjksuv] [-pr] [-DEI] [-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-C command] \
     [-X filterpat] [-P prefix] [-S suffix] [name ...]",
    "Keeps or prints how a command's arguments would be completed at a terminal.",
    complete,
);
pub static COMPOPT: Builtin = Builtin::new(
    "compopt",
    "[-o|+o option] [-DEI] [name ...]",
    "Changes or prints the options of `complete`.",
    compopt,
);

/// The size of bash's table of completions, which decides the order of a listing.
const BUCKETS: u32 = 512;

/// The options that stand for a name, and the names that bash files them under.
const OCCASIONS: [(u8, &str); 3] = [(b'D', "_DefaultCmD_"), (b'E', "_EmptycmD_"), (b'I', "_InitialWorD_")];

fn compgen(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("abcdefgjksuvo:A:G:W:P:S:X:F:C:")?;
    if options.given.is_empty() {
        return Ok(0);
    }
    let recipe = Recipe::new(&options.given)?;
    for letter in b"FC".iter().filter(|&&letter| options.has(letter)) {
        args.warn(shell, bytes!["warning: -", [*letter], " option may not work as you expect"])?;
    }
    let words = recipe.generate(shell, options.operands.first().map_or(&[], Vec::as_slice))?;
    words.iter().try_for_each(|word| shell.print(bytes![word, "\n"]))?;
    Ok(u8::from(words.is_empty()))
}

fn complete(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("abcdefgjko:prsuvA:G:W:P:S:X:F:C:DEI")?;
    let recipe = Recipe::new(&options.given)?;
    let names = names(|letter| options.has(letter), options.operands);
    if options.has(b'p') || options.given.is_empty() && names.is_empty() {
        let mut all: Vec<_> = shell.state.completions.keys().rev().cloned().collect();
        all.sort_by_key(|name| bucket(name, BUCKETS));
        return for_each(shell, args, if names.is_empty() { &all } else { &names }, |shell, name, index| {
            shell.print(bytes!["complete ", shell.state.completions[index].as_options(), shown(name), "\n"])
        });
    }
    match (options.has(b'r'), names.is_empty()) {
        (true, true) => shell.state.completions = Arc::default(),
        (true, false) => {
            return for_each(shell, args, &names, |shell, _, index| {
                Arc::make_mut(&mut shell.state.completions).shift_remove_index(index);
                Ok(())
            });
        }
        (false, true) => return Err(Failure::Usage(Vec::new())),
        (false, false) => {
            let held: usize = shell.state.completions.iter().map(|(name, recipe)| name.len() + recipe.size()).sum();
            shell.make_room(held.saturating_add(recipe.size().saturating_mul(names.len())))?;
            Arc::make_mut(&mut shell.state.completions).extend(names.into_iter().map(|name| (name, recipe.clone())));
        }
    }
    Ok(0)
}

fn compopt(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    // `+o` is read as `-O`.
    let words: Vec<_> =
        args.words.iter().map(|word| if word == b"+o" { b"-O".to_vec() } else { word.clone() }).collect();
    let options = Args { words: &words, ..args }.options("o:O:DEI")?;
    let mut changes = Vec::new();
    for &(letter, name) in options.given.iter().filter(|(letter, _)| b"oO".contains(letter)) {
        changes.push((recipe::option_named(name)?, letter == b'o'));
    }
    let names = names(|letter| options.has(letter), options.operands);
    if names.is_empty() {
        return Err(Failure::error("not currently executing completion function"));
    }
    for_each(shell, args, &names, |shell, name, index| {
        if changes.is_empty() {
            return shell.print(bytes!["compopt ", shell.state.completions[index].switches(), shown(name), "\n"]);
        }
        let recipe = &mut Arc::make_mut(&mut shell.state.completions)[index];
        changes.iter().for_each(|&(option, on)| recipe.switch(option, on));
        Ok(())
    })
}

fn names(has: impl Fn(u8) -> bool, operands: &[Vec<u8>]) -> Vec<Vec<u8>> {
    OCCASIONS.iter().find(|(letter, _)| has(*letter)).map_or_else(|| operands.to_vec(), |&(_, name)| vec![name.into()])
}

fn shown(name: &[u8]) -> Vec<u8> {
    let occasion = OCCASIONS.iter().find(|(_, filed)| filed.as_bytes() == name);
    occasion.map_or_else(|| recipe::quoted_if_needed(name), |&(letter, _)| vec![b'-', letter])
}

/// Does `work` on the completion of each name, and reports those that have none.
fn for_each(
    shell: &mut Interpreter<'_>,
    args: Args<'_>,
    names: &[Vec<u8>],
    work: impl Fn(&mut Interpreter<'_>, &[u8], usize) -> Outcome<()>,
) -> Outcome {
    let mut status = 0;
    for name in names {
        match shell.state.completions.get_index_of(name) {
            Some(index) => work(shell, name, index)?,
            None => status = args.warn(shell, bytes![name, ": no completion specification"]).map(|()| 1)?,
        }
    }
    Ok(status)
}
