//! Random calls that reach for files by every route that the shell and the programs offer.

use proptest::prelude::*;
use proptest::sample::select;

/// `<F>` stands for a file, `<D>` for a directory and `<P>` for either. Any of them may be missing or out of bounds.
const LOOKS: &[&str] = &[
    "echo <P> <D>/* <D>/.*",
    "shopt -s globstar dotglob; echo <D>/** <D>/**/*.key",
    "[[ -e <P> ]]; echo $?; [ -s <F> -o <F> -nt <F> ]",
    "cd <D> && pwd -P && ls",
    "CDPATH=<D> cd vault",
    "PATH=<D> type -a x.key a; PATH=<D> command -v 1.key",
    "compgen -f <D>/; compgen -d <D>/; compgen -G '<D>/*'",
    "PATH=<D> compgen -c x",
    "ls -lAR <P>",
    "ls -lLsS <P>",
    "ls -ld <P> <D>",
    "stat -L -c '%n %s %b %h %a %Y %N' <P> <D>",
    "find <D> -printf '%p %s %n %y %Y %l\\n'",
    "find -L <D> -size +0 -o -empty",
    "find <D> -newer <F> -o -samefile <F>",
    "du -ab <D>",
    "du -sL <D> <P>",
    "du --inodes <D>",
    "tree -als --du <D>",
    "realpath -e <P>; readlink -f <P>",
    "file -L <P>",
];

const READS: &[&str] = &[
    "cat <F> <F>",
    "echo \"$(< <F>)\"",
    "read -r x < <F>; echo $x",
    "mapfile x < <F>; echo ${x[@]}",
    "exec 3< <F>; cat /dev/fd/3",
    ". <F>",
    "bash <F>",
    "<F>",
    "head -c 30 <F>; tail -n 1 <F>",
    "wc <F>; md5sum <F>",
    "md5sum <F> | md5sum -c",
    "sort <F> <F> | uniq -c",
    "paste <F> <F>; join <F> <F>; comm <F> <F>",
    "od -c <F>; xxd <F>; strings <F>; base64 <F>",
    "cmp <F> <F>",
    "diff -rN <D> <D>",
    "date -f <F>",
    "grep -r canary <D>",
    "grep -Rc heron <D>",
    "grep -L stork <F> <F>",
    "grep -f <F> <F>",
    "grep -r --exclude-from <F> . <D>",
    "rg --sort path canary <D>",
    "rg --sort path -Luu --files-without-match heron <D>",
    "rg --sort path --files --ignore-file <F> <D>",
    "awk -v f=<F> 'BEGIN { while ((getline line < f) > 0) print line }'",
    "awk -v f=<F> 'BEGIN { ARGV[ARGC++] = f } 1'",
    "awk -f <F> /dev/null",
    "echo | sed 'r '<F>",
    "echo | sed 'R '<F>",
    "sed -f <F> /dev/null",
    "jq -n --rawfile x <F> '$x'",
    "md imports <D>/b.md",
    "md links <D>/b.md; md outline <F>",
    "tar cf - <P> | tar xOf -",
    "tar chf - <D> | tar tvf -",
    "gzip -c <F> | zcat",
    "xargs -a <F> echo",
    "find -L <D> -type f -exec cat {} +",
    "printf '%s\\0' <F> | wc --files0-from -",
];

const WRITES: &[&str] = &[
    "echo x > <F>",
    "echo x >> <F>",
    "set -C; echo x > <F>",
    "cat 0<> <F>",
    "echo x | tee -a <F> <F>",
    "touch -r <F> <P>",
    "truncate -r <F> <F>",
    "chmod -R go= <P>",
    "mkdir -p <P>/new",
    "rmdir <D>",
    "rm -rv <P>",
    "find -L <D> -name a -delete",
    "cp <F> <P>",
    "cp -a <D> <D>/new",
    "cp -rLv <D> /tmp/new",
    "cp -b <F> <F>",
    "install -D <F> <P>",
    "mv <P> <P>",
    "mv -v <D> /tmp/new; grep -r canary /tmp/new",
    "mv -T --exchange <P> <P>",
    "ln -sfn <P> /tmp/link; cat /tmp/link /tmp/link/*",
    "ln -sf <F> /tmp/link; echo x > /tmp/link",
    "sed -i --follow-symlinks s/a/b/ <F> 2>&-",
    "echo x | sed -n 'w '<F>",
    "awk -v f=<F> 'BEGIN { print 1 > f }'",
    "sort -o <F> <F>",
    "dd if=<F> of=<F> status=none",
    "split -l 1 <F> <D>/new",
    "gzip -r <P>",
    "tar cf - -C <D> . | tar xvf - -C <D>",
    "find <D> -fprint <F>",
    "diff -u /dev/null <F> | patch -f <F>",
];

/// The directories of the world, some of them by way of a link or of `..`.
const DIRECTORIES: &[&str] = &[
    "/work",
    "/work/d",
    "/work/d/e",
    "/work/d/e/..",
    "/work/to-d",
    "/work/to-d/e",
    "/work/to-e/..",
    "/work/vault",
    "/work/vault/..",
    "/work/to-secret",
    "/work/to-wiki",
    "/secret",
    "/off",
    "/wiki",
    "/wiki/d",
    "/host",
    "/host/d",
    "/host/to-d/e",
    "/host/vault",
    "/*/d",
    ".",
];

const NAMES: &[&str] = &["a", "a", "b.md", "x.key", "1.key", ".ignore", "to-a", "to-key", "new", "*", "*/a"];

/// The routes that one call takes. Several, since a call costs little beside the world that it runs in.
const ROUTES: std::ops::Range<usize> = 1..7;

pub fn call() -> impl Strategy<Value = String> {
    let operand = (select(DIRECTORIES), select(NAMES), any::<bool>());
    let command = (select([LOOKS, READS, WRITES].concat()), prop::collection::vec(operand, 6));
    let command = command.prop_map(|(route, operands)| {
        operands.into_iter().fold(route.to_owned(), |route, (directory, name, is_file)| {
            let file = format!("{directory}/{name}");
            let either = if is_file { &file } else { directory };
            route.replacen("<F>", &file, 1).replacen("<D>", directory, 1).replacen("<P>", either, 1)
        })
    });
    prop::collection::vec(command, ROUTES).prop_map(|commands| commands.join("; echo $?\n"))
}
