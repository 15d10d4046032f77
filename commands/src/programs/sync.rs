//! `sync`: checks its operands. There is nothing to flush, since a call's writes are stored together when it ends.

use wentle_vfs::{Errno, Permission};

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, options};

pub(super) const SPEC: Spec =
    Spec::new("sync", "[OPTION] [FILE]...", "Do nothing: writes are stored when the call ends.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Data "-d --data" "changes nothing";
        FileSystem "-f --file-system" "changes nothing";
    }
}

struct SyncFiles {
    whole_filesystem: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut data_only, mut whole_filesystem) = (false, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Data => data_only = true,
            Flag::FileSystem => whole_filesystem = true,
        }
    }
    let files = getopt.operands();
    if data_only && whole_filesystem {
        return Err(Failure::fatal("cannot specify both --data and --file-system"));
    }
    if data_only && files.is_empty() {
        return Err(Failure::fatal("--data needs at least one argument"));
    }
    Ok(Box::new(SyncFiles { whole_filesystem, files }))
}

impl Invocation for SyncFiles {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.list(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for file in &self.files {
            let is_writable = cx.fs.may(file, Permission::Write)?.is_ok();
            match (cx.fs.stat(file)?, cx.fs.may(file, Permission::Read)?) {
                (Ok(found), Err(errno)) if !is_writable || found.is_dir() => {
                    cx.action_error("error opening", file, errno)?
                }
                (Ok(found), _) if found.is_file() || found.is_dir() || self.whole_filesystem => {}
                (Ok(_), _) => cx.action_error("error syncing", file, Errno::Invalid)?,
                (Err(errno), _) => cx.action_error("error opening", file, errno)?,
            }
        }
        Ok(cx.status())
    }
}
