//! The one user, who owns every file, and the machine that commands seem to run on.

/// The name of the user, and of the user's group.
pub const USER_NAME: &str = "agent";
/// The number of the user, and of the user's group.
pub const USER_ID: u32 = 1000;
/// The machine's name.
pub const HOST_NAME: &str = "wentle";
