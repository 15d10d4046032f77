//! What a model is told about a command that is not here.

use bstr::ByteSlice;
use wentle_runtime::{Stop, StopKind};

use super::Call;
use crate::setup::Setup;

/// The programs of the reference system that wentle lacks, by the advice that they get. There they would run,
/// so "command not found" would be a wrong answer.
const IN_THE_REFERENCE: &[(&str, &str)] = &[
    ("link", "there are no hard links; use `ln -s` or `cp`"),
    ("mkfifo mknod", "use a pipe or a temporary file"),
    ("bzcmp bzdiff bzegrep bzfgrep bzgrep bzip2recover bzless bzmore", "use bzcat and a pipe"),
    ("b2sum", "use sha256sum"),
    ("basenc", "use base64, base32 or xxd"),
    ("chroot stdbuf", "run the command without it"),
    ("df", "use du"),
    ("diff3", "use diff"),
    ("locate updatedb", "use find"),
    ("pcre2grep", "use `grep -P`"),
    ("captoinfo dircolors infocmp infotocap reset stty tabs tic toe tset", "there is no terminal"),
    ("pinky", "use whoami or id"),
    ("bashbug gawkbug hostid pathchk pcre2test ptx", "`help` lists the commands that are"),
];

/// What agents often reach for, and the reference lacks too.
const ELSEWHERE: &[(&str, &str)] = &[
    ("python python2 python3 node perl ruby php lua", "there are no interpreters; `help` lists the text tools"),
    ("cargo cc gcc g++ go java make mvn npx pytest rustc", "nothing can be built or run; read and edit the files"),
    ("apt apt-get brew conda npm pip pip3 uv yarn", "nothing can be installed; `help` lists the commands"),
    ("curl dig nc ping rsync scp ssh wget", "there is no network"),
    ("git hg svn", "there is no version control; read and compare the files themselves"),
    ("code ed emacs nano vi vim", "there is no editor; use `sed -i`, or `cat > FILE <<'EOF'`"),
    ("bat less more", "there is no pager; use `cat`, or `sed -n 1,200p FILE` for a part"),
    ("ack ag", "use grep or rg"),
    ("fd", "use find"),
    ("info man", "use `help COMMAND`"),
    ("doas su sudo", "there is no other user; run the command itself"),
    ("htop killall pgrep pkill ps top", "there are no processes"),
    ("unzip xz zip zstd", "the archive tools are tar, gzip and bzip2"),
];

impl Call {
    /// Deals with a name that no directory in `PATH` has. A program that the reference has stops the call;
    /// otherwise this leaves a hint, and the caller prints bash's error.
    pub fn missing(&self, name: &[u8]) -> Result<(), Stop> {
        self.setup.missing(name).map(|hint| self.notice(hint))
    }
}

impl Setup {
    /// The hint for a name that no directory in `PATH` has, or the stop that it causes.
    pub fn missing(&self, name: &[u8]) -> Result<String, Stop> {
        let name = name.to_str_lossy();
        let is_on = |group: &String| self.mounts.is_group_on(group);
        let hosts = self.hints.iter().find(|hint| hint.command == name && hint.group.as_ref().is_none_or(is_on));
        let hosts = hosts.map(|hint| hint.text.as_str());
        if self.programs.find(name.as_bytes()).is_some() {
            Ok(format!("`{name}` is in /usr/bin, which PATH does not name"))
        } else if self.programs.is_turned_off(name.as_bytes()) {
            let instead = hosts.unwrap_or("`help` lists the commands that are on");
            Err(Stop::new(StopKind::Unsupported, format!("`{name}` is turned off here; {instead}")))
        } else if let Some(instead) = advice(IN_THE_REFERENCE, &name) {
            Err(Stop::unsupported(format_args!("`{name}`"), hosts.unwrap_or(instead)))
        } else {
            let hint = hosts.or(advice(ELSEWHERE, &name)).unwrap_or("`help` lists the commands that are");
            Ok(format!("`{name}` is not available here; {hint}"))
        }
    }
}

fn advice(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, advice)| *advice)
}
