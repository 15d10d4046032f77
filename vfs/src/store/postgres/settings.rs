//! Where and how to connect: a URL's parameters over the `PG*` variables over the defaults, as in libpq.

use std::net::IpAddr;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use tokio_postgres::config::ChannelBinding;

use super::url::{self, PARAMETERS, Parameters};

const DEFAULT_SCHEMA: &str = "wentle";
const DEFAULT_PORT: u16 = 5432;
const LONGEST_IDENTIFIER: usize = 63;
const DAY: u64 = 24 * 60 * 60;

/// To ignore one of these would connect elsewhere, or less safely, than the user asked.
const UNSUPPORTED_VARIABLES: [&str; 5] = ["PGSERVICE", "PGSSLCRL", "PGSSLCRLDIR", "PGREQUIREAUTH", "PGREQUIREPEER"];

/// It has no `Debug`, since it holds the password.
#[derive(Clone, PartialEq)]
pub(super) struct Settings {
    /// To be tried in order.
    pub servers: Vec<Server>,
    pub user: String,
    pub password: Option<String>,
    pub passfile: Option<PathBuf>,
    pub database: String,
    pub tls: Tls,
    pub channel_binding: ChannelBinding,
    /// Whether to pass over a server that is read-only.
    pub needs_primary: bool,
    pub connect_timeout: Duration,
    pub response_timeout: Duration,
    pub keepalive: Duration,
    pub application: String,
    pub options: Option<String>,
    pub schema: String,
    pub pool_size: usize,
    pub cache_bytes: usize,
}

#[derive(Clone, PartialEq)]
pub(super) struct Server {
    /// A name, an address, or the directory of a socket.
    pub host: String,
    /// Where the host is, which saves looking it up.
    pub address: Option<IpAddr>,
    pub port: u16,
}

#[derive(Clone, PartialEq)]
pub(super) struct Tls {
    pub mode: SslMode,
    pub roots: Option<Roots>,
    /// The files of the client's certificate and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// Who may vouch for the server.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Roots {
    System,
    File(PathBuf),
}

impl Server {
    pub fn socket(&self) -> Option<PathBuf> {
        let is_socket = self.address.is_none() && self.host.starts_with('/');
        is_socket.then(|| Path::new(&self.host).join(format!(".s.PGSQL.{}", self.port)))
    }

    pub fn name(&self) -> String {
        match self.host.contains(':') {
            true => format!("[{}]:{}", self.host, self.port),
            false => format!("{}:{}", self.host, self.port),
        }
    }
}

impl Settings {
    /// `url` is what follows the scheme, and `variable` reads the environment.
    pub fn new(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Settings, String> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        if let Some(name) = UNSUPPORTED_VARIABLES.into_iter().find(|name| variable(name).is_some()) {
            return Err(format!("{name} is set, and wentle does not support it"));
        }
        let mut parameters = url::parse(url)?;
        for (name, fallback) in PARAMETERS {
            if let Some(value) = fallback.and_then(variable) {
                parameters.entry(name).or_insert(value);
            }
        }
        parameters.retain(|_, value| !value.is_empty());
        let given = Given { parameters, home: variable("HOME").map(PathBuf::from) };
        given.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        let user = given.text("user").map_or_else(whoami::username, Ok).map_err(|_| "it names no user")?;
        let bindings = [
            ("disable", ChannelBinding::Disable),
            ("prefer", ChannelBinding::Prefer),
            ("require", ChannelBinding::Require),
        ];
        let targets = [("any", false), ("read-write", true), ("primary", true)];
        Ok(Settings {
            servers: given.servers()?,
            database: given.text("dbname").unwrap_or_else(|| user.clone()),
            user,
            password: given.text("password"),
            passfile: given.file("passfile", ".pgpass"),
            tls: given.tls()?,
            channel_binding: given.choice("channel_binding", &bindings)?.unwrap_or(ChannelBinding::Prefer),
            needs_primary: given.choice("target_session_attrs", &targets)?.unwrap_or(false),
            connect_timeout: given.seconds("connect_timeout", 10)?,
            response_timeout: given.seconds("response_timeout", 30)?,
            keepalive: given.seconds("keepalives_idle", 60)?.min(Duration::from_secs(2 * 60 * 60)),
            application: given.text("application_name").unwrap_or_else(|| "wentle".into()),
            options: given.text("options"),
            schema: given.schema()?,
            pool_size: given.number::<NonZero<usize>>("pool_size", "1")?.map_or(8, usize::from),
            cache_bytes: given.number("cache_size", "0")?.unwrap_or(64usize).saturating_mul(1 << 20),
        })
    }

    /// The store's name in messages.
    pub fn name(&self) -> String {
        let servers: Vec<String> = self.servers.iter().map(|server| server.name().replace('/', "%2F")).collect();
        let schema = if self.schema == DEFAULT_SCHEMA { String::new() } else { format!("?schema={}", self.schema) };
        format!("postgres://{}@{}/{}{schema}", self.user, servers.join(","), self.database)
    }

    /// The schema's name as SQL has it. It has no character that needs an escape.
    pub fn quoted_schema(&self) -> String {
        format!("\"{}\"", self.schema)
    }
}

struct Given {
    parameters: Parameters,
    home: Option<PathBuf>,
}

impl Given {
    fn text(&self, name: &str) -> Option<String> {
        self.parameters.get(name).cloned()
    }

    fn list(&self, name: &str) -> Vec<&str> {
        self.parameters.get(name).map(|list| list.split(',').collect()).unwrap_or_default()
    }

    /// The file that a parameter names, or else the usual one in the home directory if it is there.
    fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.text(name)
            .map(PathBuf::from)
            .or_else(|| Some(self.home.as_ref()?.join(usual)).filter(|file| file.exists()))
    }

    fn number<T: FromStr>(&self, name: &str, least: &str) -> Result<Option<T>, String> {
        let number = self.parameters.get(name).map(|text| text.parse()).transpose();
        number.map_err(|_| format!("{name} must be a whole number, {least} or more"))
    }

    /// Zero is libpq's way to ask for no limit.
    fn seconds(&self, name: &str, default: u64) -> Result<Duration, String> {
        let seconds = self.number(name, "0")?.unwrap_or(default);
        Ok(Duration::from_secs(if seconds == 0 { DAY } else { seconds.min(DAY) }))
    }

    fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let Some(given) = self.parameters.get(name) else { return Ok(None) };
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let chosen = choices.iter().find(|(choice, _)| choice == given);
        chosen.map(|(_, value)| Some(*value)).ok_or_else(|| format!("{name} must be one of {}", names()))
    }

    fn schema(&self) -> Result<String, String> {
        let schema = self.text("schema").unwrap_or_else(|| DEFAULT_SCHEMA.into());
        let is_plain = schema.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !is_plain || schema.len() > LONGEST_IDENTIFIER || schema.starts_with("pg_") {
            return Err("schema must have at most 63 letters, digits, '_' and '-', and not start with pg_".into());
        }
        Ok(schema)
    }

    fn servers(&self) -> Result<Vec<Server>, String> {
        let (hosts, addresses, ports) = (self.list("host"), self.list("hostaddr"), self.list("port"));
        let count = hosts.len().max(addresses.len()).max(1);
        if [hosts.len(), addresses.len()].iter().any(|&len| len != 0 && len != count) {
            return Err("there must be one hostaddr for each host".into());
        }
        if ports.len() > 1 && ports.len() != count {
            return Err("there must be one port, or one for each host".into());
        }
        let item = |list: &[&str], index: usize| {
            list.get(index).or(list.first()).filter(|item| !item.is_empty()).map(|item| item.to_string())
        };
        let server = |index| {
            let (address, port) = (item(&addresses, index), item(&ports, index));
            Ok(Server {
                host: item(&hosts, index).or(address.clone()).unwrap_or_else(|| usual_socket_directory().into()),
                address: address.map(|text| text.parse()).transpose().map_err(|_| "hostaddr must be an IP address")?,
                port: port.map_or(Ok(DEFAULT_PORT), |text| text.parse()).map_err(|_| "a port must be 0 to 65535")?,
            })
        };
        (0..count).map(server).collect()
    }

    fn tls(&self) -> Result<Tls, String> {
        let modes = [
            ("disable", SslMode::Disable),
            ("allow", SslMode::Allow),
            ("prefer", SslMode::Prefer),
            ("require", SslMode::Require),
            ("verify-ca", SslMode::VerifyCa),
            ("verify-full", SslMode::VerifyFull),
        ];
        let roots = self.file("sslrootcert", ".postgresql/root.crt");
        let roots = roots.map(|file| if file == Path::new("system") { Roots::System } else { Roots::File(file) });
        let (mode, roots) = match (self.choice("sslmode", &modes)?, roots) {
            (None | Some(SslMode::VerifyFull), Some(Roots::System)) | (Some(SslMode::VerifyFull), None) => {
                (SslMode::VerifyFull, Some(Roots::System))
            }
            // Anybody can get a public authority's certificate for some name.
            (_, Some(Roots::System)) => return Err("sslrootcert=system needs sslmode=verify-full".into()),
            (Some(SslMode::VerifyCa), None) => return Err("sslmode=verify-ca needs sslrootcert".into()),
            (mode, roots) => (mode.unwrap_or(SslMode::Prefer), roots),
        };
        let key = self.file("sslkey", ".postgresql/postgresql.key");
        let identity = match self.file("sslcert", ".postgresql/postgresql.crt") {
            Some(certificate) => Some((certificate, key.ok_or("sslcert needs sslkey")?)),
            None => None,
        };
        Ok(Tls { mode, roots, identity })
    }
}

/// Linux distributions build PostgreSQL to use the first, and its own default is the second.
pub(super) fn usual_socket_directory() -> &'static str {
    const PACKAGED: &str = "/var/run/postgresql";
    if Path::new(PACKAGED).is_dir() { PACKAGED } else { "/tmp" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(url: &str, variables: &[(&str, &str)]) -> Result<Settings, String> {
        Settings::new(url, |name| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string()))
    }

    #[test]
    fn the_url_wins_over_the_environment() {
        let variables = [("PGHOST", "/run/db"), ("PGPORT", "7"), ("PGUSER", "env"), ("PGPASSWORD", "secret")];
        for (url, name, password) in [
            ("", "env@%2Frun%2Fdb:7/env", "secret"),
            ("me:p%40ss@one:8/notes", "me@one:8/notes", "p@ss"),
            ("me:p@ss@[::1]:9,two/notes?schema=a-1", "me@[::1]:9,two:5432/notes?schema=a-1", "p@ss"),
            ("one?user=me@cloud&password=a%26b&host=two&dbname=d", "me@cloud@two:7/d", "a&b"),
        ] {
            let settings = settings(url, &variables).unwrap();
            assert_eq!(settings.name(), format!("postgres://{name}"));
            assert_eq!(settings.password.unwrap(), password);
        }
    }

    #[test]
    fn a_mistake_is_named_and_no_piece_of_a_password_is() {
        for (url, message) in [
            ("me:12/sesame@host/db", "'@' after the host"),
            ("me:12?sesame@host/db", "has no '='"),
            ("me:12?sesame=1@host/db", "a parameter is not one of"),
            ("host?password=open&sesame=1", "a parameter is not one of"),
            ("me:%sesame@host", "escape"),
            ("me:sesame", "a port must be"),
            ("host?sslmod=require", "'sslmod' is not one of"),
            ("host?sslmode=sesame", "sslmode must be one of"),
            ("host?sslmode=verify-ca", "needs sslrootcert"),
            ("host?sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
            ("host?schema=a%22%3B", "schema must have"),
            ("host?pool_size=0", "1 or more"),
            ("a,b,c?port=1,2", "one for each host"),
        ] {
            let error = settings(url, &[]).err().unwrap();
            assert!(error.contains(message) && !error.contains("sesame"), "{url}: {error}");
        }
        assert!(settings("host", &[("PGSERVICE", "db")]).err().unwrap().contains("PGSERVICE"));
    }
}
