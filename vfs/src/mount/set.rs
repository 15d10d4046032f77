//! A checked set of mounts, with its host folders open and its patterns compiled.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::Dir;
use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};

use super::{AccessLevel, HostWrites, Mount, Origin, Rule, Source};
use crate::{Overlay, path};

/// The store's directories that exist unless a mount takes their place.
const DEFAULTS: [&[u8]; 2] = [b"/home/agent", b"/tmp"];
/// Where the devices and the programs are.
const RESERVED: [&[u8]; 3] = [b"/dev", b"/bin", b"/usr/bin"];

/// Why a set of mounts was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MountError {
    /// The path cannot name a directory of the tree.
    #[error("cannot mount at '{path}': {reason}")]
    #[non_exhaustive]
    BadPath {
        /// The mount's path.
        path: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// Two mounts have this path.
    #[error("two mounts are at '{0}'")]
    Duplicate(String),
    /// A host folder could not be opened.
    #[error("cannot mount the folder '{}': {source}", folder.display())]
    #[non_exhaustive]
    Folder {
        /// The folder on the host.
        folder: PathBuf,
        /// What the host's system said.
        source: std::io::Error,
    },
    /// A rule's pattern is not a glob.
    #[error("the mount at '{path}' has a bad pattern '{pattern}': {reason}")]
    #[non_exhaustive]
    BadPattern {
        /// The mount's path.
        path: String,
        /// The pattern as it was given.
        pattern: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The mount at this path allows writes, but its source is read-only.
    #[error("the mount at '{0}' allows writes, but its source is read-only")]
    ReadOnlySource(String),
    /// The mount at this path has an overlay, but is not a host folder.
    #[error("the mount at '{0}' is not a host folder, so it cannot have an overlay")]
    NotAFolder(String),
    /// The store's overlay at this path is of another folder.
    #[error("the store holds changes to '{}' at '{path}'; apply or discard them, or use another path", folder.display())]
    #[non_exhaustive]
    OtherFolder {
        /// The mount's path.
        path: String,
        /// The folder that the changes belong to.
        folder: PathBuf,
    },
    /// The guide of the mount at this path has a line break.
    #[error("the guide of the mount at '{0}' must be one line")]
    BadGuide(String),
    /// No mount is in this group.
    #[error("no mount is in the group '{0}'")]
    UnknownGroup(String),
}

/// The mounts of a shell, and which of their groups are switched on. Cloning is cheap.
///
/// Outside every mount the store shows as it is, and can be changed, except that `/` and the other directories on the
/// way to a mount cannot. `/home/agent` and `/tmp` are mounts of the store, unless a given mount covers them.
#[derive(Clone)]
pub struct Mounts {
    /// Those that the host gave, in its order, then the default ones.
    all: Arc<[Mounted]>,
    given: usize,
    off: BTreeSet<String>,
}

/// A mount that is ready for use.
pub(crate) struct Mounted {
    pub(crate) mount: Mount,
    pub(crate) backing: Backing,
    /// The real path of a host folder that has an overlay.
    pub(crate) overlaid: Option<PathBuf>,
    /// The patterns of each rule.
    globs: Vec<GlobSet>,
}

/// Where a mount's files are.
pub(crate) enum Backing {
    Store,
    Host(Dir),
    Custom(Arc<dyn Source>),
}

impl Mounts {
    /// Checks the mounts and opens their host folders. Every group starts switched on.
    pub fn new(mounts: impl IntoIterator<Item = Mount>) -> Result<Self, MountError> {
        let mut all: Vec<Mounted> = Vec::new();
        for mount in mounts {
            if all.iter().any(|earlier| earlier.mount.path == mount.path) {
                return Err(MountError::Duplicate(shown(&mount)));
            }
            all.push(Mounted::open(mount)?);
        }
        let given = all.len();
        for default in DEFAULTS {
            // The rules of a store mount above them hold for them too.
            let covers = |Mounted { mount, backing, .. }: &Mounted| {
                path::is_within(default, &mount.path) && (mount.path != b"/" || matches!(backing, Backing::Store))
            };
            if !all.iter().any(covers) {
                all.push(Mounted::in_store(default));
            }
        }
        Ok(Self { all: all.into(), given, off: BTreeSet::new() })
    }

    /// The mounts that were given, in their order.
    pub fn iter(&self) -> impl Iterator<Item = &Mount> {
        self.all[..self.given].iter().map(|mounted| &mounted.mount)
    }

    /// The given mounts that `actor` can see now, each with its access level.
    pub fn visible_to<'a>(&'a self, actor: &'a str) -> impl Iterator<Item = (&'a Mount, AccessLevel)> {
        let given = self.all[..self.given].iter().map(|mounted| &mounted.mount);
        given.filter(|mount| self.reaches(&mount.path, actor)).map(|mount| (mount, mount.level_for(actor)))
    }

    /// Switches the mounts of a group on or off, from the next call on.
    pub fn set_group(&mut self, group: &str, on: bool) -> Result<(), MountError> {
        if !self.iter().any(|mount| mount.group_name() == Some(group)) {
            return Err(MountError::UnknownGroup(group.to_owned()));
        }
        if on {
            self.off.remove(group);
        } else {
            self.off.insert(group.to_owned());
        }
        Ok(())
    }

    /// Whether a group is switched on.
    pub fn is_group_on(&self, group: &str) -> bool {
        !self.off.contains(group)
    }

    /// Whether the rules leave `actor` any path to write to. Without a mount at `/`, the store around the mounts is one.
    pub fn may_be_writable_by(&self, actor: &str) -> bool {
        let mut mounts = self.all.iter().map(|mounted| &mounted.mount);
        self.owner(b"/").is_none()
            || mounts.any(|mount| self.reaches(&mount.path, actor) && mount.highest_level(actor) > AccessLevel::Read)
    }

    /// Whether any mount has an overlay.
    pub fn has_overlays(&self) -> bool {
        self.all.iter().any(|mounted| mounted.overlaid.is_some())
    }

    /// Whether any mount is [read-write](Mount::read_write).
    pub fn writes_through(&self) -> bool {
        self.all.iter().any(Mounted::writes_through)
    }

    /// Whether `overlay` is that of a [read-write](Mount::read_write) mount.
    pub fn is_written_through(&self, overlay: &Overlay) -> bool {
        let is_its = |it: &Mounted| it.mount.path == overlay.path() && it.overlaid.as_deref() == Some(overlay.folder());
        self.all.iter().any(|mounted| mounted.writes_through() && is_its(mounted))
    }

    /// Fails if a mount would lay `overlay` over another folder than its own.
    pub fn check_overlay(&self, overlay: &Overlay) -> Result<(), MountError> {
        let is_other = |it: &&Mounted| it.overlaid.as_ref().is_some_and(|folder| folder != overlay.folder());
        match self.all.iter().filter(is_other).find(|mounted| mounted.mount.path == overlay.path()) {
            Some(it) => Err(MountError::OtherFolder { path: shown(&it.mount), folder: overlay.folder().to_owned() }),
            None => Ok(()),
        }
    }

    /// The deepest of `path` and the directories above it that the rules do not hide from `actor`.
    pub fn visible_part(&self, mut path: &[u8], actor: &str) -> Vec<u8> {
        while path.len() > 1 && !self.reaches(path, actor) {
            path = path::parent(path);
        }
        path.to_vec()
    }

    /// What the rules let `actor` do at the absolute, normalized `path`, whether or not anything is there.
    pub fn level_at(&self, path: &[u8], actor: &str) -> AccessLevel {
        match self.owner(path) {
            _ if !self.reaches(path, actor) => AccessLevel::Hidden,
            Some(owner) => self.level(owner, path, actor),
            None => AccessLevel::Write,
        }
    }

    pub(crate) fn all(&self) -> &[Mounted] {
        &self.all
    }

    /// The index of the deepest mount that `path` lies in.
    pub(crate) fn owner(&self, path: &[u8]) -> Option<usize> {
        let around = (0..self.all.len()).filter(|&index| path::is_within(path, &self.all[index].mount.path));
        around.max_by_key(|&index| self.all[index].mount.path.len())
    }

    /// What the rules of the mount `owner` say of `path`, which lies in it.
    pub(crate) fn level(&self, owner: usize, path: &[u8], actor: &str) -> AccessLevel {
        let Mounted { mount, globs, .. } = &self.all[owner];
        if mount.group_name().is_some_and(|group| !self.is_group_on(group)) {
            return AccessLevel::Hidden;
        }
        let below = path::strip_prefix(path, &mount.path).filter(|below| !below.is_empty() && !globs.is_empty());
        let candidate = below.map(Candidate::from_bytes);
        let fits = |(rule, glob): &(&Rule, &GlobSet)| {
            rule.is_for(actor) && (glob.is_empty() || candidate.as_ref().is_some_and(|it| glob.is_match_candidate(it)))
        };
        mount.rules.iter().zip(globs).rfind(fits).map_or(mount.level, |(rule, _)| rule.level())
    }

    /// Whether the mount at `path` is visible, and so is the way to it.
    pub(crate) fn reaches(&self, path: &[u8], actor: &str) -> bool {
        let mut above = std::iter::successors(Some(path), |&path| (path != b"/").then(|| path::parent(path))).skip(1);
        !self.hides(path, actor) && above.all(|dir| self.passes(dir, actor))
    }

    /// Whether the directory `path` shows when a visible mount is under it. Hiding the root leaves only the mounts
    /// and the ways to them; hiding any other directory hides the mounts under it too.
    pub(crate) fn passes(&self, path: &[u8], actor: &str) -> bool {
        let is_root = |owner: usize| self.all[owner].mount.path == b"/";
        !self.hides(path, actor) || self.owner(path).is_some_and(is_root) && self.hides(b"/", actor)
    }

    fn hides(&self, path: &[u8], actor: &str) -> bool {
        self.owner(path).is_some_and(|owner| self.level(owner, path, actor) == AccessLevel::Hidden)
    }
}

impl Default for Mounts {
    fn default() -> Self {
        Self { all: DEFAULTS.map(Mounted::in_store).into(), given: 0, off: BTreeSet::new() }
    }
}

impl std::fmt::Debug for Mounts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

impl Mounted {
    /// Whether `actor`'s level may differ between its paths.
    pub(crate) fn has_patterns_for(&self, actor: &str) -> bool {
        self.mount.rules.iter().any(|rule| !rule.patterns().is_empty() && rule.is_for(actor))
    }

    fn writes_through(&self) -> bool {
        self.mount.writes == Some(HostWrites::AfterEachCall)
    }

    fn in_store(path: &[u8]) -> Self {
        Self { mount: Mount::at(path), backing: Backing::Store, overlaid: None, globs: Vec::new() }
    }

    fn open(mount: Mount) -> Result<Self, MountError> {
        if let Some(reason) = fault_in_path(&mount) {
            return Err(MountError::BadPath { path: shown(&mount), reason });
        }
        if mount.guide_text().is_some_and(|guide| guide.contains(['\n', '\r'])) {
            return Err(MountError::BadGuide(shown(&mount)));
        }
        let most = mount.rules.iter().map(Rule::level).fold(mount.level, Ord::max);
        let overlaid = match (mount.writes, &mount.origin) {
            (None, _) => None,
            (Some(_), Origin::Host(folder)) => {
                Some(folder.canonicalize().map_err(|source| MountError::Folder { folder: folder.clone(), source })?)
            }
            (Some(_), _) => return Err(MountError::NotAFolder(shown(&mount))),
        };
        let backing = match &mount.origin {
            Origin::Store => Backing::Store,
            _ if most > AccessLevel::Read && overlaid.is_none() => {
                return Err(MountError::ReadOnlySource(shown(&mount)));
            }
            Origin::Custom(source) => Backing::Custom(Arc::clone(source)),
            Origin::Host(folder) => Backing::Host(
                Dir::open_ambient_dir(folder, cap_std::ambient_authority())
                    .map_err(|source| MountError::Folder { folder: folder.clone(), source })?,
            ),
        };
        let globs = mount.rules.iter().map(|rule| compile(&mount, rule)).collect::<Result<_, _>>()?;
        Ok(Self { mount, backing, overlaid, globs })
    }
}

fn fault_in_path(mount: &Mount) -> Option<&'static str> {
    let at = mount.path();
    if !path::is_absolute(at) {
        Some("the path must start with /")
    } else if at == b"/" && mount.writes.is_some() {
        Some("a folder that can be changed needs a path below /")
    } else if at.contains(&0) {
        Some("the path has a NUL byte")
    } else if at.len() >= path::PATH_MAX || path::components(at).any(|name| name.len() > path::NAME_MAX) {
        Some("the path is too long")
    } else if RESERVED.iter().any(|reserved| path::is_within(at, reserved)) {
        Some("/dev, /bin and /usr/bin hold the devices and programs")
    } else {
        None
    }
}

fn compile(mount: &Mount, rule: &Rule) -> Result<GlobSet, MountError> {
    let bad =
        |pattern: &str, reason: String| MountError::BadPattern { path: shown(mount), pattern: pattern.into(), reason };
    let mut set = GlobSetBuilder::new();
    for pattern in rule.patterns() {
        let trimmed = pattern.trim_end_matches('/');
        let anchored = trimmed.strip_prefix("./").unwrap_or(trimmed).trim_start_matches('/');
        if anchored.split('/').any(|name| matches!(name, "" | "." | "..")) {
            return Err(bad(pattern, "no path has an empty name, . or .. in it".into()));
        }
        let whole = if trimmed.contains('/') { anchored.to_owned() } else { format!("**/{anchored}") };
        for glob in [format!("{whole}/**"), whole] {
            let built = GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build();
            set.add(built.map_err(|error| bad(pattern, error.kind().to_string()))?);
        }
    }
    set.build().map_err(|error| bad(&rule.patterns().join(" "), error.kind().to_string()))
}

fn shown(mount: &Mount) -> String {
    String::from_utf8_lossy(mount.path()).into_owned()
}
