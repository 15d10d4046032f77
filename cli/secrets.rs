//! Keeps the password of a store's URL out of messages, when the URL was given where something else belongs.

use std::env;
use std::io::{self, Write};

/// Prints a mistake in the flags, or the help that was asked for, and gives the exit status.
pub fn report(error: &clap::Error) -> u8 {
    let concealed = conceal(error.to_string());
    // If the stream is gone, there is nobody to tell.
    let _ = if concealed == error.to_string() { error.print() } else { write!(io::stderr(), "{concealed}") };
    if error.use_stderr() { 2 } else { 0 }
}

/// `message` without the password of any URL on the command line.
pub fn conceal(mut message: String) -> String {
    for argument in env::args_os() {
        let argument = argument.to_string_lossy();
        let Some((_, url)) = argument.split_once("://").filter(|(before, _)| before.contains("postgres")) else {
            continue;
        };
        let login = url.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
        if let Some((user, password)) = login {
            // What stands for a branch or a mount is cut at the '@' or at a ':', so the user's name is the landmark.
            message = message.replace(&format!("{user}:{password}"), &format!("{user}:***"));
            message = message.replace(&format!("{password}@"), "***@");
        }
        if let Some((_, rest)) = url.split_once("password=") {
            let password = rest.split('&').next().unwrap_or(rest);
            message = message.replace(&format!("password={password}"), "password=***");
        }
    }
    message
}
