//! Splits a PostgreSQL URL into its parameters.
//!
//! No error quotes the URL: where a password has a character that needed an escape, any part of it may be a piece of
//! the password.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub(super) type Parameters = BTreeMap<&'static str, String>;

/// Each parameter, and the variable of the environment that it defaults to.
pub(super) const PARAMETERS: [(&str, Option<&str>); 22] = [
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("dbname", Some("PGDATABASE")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("application_name", Some("PGAPPNAME")),
    ("options", Some("PGOPTIONS")),
    ("keepalives_idle", None),
    ("schema", None),
    ("pool_size", None),
    ("cache_size", None),
    ("response_timeout", None),
];

const ESCAPE: &str = "in a password, write '@' as %40, '/' as %2F, '?' as %3F, '&' as %26 and '%' as %25";

/// Reads `[USER[:PASSWORD]@][HOST[:PORT][,...]][/DATABASE][?NAME=VALUE[&...]]`, which is what follows the scheme.
pub(super) fn parse(text: &str) -> Result<Parameters, String> {
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (authority, database) = text.split_once('/').unwrap_or((text, ""));
    if database.contains('@') {
        return Err(format!("there is an '@' after the host; {ESCAPE}"));
    }
    let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (hosts, ports): (Vec<&str>, Vec<&str>) = servers.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut parameters = Parameters::new();
    for (name, value) in
        [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)]
    {
        if !value.is_empty() {
            parameters.insert(name, decode(value)?);
        }
    }
    let may_be_password = query.contains('@') || query.contains("password=");
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').ok_or_else(|| format!("a parameter has no '='; {ESCAPE}"))?;
        let Some((known, _)) = PARAMETERS.iter().find(|(known, _)| *known == name) else {
            let which = if may_be_password { "a parameter".into() } else { format!("the parameter '{name}'") };
            return Err(format!("{which} is not one of {}", PARAMETERS.map(|(name, _)| name).join(", ")));
        };
        parameters.insert(known, decode(value)?);
    }
    Ok(parameters)
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|server| server.split_once(']')) {
        Some((address, port)) => (address, port.strip_prefix(':').unwrap_or(port)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn decode(text: &str) -> Result<String, String> {
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if text.split('%').skip(1).all(is_escape) && !decoded.contains('\0') => Ok(decoded.into_owned()),
        _ => Err(format!("a '%' does not start the escape of a character; {ESCAPE}")),
    }
}
