//! `sdiff`: runs `diff` in its side-by-side format, under other names for the options.

use crate::programs::wrapper::Wrapper;
use crate::{Args, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(in crate::programs) const SPEC: Spec =
    Spec::new("sdiff", "[OPTION]... OLD NEW", "Show two files side by side, as `diff -y` does.", Flag::TABLE, prepare)
        .trouble(2)
        .usage_trailer("sdiff: Try 'sdiff --help' for more information.\n");

options! {
    enum Flag {
        "--diff-program=PROGRAM" "leave it out";
        ExpandTabs "-t --expand-tabs" "print tabs as spaces";
        IgnoreAllSpace "-W --ignore-all-space" "disregard white space";
        IgnoreBlankLines "-B --ignore-blank-lines" "disregard changes of blank lines only";
        IgnoreCase "-i --ignore-case" "treat upper and lower case alike";
        IgnoreMatching "-I --ignore-matching-lines=REGEX" "disregard changes in which every line matches";
        IgnoreSpaceChange "-b --ignore-space-change" "treat all runs of white space alike";
        IgnoreTabs "-E --ignore-tab-expansion" "treat a tab like the spaces that it stands for";
        IgnoreTrailing "-Z --ignore-trailing-space" "disregard white space at the ends of lines";
        LeftColumn "-l --left-column" "print common lines on the left only";
        Minimal "-d --minimal" "find the fewest changes, however long it takes";
        "-o --output=FILE" "there is no terminal to merge on; edit the file";
        "-H --speed-large-files" "leave it out";
        StripReturns "--strip-trailing-cr" "read CRLF as LF";
        SuppressCommon "-s --suppress-common-lines" "leave out common lines";
        TabSize "--tabsize=NUM" "set tab stops every NUM columns, not 8";
        Text "-a --text" "compare binary files line by line too";
        "-v --version" "";
        Width "-w --width=NUM" "fill NUM columns, not 130";
    }
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut command = vec![bytes!["diff"]];
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        // The long names are those of diff.
        let row = Flag::FLAGS.iter().zip(Flag::TABLE).find(|(own, _)| **own == Some(flag));
        command.extend(row.and_then(|(_, row)| row.names().last()).map(Vec::from));
        command.extend(getopt.optional_value().map(Vec::from));
    }
    let operands = getopt.operands();
    let quoted = |what: &str, word: &[u8]| Failure::usage(bytes![what, args.charset.quote(word)]);
    match &operands[..] {
        [_, _] => {}
        [_, _, extra, ..] => return Err(quoted("extra operand ", extra)),
        _ => {
            let last = operands.last().or(args.words.last()).map_or(args.program, Vec::as_slice);
            return Err(quoted("missing operand after ", last));
        }
    }
    command.extend([bytes!["-y"], bytes!["--"]].into_iter().chain(operands));
    Ok(Box::new(Wrapper { command, ..Wrapper::default() }))
}
