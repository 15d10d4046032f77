//! The same small project in the store, in a host folder and in a custom source, with links between them.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "it sets up a folder of the host")]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use tempfile::TempDir;
use wentle::{Mount, Rule, Search, Shell, ShellBuilder, Source, SourceEntry, Store};

/// Contents by absolute path.
pub type Files = BTreeMap<String, String>;

pub const PROJECTS: [&str; 3] = ["/work", "/host", "/wiki"];

/// The links in the store's project and in the host's.
const LINKS: [(&str, &str); 8] = [
    ("to-a", "d/a"),
    ("to-d", "d"),
    ("to-e", "d/e"),
    ("to-key", "x.key"),
    ("to-secret", "/secret"),
    ("to-wiki", "/wiki/d"),
    ("d/to-a", "/wiki/a"),
    ("d/to-key", "../vault/a"),
];

/// The text that only the file at `path` has. It has no slash, so no list of names can look like it.
pub fn canary(path: &str) -> String {
    format!("canary{}!", path.replace('/', "_"))
}

/// The files that no rule hides. They are Markdown, and import hidden files and each other.
pub fn open_files() -> Files {
    let names = ["a", "b.md", "d/a", "d/b.md", "d/e/a"];
    let paths = PROJECTS.iter().flat_map(|project| names.map(|name| format!("{project}/{name}")));
    let imports = "@./x.key\n@./a\n@./to-a\n@/secret/b.md\n[link](vault/a)\n";
    paths.map(|path| (path.clone(), format!("# {} heron\n{imports}", canary(&path)))).collect()
}

pub struct World {
    store: Store,
    folder: TempDir,
    wiki: Arc<Wiki>,
}

impl World {
    pub fn new(files: &Files) -> Self {
        let world = Self {
            store: Store::options().created(SystemTime::UNIX_EPOCH).memory().unwrap(),
            folder: tempfile::tempdir().unwrap(),
            wiki: Arc::new(Wiki { files: below(files, "/wiki/"), fetched: Mutex::default() }),
        };
        world.fill_store(files);
        world.fill_folder(&below(files, "/host/"));
        world
    }

    fn fill_store(&self, files: &Files) {
        let stored = files.iter().filter(|(path, _)| !path.starts_with("/host/") && !path.starts_with("/wiki/"));
        let writes = stored.map(|(path, text)| format!("f={path}; mkdir -p ${{f%/*}}; printf %s '{text}' > $f\n"));
        let links = LINKS.map(|(name, target)| format!("ln -s {target} /work/{name}\n"));
        let mounts = ["/work", "/secret", "/off"].map(Mount::at);
        let builder = mounts.into_iter().fold(Shell::builder(self.store.clone()), ShellBuilder::mount);
        let mut shell = builder.now(SystemTime::UNIX_EPOCH).timeout(Duration::from_secs(600)).build().unwrap();
        assert_eq!(shell.run(writes.chain(links).collect::<String>()).unwrap().text(), "");
    }

    fn fill_folder(&self, files: &Files) {
        let folder = self.folder.path();
        for (name, text) in files {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
        }
        for (name, target) in LINKS {
            std::os::unix::fs::symlink(target, folder.join(name)).unwrap();
        }
        // Two worlds must not differ by the moment at which they were made, and `std` cannot date a link.
        let date = ["-exec", "touch", "-h", "-t", "200001010000", "{}", "+"];
        assert!(std::process::Command::new("find").arg(folder).args(date).status().unwrap().success());
    }

    /// A shell that sees all the files.
    pub fn owner(&self) -> ShellBuilder {
        self.builder(|mount| mount).mount(Mount::at("/secret")).mount(Mount::at("/off"))
    }

    /// A shell from which rules, a hidden mount and a group that is off hide files.
    pub fn guest(&self) -> Shell {
        let rule = Rule::hidden().matching("*.key").matching("vault").matching(".ignore");
        let builder = self.builder(|mount| mount.rule(rule.clone()));
        let builder = builder.mount(Mount::at("/secret").hidden()).mount(Mount::at("/off").group("off"));
        let mut shell = builder.build().unwrap();
        shell.set_group("off", false).unwrap();
        shell
    }

    fn builder(&self, restrict: impl Fn(Mount) -> Mount) -> ShellBuilder {
        Shell::builder(self.store.clone())
            .mount(restrict(Mount::at("/work")))
            .mount(restrict(Mount::host("/host", self.folder.path()).overlay()))
            .mount(restrict(Mount::source("/wiki", Arc::clone(&self.wiki))))
            .now(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
            .timeout(Duration::from_secs(600))
            .max_output(0)
    }

    /// The paths that the source has been asked to read since the last look.
    pub fn fetched(&self) -> Vec<String> {
        self.wiki.fetched.lock().unwrap().drain(..).map(|name| format!("/wiki/{name}")).collect()
    }

    /// The attributes and the content of all that can be changed. A directory's time follows its entries, and is left out.
    pub fn state(&self) -> Files {
        let mut shell = self.owner().build().unwrap();
        let find =
            r"find /work /host /secret /off /tmp /home -type d -printf '%p\t%y %m\n' -o -printf '%p\t%y %m %T@ %l\n'";
        let found = shell.run(find).unwrap();
        assert_eq!(found.status(), 0, "{}", found.text());
        let listing = String::from_utf8_lossy(found.stdout());
        let describe = |(path, attributes): (&str, &str)| {
            let content = if attributes.starts_with('f') { shell.read_file(path).unwrap() } else { Vec::new() };
            (path.to_owned(), format!("{attributes} {}", content.escape_ascii()))
        };
        listing.lines().map(|line| line.split_once('\t').expect(line)).map(describe).collect()
    }
}

fn below(files: &Files, prefix: &str) -> Files {
    files.iter().filter_map(|(path, text)| Some((path.strip_prefix(prefix)?.to_owned(), text.clone()))).collect()
}

struct Wiki {
    files: Files,
    fetched: Mutex<Vec<String>>,
}

impl Source for Wiki {
    fn list(&self, directory: &[u8]) -> io::Result<Vec<SourceEntry>> {
        let prefix = format!("{}/", directory.escape_ascii());
        let (mut entries, mut seen) = (Vec::new(), BTreeSet::new());
        for (path, text) in below(&self.files, prefix.trim_start_matches('/')) {
            match path.split_once('/') {
                Some((name, _)) => entries.extend(seen.insert(name.to_owned()).then(|| SourceEntry::directory(name))),
                None => entries.push(SourceEntry::file(path, text.len() as u64)),
            }
        }
        Ok(entries)
    }

    fn read(&self, file: &[u8]) -> io::Result<Vec<u8>> {
        let name = file.escape_ascii().to_string();
        self.fetched.lock().unwrap().push(name.clone());
        Ok(self.files[&name].clone().into())
    }

    fn search(&self, search: &Search) -> io::Result<Option<Vec<Vec<u8>>>> {
        let found = self.files.iter().filter(|(_, text)| text.to_lowercase().contains(&search.text().to_lowercase()));
        Ok(Some(found.map(|(name, _)| name.clone().into()).collect()))
    }
}
