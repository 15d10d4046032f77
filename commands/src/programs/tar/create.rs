//! Writes files into a new archive, or at the end of an old one.

use std::collections::HashMap;

use wentle_runtime::Reservation;
use wentle_vfs::{Errno, Kind, Metadata, OpenMode, path};

use super::compression::Encoder;
use super::header::{self, Account, BLOCK, Member, end_padding, padding};
use super::listing::Listing;
use super::names::{Confiner, Item, Name, Names, check_directory};
use super::read::Reader;
use super::transform::Role;
use super::{Dates, Flag, Tar, cannot, fatal, quote};
use crate::common::identity::{USER_ID, USER_NAME};
use crate::common::walk::{Links, Visit, Walk};
use crate::programs::gzip::format::INEXACT;
use crate::{Context, Failure, Input, Output, Result, bytes};

struct Writer<'t, 'a> {
    tar: &'t Tar,
    /// `None` is the standard output.
    file: Option<Output<'a>>,
    encoder: Option<Encoder>,
    length: u64,
    /// The inode of the archive, which must not go into itself.
    own_inode: Option<u64>,
    dates: Dates,
    listing: Listing<'t>,
    confiner: Confiner,
    /// The first name of each file, where one can be met twice.
    seen: Option<HashMap<u64, Vec<u8>>>,
    /// The paths and names to remove at the end, each directory after its entries.
    archived: Vec<(Vec<u8>, Vec<u8>)>,
    memory: Reservation,
}

pub(super) fn run(tar: &Tar, cx: &mut Context<'_>) -> Result<()> {
    let dates = tar.dates(cx)?;
    // Lists of names are read after a new archive is opened, and before an old one is.
    let (mut writer, names) = if tar.edits_archive() {
        let mut names = Names::gather(tar, cx)?;
        let mut writer = Writer::open(tar, cx, dates)?;
        writer.find_end(cx, &mut names)?;
        (writer, names)
    } else {
        let mut writer = Writer::open(tar, cx, dates)?;
        match Names::gather(tar, cx) {
            Ok(names) => (writer, names),
            Err(fatal @ Failure::Fatal(_)) => return writer.close(cx).and(Err(fatal)),
            Err(other) => return Err(other),
        }
    };
    let has_many = tar.items.iter().filter(|item| item.names_files()).count() > 1;
    let has_many = has_many || tar.has(Flag::FilesFrom) || tar.has(Flag::Dereference);
    writer.seen = (has_many && !tar.has(Flag::HardDereference)).then(HashMap::new);
    for name in &names.names {
        check_directory(tar, cx, &name.directory)?;
        writer.add_tree(cx, &names, name)?;
    }
    writer.finish(cx)?;
    let idle = tar.items.iter().rposition(Item::names_files).map_or(&[][..], |last| &tar.items[last + 1..]);
    if !idle.is_empty() {
        cx.error(
            "The following options were used after any non-optional arguments in archive create or update mode.  \
            These options are positional and affect only arguments that follow them.  Please, rearrange them properly.",
        )?;
    }
    idle.iter().try_for_each(|item| cx.error(bytes![item.spelling(cx).unwrap_or_default(), " has no effect"]))
}

impl<'t, 'a> Writer<'t, 'a> {
    fn open(tar: &'t Tar, cx: &mut Context<'a>, dates: Dates) -> Result<Self> {
        let appends = tar.edits_archive();
        let compressor = tar.compressor_of_suffix().filter(|_| !appends && tar.has(Flag::AutoCompress));
        let compressor = compressor.or(tar.compressor);
        let opening = if appends { OpenMode::READ_WRITE } else { OpenMode::WRITE };
        let file = tar.archive.as_ref().map(|name| cx.create(name, opening)).transpose()?;
        let mut file = file.transpose().map_err(|errno| tar.cannot_open(cx, errno, compressor))?;
        let (task, out) = (cx.task, file.as_mut().unwrap_or(&mut cx.out));
        let own_inode = out.stream().file().map(|own| own.metadata().inode);
        let encoder = compressor.map(|compressor| Encoder::start(compressor, task, out)).transpose()?;
        let (listing, memory) = (Listing::new(tar, cx), cx.reservation());
        let (confiner, seen, archived) = Default::default();
        Ok(Self { tar, file, encoder, length: 0, own_inode, dates, listing, confiner, seen, archived, memory })
    }

    /// Goes past the members of an old archive. Under `-u`, those that are up to date are taken out of `names`.
    fn find_end(&mut self, cx: &mut Context<'a>, names: &mut Names) -> Result<()> {
        let mut reader = Reader::open(self.tar, cx)?;
        while let Some(member) = reader.next(cx)? {
            if self.tar.operation == Some(Flag::Update) {
                names.drop_unchanged(cx, &member)?;
            }
        }
        if cx.status() != 0 {
            return Err(Failure::unsupported("appending to a damaged archive", "make a new one with -c"));
        }
        self.length = reader.used_blocks * BLOCK as u64;
        self.file.as_ref().and_then(|out| out.stream().file()).inspect(|own| own.seek(self.length));
        Ok(())
    }

    fn write(&mut self, cx: &mut Context<'a>, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        let (task, out) = (cx.task, self.file.as_mut().unwrap_or(&mut cx.out));
        match &mut self.encoder {
            Some(encoder) => {
                task.tick_by(bytes.len() / 16)?;
                encoder.write(out, bytes)
            }
            None => out.write(bytes),
        }
    }

    fn complain(&self, cx: &mut Context<'_>, action: &str, name: &[u8], errno: Errno) -> Result<()> {
        if self.tar.has(Flag::IgnoreFailedRead) {
            return cx.warn(bytes![quote(cx, name), ": Warning: Cannot ", action, ": ", errno]);
        }
        cx.error(cannot(cx, action, name, errno))
    }

    fn add_tree(&mut self, cx: &mut Context<'a>, names: &Names, root: &Name) -> Result<()> {
        let text = path::trim_slashes(&root.text);
        let start = if text.is_empty() { Vec::new() } else { path::join(&root.directory, text) };
        let mut walk =
            Walk::new(cx.fs, &start, if self.tar.has(Flag::Dereference) { Links::Always } else { Links::Never });
        while let Some(visit) = walk.advance()? {
            let name = if walk.depth() == 0 { text.to_vec() } else { path::join(text, walk.relative_path()) };
            if names.excludes(&name, root.exclusions, cx.task)? {
                walk.prune();
                continue;
            }
            let stored = match visit {
                Visit::Leave | Visit::Unreadable(_) => Vec::new(),
                _ => {
                    let safe_name = self.confiner.confine(self.tar, cx, &name, "member names")?;
                    self.tar.transform.apply(&safe_name, Role::Member, cx.task)?
                }
            };
            let is_done = match (visit, walk.metadata().copied()) {
                (Visit::Missing(errno), _) => self.complain(cx, "stat", &name, errno).map(|()| false)?,
                (Visit::Dangling | Visit::Cycle, _) => {
                    return Err(Failure::unsupported("`tar -h` on a broken or circular link", "exclude the link"));
                }
                (Visit::Leaf | Visit::Enter, Some(metadata)) => {
                    let is_added = self.add(cx, &walk, metadata, &name, stored)?;
                    if !is_added || root.matching.is_flat {
                        walk.prune();
                    }
                    is_added && visit == Visit::Leaf
                }
                _ => visit == Visit::Leave,
            };
            if is_done && self.tar.has(Flag::RemoveFiles) {
                self.memory.grow(2 * (size_of::<Vec<u8>>() + walk.path().len()))?;
                self.archived.push((walk.path().to_vec(), name));
            }
        }
        Ok(())
    }

    fn describe(&self, cx: &Context<'_>, metadata: Metadata, name: Vec<u8>) -> Member {
        let tar = self.tar;
        let account = |chosen: &Option<Account>| {
            let account = chosen.clone().unwrap_or(Account { name: USER_NAME.into(), id: USER_ID.into() });
            if tar.has(Flag::NumericOwner) { Account { name: Vec::new(), ..account } } else { account }
        };
        let own_time = metadata.modified.seconds();
        let modified =
            self.dates.mtime.filter(|&time| !tar.has(Flag::ClampMtime) || time < own_time).unwrap_or(own_time);
        let mode = tar
            .mode
            .as_ref()
            .map_or(metadata.mode, |change| change.apply(metadata.mode, metadata.is_dir(), cx.fs.umask));
        Member { name, mode, modified, owner: account(&tar.owner), group: account(&tar.group), ..Member::default() }
    }

    /// Adds the file that `walk` is at, and says whether that could be done.
    fn add(
        &mut self,
        cx: &mut Context<'a>,
        walk: &Walk<'_>,
        metadata: Metadata,
        name: &[u8],
        stored: Vec<u8>,
    ) -> Result<bool> {
        if Some(metadata.inode) == self.own_inode && self.encoder.is_some() {
            // The real tar has a child create a compressed archive, and has usually read the directory by then.
            return Ok(false);
        } else if Some(metadata.inode) == self.own_inode {
            return cx.warn(bytes![quote(cx, name), ": file is the archive; not dumped"]).map(|()| false);
        }
        let changed = if self.tar.has(Flag::Newer) { metadata.changed } else { metadata.modified };
        if !metadata.is_dir() && metadata.modified.max(changed).seconds() < self.dates.threshold {
            let unchanged = bytes![quote(cx, name), ": file is unchanged; not dumped"];
            return if self.tar.verbosity > 0 { cx.warn(unchanged) } else { Ok(()) }.map(|()| false);
        }
        let mut shown = if self.tar.has(Flag::ShowTransformed) { stored.clone() } else { name.to_vec() };
        let (mut member, mut content) = (self.describe(cx, metadata, stored), None);
        let earlier = self.seen.as_ref().and_then(|seen| seen.get(&metadata.inode)).cloned();
        let opened = match (metadata.kind, earlier) {
            (Kind::Directory, _) => {
                member.kind = header::DIRECTORY;
                for name in [&mut member.name, &mut shown].into_iter().filter(|name| !name.ends_with(b"/")) {
                    name.push(b'/');
                }
                cx.fs.may(walk.path(), wentle_vfs::Permission::Read)?
            }
            (_, Some(earlier)) => {
                (member.kind, member.target) = (header::HARD_LINK, earlier);
                Ok(())
            }
            (Kind::Link, None) => {
                member.kind = header::LINK;
                cx.fs.read_link(walk.path())?.map(|target| member.target = target)
            }
            (Kind::File, None) => {
                (member.kind, member.size) = (header::FILE, metadata.size);
                cx.open(walk.path())?.map(|input| content = Some(input))
            }
            _ => return Err(Failure::unsupported("archiving a device or a pipe", "copy it to a file first")),
        };
        if let Err(errno) = opened {
            return self.complain(cx, "open", name, errno).map(|()| false);
        }
        if member.kind == header::LINK {
            member.target = self.tar.transform.apply(&member.target, Role::LinkTarget, cx.task)?;
        }
        self.write(cx, &member.encode(self.tar.format)?)?;
        // The listing has the file's own time, whatever `--mtime` says.
        member.modified = metadata.modified.seconds();
        self.listing.print(cx, &member, &shown)?;
        if let Some(input) = content {
            self.copy(cx, input, member.size)?;
        }
        if let Some(seen) = self.seen.as_mut().filter(|_| matches!(member.kind, header::FILE | header::LINK)) {
            self.memory.grow(size_of::<(u64, Vec<u8>)>() + name.len())?;
            let target = self.confiner.confine(self.tar, cx, name, "hard link targets")?;
            seen.insert(metadata.inode, self.tar.transform.apply(&target, Role::HardLinkTarget, cx.task)?);
        }
        Ok(true)
    }

    fn copy(&mut self, cx: &mut Context<'a>, mut input: Input<'_>, size: u64) -> Result<()> {
        let mut left = size;
        while left > 0 {
            let block = input.block()?.ok_or_else(|| Failure::unsupported("archiving a file that shrinks", ""))?;
            let block = &block[..left.min(block.len() as u64) as usize];
            self.write(cx, block)?;
            left -= block.len() as u64;
        }
        self.write(cx, &[0; BLOCK][..padding(size)])
    }

    fn close(&mut self, cx: &mut Context<'a>) -> Result<()> {
        if matches!(&self.encoder, Some(Encoder::Gzip(encoder)) if encoder.is_inexact()) {
            cx.notice(INEXACT);
        }
        let out = self.file.as_mut().unwrap_or(&mut cx.out);
        self.encoder.take().map(|encoder| encoder.finish(out)).transpose()?;
        out.flush().map_err(|failure| match (failure, &self.tar.archive) {
            (Failure::Write(errno), Some(name)) => fatal(cannot(cx, "write", name, errno)),
            (other, _) => other,
        })
    }

    fn finish(mut self, cx: &mut Context<'a>) -> Result<()> {
        self.write(cx, &vec![0; end_padding(self.length)])?;
        self.close(cx)?;
        for (place, name) in self.archived {
            let (action, removed) = match cx.fs.remove_file(&place)? {
                Err(Errno::IsDirectory) => ("rmdir", cx.fs.remove_dir(&place)?),
                other => ("unlink", other),
            };
            removed.or_else(|errno| cx.error(cannot(cx, action, &name, errno)))?;
        }
        Ok(())
    }
}
