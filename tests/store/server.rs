//! A PostgreSQL server of a test's own, which it may set up as it likes, and kill.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

pub struct Server {
    /// The script, which removes the server when its input ends.
    script: Child,
    /// That of its socket, with `data/` in it.
    pub folder: PathBuf,
    programs: PathBuf,
    pub port: u16,
}

impl Server {
    /// Starts a server that listens on loopback, and on a socket that any user is trusted on.
    pub fn start() -> Server {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/with-postgres"));
        command.args(["sh", "-c", "echo \"$WENTLE_TEST_POSTGRES\"; cat"]);
        let programs = std::env::var_os("WENTLE_TEST_POSTGRES_BIN").expect("tests/with-postgres runs this test").into();
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(script.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let folder = url.split_once("host=").unwrap().1.split('&').next().unwrap().into();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Server { script, folder, programs, port };
        server.restart("", "");
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://wentle@/postgres?host={}&port={}", self.folder.display(), self.port)
    }

    /// Restarts it with these lines in `postgresql.conf` and `pg_hba.conf`.
    pub fn restart(&self, settings: &str, access: &str) {
        let (folder, port) = (self.folder.display(), self.port);
        let usual =
            format!("listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = '{folder}'\nfsync = off");
        self.write("postgresql.conf", format!("{usual}\n{settings}"));
        self.write("pg_hba.conf", format!("local all all trust\n{access}"));
        assert!(self.control(&["stop"]));
        self.revive();
    }

    /// Puts a file among the server's own.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = self.folder.join("data").join(name);
        fs::write(&file, content).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&file, Some(self.folder.metadata().unwrap().uid()), None).unwrap();
    }

    /// Sends `SIGKILL` to the server and each of its processes.
    pub fn kill(&self) {
        let status = self.folder.join("data/postmaster.pid");
        let id = fs::read_to_string(&status).unwrap().lines().next().unwrap().to_owned();
        let script = "kill -STOP $0; kill -KILL $(cat /proc/$0/task/$0/children) $0";
        assert!(Command::new("sh").args(["-c", script, &id]).status().unwrap().success());
        // Where nothing reaps an orphan, the server would take its old self for a live one.
        fs::remove_file(status).unwrap();
        fs::remove_file(self.folder.join(format!(".s.PGSQL.{}.lock", self.port))).unwrap();
    }

    /// Starts the server, as soon as its old processes have let go of the port.
    pub fn revive(&self) {
        let log = self.folder.join("log");
        let mut tries = (0..50).inspect(|&tried| thread::sleep(Duration::from_millis(10 * tried)));
        assert!(
            tries.any(|_| self.control(&["start", "--log", log.to_str().unwrap()])),
            "{:?}",
            fs::read_to_string(&log)
        );
    }

    fn control(&self, args: &[&str]) -> bool {
        let mut command = Command::new(self.programs.join("pg_ctl"));
        command.uid(self.folder.metadata().unwrap().uid()).current_dir(&self.folder);
        command.args(args).args(["--silent", "--wait", "--pgdata", "data"]).status().unwrap().success()
    }

    pub fn sql(&self, statements: &str) -> String {
        let output =
            Command::new(self.programs.join("psql")).args(["-XqAt", "-c", statements, &self.url()]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.script.wait().unwrap();
    }
}
