//! Finds a password in a file of `HOST:PORT:DATABASE:USER:PASSWORD` lines, such as `~/.pgpass`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::settings::{Server, Settings, usual_socket_directory};

/// The password, or why there is none. The file is read for each connection, so a password can change while we run.
pub(super) fn password(settings: &Settings, server: &Server) -> Result<String, String> {
    if let Some(password) = &settings.password {
        return Ok(password.clone());
    }
    let file = settings.passfile.as_ref().ok_or("give one in the URL, in PGPASSWORD or in ~/.pgpass")?;
    let text = read_private(file).map_err(|problem| format!("{}: {problem}", file.display()))?;
    let host = if server.host == usual_socket_directory() { "localhost" } else { &server.host };
    let wanted = [host, &server.port.to_string(), &settings.database, &settings.user];
    let found = text.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let fields = fields(line);
        let is_match = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(wanted.len()).filter(|_| is_match)
    });
    found.ok_or_else(|| format!("{} has no line for this server, database and user", file.display()))
}

fn read_private(file: &Path) -> Result<String, String> {
    let metadata = fs::metadata(file).map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.permissions().mode() & 0o077 != 0 {
        return Err("it is ignored unless it is a plain file of mode 600".into());
    }
    fs::read_to_string(file).map_err(|error| error.to_string())
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}
