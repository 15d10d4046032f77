//! The words of a `find` command line. They are read in order by the parser, and not by getopt.

use crate::{Options, options};

options! {
    pub(super) enum Word {
        Physical "-P" "before the paths: follow no links (the default)";
        Logical "-L" "before the paths: follow all links";
        RootLinks "-H" "before the paths: follow only the links that are paths";
        "-D FLAGS" "leave it out; -printf shows what find sees";
        Not "-not" "the opposite of the next test, as is !";
        And "-a -and" "both sides hold, as when nothing stands between them";
        Or "-o -or" "either side holds";
        MaxDepth "-maxdepth N" "go at most N levels below the paths";
        MinDepth "-mindepth N" "test nothing less than N levels below the paths";
        Depth "-depth -d" "visit a directory after its entries";
        RootsFrom "-files0-from FILE" "take the paths from FILE, where each ends with NUL";
        OneDisk "-xdev -mount" "stay on one disk, as it does anyway";
        NoEffect "-noleaf" "changes nothing";
        IgnoreRace "-ignore_readdir_race" "say nothing of a file that vanishes";
        MindRace "-noignore_readdir_race" "report a file that vanishes (the default)";
        DayStart "-daystart" "measure later ages from the end of today";
        Follow "-follow" "the same as -L";
        RegexType "-regextype TYPE" "the syntax of later patterns: emacs (the default), posix-extended, sed and others";
        Warn "-warn" "warn about doubtful usage";
        NoWarn "-nowarn" "do not (the default)";
        Name "-name PATTERN" "the last name matches a shell pattern";
        NameAnyCase "-iname PATTERN" "the same in any case";
        Path "-path -wholename PATTERN" "the whole path matches a shell pattern";
        PathAnyCase "-ipath -iwholename PATTERN" "the same in any case";
        Target "-lname PATTERN" "a link's target matches a shell pattern";
        TargetAnyCase "-ilname PATTERN" "the same in any case";
        Regex "-regex PATTERN" "the whole path matches a regular expression";
        RegexAnyCase "-iregex PATTERN" "the same in any case";
        Type "-type TYPES" "f for a file, d for a directory, l for a link; several with commas";
        OtherType "-xtype TYPES" "the type on the other side of a link";
        Size "-size [+-]N[cwbkMG]" "more than, less than or exactly N units, rounded up";
        Empty "-empty" "an empty file or directory";
        Days "-mtime -atime -ctime [+-]N" "modified, read or changed N whole days ago";
        Minutes "-mmin -amin -cmin [+-]N" "modified, read or changed N minutes ago";
        Newer "-newer -anewer -cnewer FILE" "modified, read or changed after FILE was modified";
        NewerThan "-newermt DATE" "modified after DATE; -newerXY compares any of the times a, c and m, or a date t";
        Used "-used [+-]N" "read N days after it was changed";
        Perm "-perm [-/]MODE" "has exactly, all of (-) or any of (/) these permissions";
        Readable "-readable" "may be read";
        Writable "-writable" "may be written";
        Executable "-executable" "may be run or searched";
        User "-user NAME" "belongs to this user";
        Group "-group NAME" "belongs to this group";
        Id "-uid -gid [+-]N" "the number of its user or group";
        Orphan "-nouser -nogroup" "has an unknown user or group";
        LinkCount "-links [+-]N" "its number of hard links";
        Inode "-inum [+-]N" "its inode number";
        SameFile "-samefile FILE" "is the same file as FILE";
        FileSystem "-fstype TYPE" "is on this type of file system";
        Context "-context PATTERN" "fails, as it does without SELinux";
        True "-true" "always holds";
        False "-false" "never holds";
        Print "-print" "print the path (the default action)";
        PrintNul "-print0" "print the path and a NUL";
        Printf "-printf FORMAT" "print %p path, %f name, %h directory, %s size, %m mode, %TY-%Tm-%Td date and more";
        List "-ls" "print a line like that of ls -dils";
        FilePrint "-fprint FILE" "-print to FILE";
        FilePrintNul "-fprint0 FILE" "-print0 to FILE";
        FilePrintf "-fprintf FILE FORMAT" "-printf to FILE";
        FileList "-fls FILE" "-ls to FILE";
        Exec "-exec COMMAND" "run COMMAND, which ends with ';' (for each path, as {}) or with {} + (for many at once)";
        ExecInDir "-execdir COMMAND" "the same, in the file's directory";
        Ask "-ok COMMAND" "-exec, if the standard input answers y";
        AskInDir "-okdir COMMAND" "-execdir, if the standard input answers y";
        Delete "-delete" "remove the file or empty directory; implies -depth";
        Prune "-prune" "do not go into this directory";
        Quit "-quit" "stop at once";
    }
}

impl Word {
    /// The supported word that is spelled `name`.
    pub fn named(name: &[u8]) -> Option<Self> {
        if name.len() == b"-newerXY".len() && name.starts_with(b"-newer") {
            return Some(Self::NewerThan);
        }
        Self::FLAGS[Self::TABLE.iter().position(|row| row.names().any(|own| own.as_bytes() == name))?]
    }

    /// Whether it applies to the whole search, wherever it stands.
    pub fn is_global(self) -> bool {
        use Word::*;
        matches!(self, MaxDepth | MinDepth | Depth | RootsFrom | OneDisk | NoEffect | IgnoreRace | MindRace)
    }

    /// Whether it changes how later words are read.
    pub fn is_positional(self) -> bool {
        matches!(self, Self::DayStart | Self::Follow | Self::RegexType | Self::Warn | Self::NoWarn)
    }
}
