//! The most that each program can do whatever its arguments, for a call whose arguments are not all known yet.

use wentle_vfs::Access;

use crate::Spec;

/// What no argument, input or variable can take a program beyond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ability {
    /// It touches no path.
    Prints,
    /// It looks at names and attributes.
    Lists,
    /// It reads and lists.
    Reads,
    /// It writes too, but starts no command.
    Writes,
    /// It can start commands.
    Anything,
}

/// A program that is left out here is taken to be able to do anything.
const PROGRAMS: [(Ability, &str); 4] = [
    (
        Ability::Prints,
        "basename clear dirname echo expr factor false groups hostname id logname nproc numfmt printenv printf seq sleep tput tr true \
         tty uname users who whoami yes",
    ),
    (Ability::Lists, "[ dir ls pwd readlink realpath stat sync test vdir which"),
    (
        Ability::Reads,
        "base32 base64 bc cat cksum cmp column comm cut date diff du expand file fmt fold grep head hexdump join jq md \
         md5sum nl od paste pr rev rg sha1sum sha224sum sha256sum sha384sum sha512sum strings sum tac tail tsort unexpand wc \
         zcat",
    ),
    (
        Ability::Writes,
        "bunzip2 bzcat bzip2 chgrp chmod chown cp csplit dd gunzip gzip install ln mkdir mktemp mv patch rm rmdir \
         shred shuf sort tar tee touch tree truncate uniq unlink xxd",
    ),
];

impl Ability {
    /// The kinds of access that it comes to, where reading stands for listing too.
    pub fn accesses(self) -> &'static [Access] {
        match self {
            Self::Prints => &[],
            Self::Lists => &[Access::List],
            Self::Reads => &[Access::Read],
            Self::Writes | Self::Anything => &[Access::Read, Access::Write],
        }
    }
}

impl Spec {
    /// The most that the program can do.
    pub fn ability(&self) -> Ability {
        let row = PROGRAMS.iter().find(|(_, names)| names.split(' ').any(|name| name == self.name));
        row.map_or(Ability::Anything, |&(ability, _)| ability)
    }
}
