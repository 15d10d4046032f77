//! How a shell describes itself: to the model that runs `help`, and in the tool's description.

use std::fmt::Write;

use bstr::ByteSlice;

use crate::Syntax;
use crate::setup::Setup;

const LEFT_OUT: &str = "There are no processes and no network, so no python, git or curl. \
    Whatever is not supported stops the call, changes nothing and says what to use.";

const CORE_SYNTAX: &str = "Only the core syntax: `;`, `&&`, `||`, `|`, `!`, quotes, NAME=value, $NAME, $?, ~, globs, \
    redirections and here-documents. No loops, if, case, functions, $(...), subshells, braces, `&`, `**` or ${...} operators.";

const FULL_SYNTAX: &str = "The whole bash language works.";

impl Setup {
    /// What `help` prints.
    pub fn help(&self, builtins: &[&str]) -> String {
        let limits = &self.limits;
        let mut help = format!(
            "This is wentle: bash 5.2 and the GNU tools over a virtual file tree. The commands follow coreutils 9.11, \
             grep 3.12, sed 4.10, findutils 4.10, gawk 5.4, diffutils 3.12, jq 1.8 and ripgrep 15.\n\n\
             Commands: {}\nBuiltins: {}\n`help NAME` shows how one is used.\n\n\
             Syntax: {}\nLeft out: {LEFT_OUT}\n\
             Limits of a call: {} s, {} commands, {} MiB of memory",
            self.commands(),
            builtins.join(" "),
            self.syntax_text(),
            limits.time.as_secs_f64(),
            limits.commands,
            limits.memory >> 20,
        );
        if let Some(most) = self.max_output {
            let _ = write!(help, ", {most} characters of output");
        }
        let _ = write!(help, ".\nTime zone: {}\n{}", self.zone, self.folders());
        help
    }

    /// The description of the `bash` tool. Only switching a group changes it, so a prompt cache stays valid.
    pub fn tool_description(&self) -> String {
        let mut description = format!(
            "Runs a bash command line over a virtual file tree, with the GNU tools. The working directory and variables \
             last between calls. {} {LEFT_OUT}",
            self.syntax_text()
        );
        if let Some(most) = self.max_output {
            let _ = write!(description, " Output is cut at {most} characters.");
        }
        let _ = write!(description, "\nCommands: {}\n{}", self.commands(), self.folders());
        description.trim_end().to_owned()
    }

    /// All the names, then a line for each command that no model knows: wentle's own and the host's.
    fn commands(&self) -> String {
        let own: String = self.programs.introductions().map(|line| format!("\n  {line}")).collect();
        let custom = self.programs.custom().map(|command| format!("\n  {}", command.description()));
        self.programs.names().join(" ") + &own + &custom.collect::<String>()
    }

    fn syntax_text(&self) -> &'static str {
        match self.syntax {
            Syntax::Full => FULL_SYNTAX,
            Syntax::Core => CORE_SYNTAX,
        }
    }

    /// One line for each mount that the actor can see.
    fn folders(&self) -> String {
        let mut lines = String::from(if self.tree.read_only { "Every file is read-only.\n" } else { "" });
        for (index, (mount, level)) in self.mounts.visible_to(&self.tree.actor).enumerate() {
            let heading = if index == 0 { "Folders:\n" } else { "" };
            let level = if self.tree.read_only { level.min(wentle_vfs::AccessLevel::Read) } else { level };
            let guide = mount.guide_text().map(|guide| format!(": {guide}")).unwrap_or_default();
            let _ = writeln!(lines, "{heading}  {} ({level}){guide}", mount.path().as_bstr());
        }
        lines
    }
}
