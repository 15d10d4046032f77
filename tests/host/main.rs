//! Host folders that can be changed, through the library and the real binary.

mod apply;
mod binary;
mod escapes;
mod model;
mod overlay;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wentle::{Mount, Overlay, Shell, Store};

/// A small project in the folder `p` of a temporary one, and a store.
struct Project {
    top: TempDir,
    store: Store,
}

impl Project {
    fn new() -> Self {
        let project = Self { top: tempfile::tempdir().unwrap(), store: Store::memory().unwrap() };
        fs::create_dir_all(project.path("d/e")).unwrap();
        for name in ["a", "b", "d/a", "d/e/b"] {
            project.write(name, &format!("{name}\n"));
        }
        symlink("a", project.path("l")).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.top.path().join("p").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn tree(&self) -> BTreeMap<PathBuf, String> {
        tree(&self.path(""))
    }

    fn mount(&self) -> Mount {
        Mount::host("/p", self.path(""))
    }

    fn shell(&self, mount: Mount) -> Shell {
        Shell::builder(self.store.clone()).mount(mount).build().unwrap()
    }

    /// What a call prints in a new shell over the overlay.
    fn run(&self, call: &str) -> String {
        self.shell(self.mount().overlay()).run(call).unwrap().text()
    }

    fn overlay(&self) -> Overlay {
        self.store.overlays().unwrap().pop().unwrap()
    }
}

/// The mode and the content or target of all that is in a folder.
fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let (mut found, mut queue) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = queue.pop() {
        let metadata = path.symlink_metadata().unwrap();
        let body = match metadata.file_type() {
            kind if kind.is_symlink() => format!("-> {}", path.read_link().unwrap().display()),
            kind if kind.is_file() => fs::read_to_string(&path).unwrap(),
            _ => {
                queue.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
                String::new()
            }
        };
        let name = path.strip_prefix(folder).unwrap().to_owned();
        found.insert(name, format!("{:o} {body}", metadata.permissions().mode()));
    }
    found
}
