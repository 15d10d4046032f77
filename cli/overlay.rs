//! `wentle apply` and `wentle discard`, and the choice of overlays that they share with `wentle diff`.

use std::io::{self, Write};

use bstr::ByteSlice;
use clap::Args;
use wentle::{Overlay, Store};
use wentle_vfs::path;

use crate::args::{Durability, StoreArgs};
use crate::error::{Error, Result};
use crate::setup::{IfMissing, open_durable, open_store};
use crate::values::{self, HostMount};

#[derive(Args)]
pub struct Selection {
    /// Only the overlay at PATH, on the folder HOST [default: each overlay, on the folder that the store remembers]
    #[arg(long = "mount", value_name = "HOST[:PATH]", value_parser = values::from_bytes(HostMount::parse))]
    pub mounts: Vec<HostMount>,
}

#[derive(Args)]
pub struct ApplyArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    selection: Selection,
    /// Replace and remove files even if they have changed on the host
    #[arg(long)]
    force: bool,
    /// What the written files survive
    #[arg(long, value_enum, default_value = "process")]
    durability: Durability,
}

#[derive(Args)]
pub struct DiscardArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Selection {
    pub fn overlays(&self, store: &Store) -> Result<Vec<Overlay>> {
        let overlays = store.overlays()?;
        if self.mounts.is_empty() {
            return Ok(overlays);
        }
        let chosen = |overlay: Overlay| {
            let mount = self.mounts.iter().find(|mount| path::normalize(&mount.path) == overlay.path())?;
            Some(overlay.on(&mount.folder))
        };
        Ok(overlays.into_iter().filter_map(chosen).collect())
    }
}

pub fn apply(args: &ApplyArgs) -> Result<u8> {
    let store = open_durable(&args.store.db, args.store.branch.as_deref(), IfMissing::Fail, args.durability.into())?;
    let overlays = args.selection.overlays(&store)?;
    let count = match args.force {
        true => overlays.iter().map(Overlay::force).sum(),
        false => Overlay::apply_all(&overlays),
    };
    let folders: Vec<String> = overlays.iter().map(|overlay| overlay.folder().display().to_string()).collect();
    say(&match count.map_err(Error::Apply)? {
        0 => "nothing to apply".to_owned(),
        1 => format!("applied 1 change to {}", folders.join(", ")),
        count => format!("applied {count} changes to {}", folders.join(", ")),
    })
}

pub fn discard(args: &DiscardArgs) -> Result<u8> {
    let store = open_store(&args.store.db, args.store.branch.as_deref(), IfMissing::Fail)?;
    let overlays = args.selection.overlays(&store)?;
    for overlay in &overlays {
        overlay.discard("discard")?;
        say(&format!("discarded the changes to {}", overlay.path().as_bstr()))?;
    }
    if overlays.is_empty() { say("nothing to discard") } else { Ok(0) }
}

fn say(line: &str) -> Result<u8> {
    writeln!(io::stdout(), "{line}").map(|()| 0).map_err(Error::Output)
}
