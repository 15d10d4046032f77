//! Random calls do through an overlay what they do on an imported copy of the folder.

use wentle::{Mount, Shell, Store};

use crate::{Project, tree};

const PATHS: &[&str] = &["a", "b", "d", "l", "n", "d/a", "d/e", "d/n", "d/e/b", "n/a", "n/e", "n/e/b", "/tmp/t"];
/// Each `%` becomes a path.
const COMMANDS: &[&str] = &[
    "echo $RANDOM > %",
    "echo $RANDOM >> %",
    "rm %",
    "rm -r %",
    "rmdir %",
    "mkdir -p %",
    "mv -v % %",
    "mv -T % %",
    "cp -a % %",
    "cp % %",
    "ln -sfn a %",
    "ln -s d %",
    "chmod 750 %",
    "chmod u-w %",
    "chmod -R u+w %",
    "touch %",
    "truncate -s 1 %",
    "sed -i s/$/x/ %",
    "{ echo y >> %; cat; } < %",
    "(cd % && mv /p/d /p/n && ls)",
];
const SURVEY: &str = r"find . /tmp -printf '%p %y %m %n %s %l\n'; grep -r '' . /tmp";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn command(&mut self) -> String {
        let mut command = COMMANDS[self.below(COMMANDS.len())].to_owned();
        while command.contains('%') {
            command = command.replacen('%', PATHS[self.below(PATHS.len())], 1);
        }
        command
    }
}

fn compare(seed: u64, mode: fn(Mount) -> Mount) {
    let (project, plain, mut random) = (Project::new(), Store::memory().unwrap(), Random(seed));
    plain.import(project.path(""), "/p", "test", |_| ()).unwrap();
    let shell = |store: &Store, mount| Shell::builder(store.clone()).mount(mount).random_seed(1).build().unwrap();
    let mut shells = [shell(&project.store, mode(project.mount())), shell(&plain, Mount::at("/p"))];
    let apply = || project.store.overlays().unwrap().iter().try_for_each(|overlay| overlay.apply().map(drop));
    let mut story = format!("seed {seed}");
    for _ in 0..12 {
        let commands: Vec<String> = (0..=random.below(4)).map(|_| random.command()).collect();
        let call = format!("{}; {SURVEY}", commands.join("; "));
        story += &format!("\n{}", commands.join("; "));
        let [ours, theirs] = shells.each_mut().map(|shell| shell.run(&call).unwrap());
        assert_eq!((ours.text(), ours.stopped().is_some()), (theirs.text(), false), "{story}");
        match random.below(6) {
            0 => {
                story += "\napply";
                apply().expect(&story);
            }
            1 if ours.commit() == project.store.head().ok() && theirs.commit().is_some() => {
                story += "\nundo";
                project.store.undo_last("test").expect(&story);
                plain.undo_last("test").expect(&story);
            }
            _ => {}
        }
    }
    assert_eq!(project.store.verify().unwrap().problems, [""; 0], "{story}");
    apply().expect(&story);
    plain.export("/p", project.path("../exported"), |_| ()).unwrap();
    assert_eq!(project.tree(), tree(&project.path("../exported")), "{story}");
}

#[test]
fn through_an_overlay() {
    (0..40).for_each(|seed| compare(seed, Mount::overlay));
}

#[test]
fn through_a_read_write_mount() {
    (1000..1010).for_each(|seed| compare(seed, Mount::read_write));
}
