//! A shell as the flags and the configuration describe it, with its audit. Every call of the binary runs through one.

use std::path::Path;
use std::sync::Arc;

use wentle::{CallOptions, Mount, Outcome, Rule, Shell};
use wentle_vfs::TreeSettings;

use crate::args::{RunArgs, ShellArgs};
use crate::audit::Audit;
use crate::config::Config;
use crate::error::Result;
use crate::setup;
use crate::values::HostMount;

/// Who reads the output, which decides whether it has a cap by default.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Model,
    Anyone,
}

pub struct Session {
    shell: Shell,
    audit: Option<Arc<Audit>>,
    is_dry_run: bool,
    is_capped: bool,
}

impl Session {
    pub fn open(args: &RunArgs, reader: Reader) -> Result<Self> {
        let mut settings = args.shell.clone();
        let config = args.shell.config.as_ref().map(|file| Config::load(file, &mut settings)).transpose()?;
        settings.max_output = settings.max_output.or((reader == Reader::Anyone).then_some(0));
        match config {
            Some(config) => Self::start(&settings, &config.mounts, args.dry_run).map_err(|error| config.blame(error)),
            None => Self::start(&settings, &[], args.dry_run),
        }
    }

    fn start(args: &ShellArgs, configured: &[Mount], is_dry_run: bool) -> Result<Self> {
        let open_audit = |file| {
            let usual = TreeSettings::default().actor;
            Audit::open(file, args.actor.as_deref().unwrap_or(&usual), args.durability()).map(Arc::new)
        };
        let audit = args.audit.as_deref().map(open_audit).transpose()?;
        let mounts = configured.iter().cloned().chain(args.mounts.iter().map(HostMount::mount));
        let own_files = [&args.config, &args.audit].into_iter().flatten();
        let mounts: Vec<_> =
            mounts.map(|mount| own_files.clone().fold(mount, |mount, file| hide(mount, file))).collect();
        let shell = setup::shell(args, &mounts, audit.as_ref())?;
        Ok(Self { shell, audit, is_dry_run, is_capped: args.max_output != Some(0) })
    }

    pub fn run(&mut self, call: &[u8], options: CallOptions) -> Result<Outcome> {
        if let Some(audit) = &self.audit {
            audit.begin(call, self.is_dry_run)?;
        }
        let result = self.shell.run_with(call, options.dry_run(self.is_dry_run));
        if let Some(audit) = &self.audit {
            audit.end(&result)?;
        }
        Ok(result?)
    }

    pub fn shell(&self) -> &Shell {
        &self.shell
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    pub fn is_capped(&self) -> bool {
        self.is_capped
    }
}

/// Hides `file` if it lies in the mount's folder: an agent must not rewrite its own rules or its own audit.
fn hide(mount: Mount, file: &Path) -> Mount {
    let below = mount
        .host_folder()
        .and_then(|folder| Some(file.canonicalize().ok()?.strip_prefix(folder.canonicalize().ok()?).ok()?.to_owned()));
    let Some(below) = below else { return mount };
    let mut pattern = String::from("/");
    for character in below.to_string_lossy().chars() {
        match character {
            // A pattern is text, and these bytes were not.
            char::REPLACEMENT_CHARACTER => pattern.push_str("?*"),
            '*' | '?' | '[' | ']' | '{' | '}' | '\\' => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    mount.rule(Rule::hidden().matching(pattern))
}
