//! `cp`: copies files and trees. A copy shares its source's chunks, so it takes no space until one of them changes.

mod options;
mod parents;

use wentle_vfs::{Access, path};

use self::options::{Flag, prepare};
use crate::common::backup::BackupOptions;
use crate::common::copy::{Copier, Method, Removing, Settings};
use crate::common::destination::{Operands, below, inside};
use crate::common::directories::leading_directories;
use crate::common::walk::Links;
use crate::{Context, Effects, Failure, Invocation, Options, Reach, Result, Shows, Spec};

pub(super) const SPEC: Spec =
    Spec::new("cp", "[OPTION]... SOURCE... DEST", "Copy a file to DEST, or several into it.", Flag::TABLE, prepare)
        .shows(Shows::Marked);

struct Cp {
    settings: Settings,
    backup: BackupOptions,
    operands: Operands,
    keeps_parents: bool,
    strips_slashes: bool,
}

/// The entries of `x/..` go into the directory itself, and not above it.
fn place_in(directory: &[u8], source: &[u8]) -> Vec<u8> {
    inside(directory, if path::file_name(source) == b".." { b"." } else { source })
}

impl Invocation for Cp {
    fn effects(&self, effects: &mut Effects) {
        let reach = if self.settings.is_recursive { Reach::Subtree } else { Reach::Path };
        let access = if self.settings.method == Method::Link { Access::List } else { Access::Read };
        for source in &self.operands.sources {
            effects.add(access, reach, source);
            for parent in leading_directories(source).filter(|_| self.keeps_parents) {
                effects.write(&below(&self.operands.target, parent));
            }
        }
        let place = if self.keeps_parents { below } else { place_in };
        if self.settings.is_recursive || self.settings.method == Method::Link || self.settings.links == Links::Never {
            effects.linking(|effects| self.operands.effects(effects, reach, place));
        } else {
            self.operands.effects(effects, reach, place);
        }
        self.backup.effects(effects);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let backup = self.backup.resolve(cx)?;
        let Operands { sources, target, .. } = &self.operands;
        if !self.operands.target_is_directory(cx)? {
            if self.keeps_parents {
                return Err(Failure::usage("with --parents, the destination must be a directory"));
            }
            // `cp -fb a a` is how one asks for a backup alone.
            if let Some(backup) = backup.as_ref().filter(|_| self.settings.removing == Removing::IfUnwritable)
                && sources[0] == *target
                && cx.fs.stat(target)?.is_ok_and(|file| file.is_file())
                && let Ok(name) = backup.name(cx, target)?
            {
                return Ok((!Copier::new(cx, self.settings, None).transfer(target, &name)?).into());
            }
            return Ok((!Copier::new(cx, self.settings, backup).transfer(&sources[0], target)?).into());
        }
        let mut copier = Copier::new(cx, self.settings, backup);
        let mut is_ok = true;
        for source in sources {
            let source = if self.strips_slashes { path::trim_slashes(source) } else { source };
            is_ok &= if self.keeps_parents {
                parents::copy(&mut copier, self.settings, source, target)?
            } else {
                copier.transfer(source, &place_in(target, source))?
            };
        }
        Ok(cx.status().max((!is_ok).into()))
    }
}
