//! Logging in: to each server in turn, with and without TLS as `sslmode` says.

use std::error::Error as _;
use std::io;

use tokio_postgres::config::SslMode as Encryption;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Config, NoTls};

use super::connection::{Connection, Driver};
use super::fault::{Fault, Sql, describe};
use super::query::{Query, get};
use super::settings::{Server, Settings, SslMode};
use super::socket::{self, Stream};
use super::{passfile, tls};

/// Why one try gave no connection.
enum Failure {
    /// The server is not there, or takes no connections now.
    Absent(String),
    /// It would not have us, or we would not have it.
    Rejected(String),
}

pub(super) fn connect(settings: &Settings) -> Sql<Connection> {
    let (mut details, mut is_rejected) = (Vec::new(), false);
    for server in &settings.servers {
        let place = if settings.servers.len() > 1 { format!("{}: ", server.name()) } else { String::new() };
        for &encryption in encryptions(settings, server) {
            match log_in(settings, server, encryption).and_then(|connection| accept(settings, connection)) {
                Ok(connection) => return Ok(connection),
                Err(Failure::Absent(detail)) => {
                    details.push(format!("{place}{detail}"));
                    break;
                }
                Err(Failure::Rejected(detail)) => {
                    details.push(format!("{place}{detail}"));
                    is_rejected = true;
                }
            }
        }
    }
    details.dedup();
    let details = details.join("; ");
    Err(if is_rejected { Fault::Failed(format!("cannot connect: {details}")) } else { Fault::Lost(details) })
}

/// What to try, in order.
fn encryptions(settings: &Settings, server: &Server) -> &'static [Encryption] {
    match settings.tls.mode {
        _ if server.socket().is_some() => &[Encryption::Disable],
        SslMode::Disable => &[Encryption::Disable],
        SslMode::Allow => &[Encryption::Disable, Encryption::Prefer],
        SslMode::Prefer => &[Encryption::Prefer, Encryption::Disable],
        SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull => &[Encryption::Require],
    }
}

fn log_in(settings: &Settings, server: &Server, encryption: Encryption) -> Result<Connection, Failure> {
    let mut config = Config::new();
    config.user(&settings.user).dbname(&settings.database).application_name(&settings.application);
    config.ssl_mode(encryption).channel_binding(settings.channel_binding);
    if let Some(options) = &settings.options {
        config.options(options);
    }
    let password = passfile::password(settings, server);
    if let Ok(password) = &password {
        config.password(password);
    }
    let connector = (encryption != Encryption::Disable).then(|| tls::connector(&settings.tls));
    let connector = connector.transpose().map_err(Failure::Rejected)?;
    let absent = |error: io::Error| Failure::Absent(error.to_string());
    let (stream, mut reactor) = socket::connect(server, settings).map_err(absent)?;
    let login = async {
        Ok::<_, tokio_postgres::Error>(match connector {
            Some(mut connector) => {
                let Ok(tls) = MakeTlsConnect::<Stream>::make_tls_connect(&mut connector, &server.host);
                let (client, driver) = config.connect_raw(stream, tls).await?;
                (client, Box::pin(driver) as Driver)
            }
            None => {
                let (client, driver) = config.connect_raw(stream, NoTls).await?;
                (client, Box::pin(driver) as Driver)
            }
        })
    };
    match reactor.run(settings.connect_timeout, Box::pin(login)).map_err(absent)? {
        Ok((client, driver)) => Ok(Connection::new(client, driver, reactor, settings)),
        Err(error) => Err(match (describe(&error), password) {
            (detail, Err(advice)) if detail.ends_with("password missing") => {
                Failure::Rejected(format!("the server wants a password; {advice}"))
            }
            (detail, _) if is_absence(&error) => Failure::Absent(detail),
            (detail, _) => Failure::Rejected(detail),
        }),
    }
}

fn is_absence(error: &tokio_postgres::Error) -> bool {
    const NOT_NOW: [SqlState; 4] = [
        SqlState::CANNOT_CONNECT_NOW,
        SqlState::TOO_MANY_CONNECTIONS,
        SqlState::ADMIN_SHUTDOWN,
        SqlState::CRASH_SHUTDOWN,
    ];
    // A certificate that is refused comes as invalid data.
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    let is_cut =
        cause.is_some_and(|cause| !matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput));
    is_cut || error.is_closed() || error.code().is_some_and(|code| NOT_NOW.contains(code))
}

fn accept(settings: &Settings, mut connection: Connection) -> Result<Connection, Failure> {
    let mut is_suitable = !settings.needs_primary;
    if !is_suitable {
        let query = Query::new("SELECT current_setting('transaction_read_only') = 'off'");
        let asked = connection.send(&[query], settings.connect_timeout, &mut |_, row| {
            get(&row, 0).map(|is_writable| is_suitable = is_writable)
        });
        asked.map_err(|_| Failure::Absent("the server did not say whether it is read-only".into()))?;
    }
    if is_suitable { Ok(connection) } else { Err(Failure::Absent("the server is read-only".into())) }
}
