//! Gives an agent a shell over a folder of documents and a place for notes, with a hook that guards and audits it.
//!
//! Run it from the checkout with `cargo run --example embed`.

use wentle::{Access, Exposure, Hook, Mount, Record, Request, Shell, Store, Verdict};

/// Allows only Markdown files to be written, and says which files the model saw.
struct Librarian;

impl Hook for Librarian {
    fn before(&self, request: &Request) -> Verdict {
        let mut writes = request.effects().iter().filter(|effect| effect.access() == Access::Write);
        if writes.all(|effect| effect.path().ends_with(b".md")) {
            return Verdict::Allow;
        }
        Verdict::deny("notes are Markdown; use a name that ends in .md")
    }

    fn after(&self, record: &Record) {
        for read in record.reads().iter().filter(|read| read.exposure() == Exposure::Shown) {
            println!("audit: {} showed {}", record.request().name(), String::from_utf8_lossy(read.path()));
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut shell = Shell::builder(Store::memory()?)
        .mount(Mount::host("/docs", "docs").guide("The manual"))
        .mount(Mount::at("/notes").guide("What you have learned"))
        .hook(Librarian)
        .build()?;

    // This goes to the model's API, and the calls below come back from it.
    println!("{}\n", shell.tool_definition().description());

    for call in
        ["head -n 3 architecture.md", "echo read it > /notes/today.txt", "echo read it > /notes/today.md; ls /notes"]
    {
        println!("$ {call}");
        println!("{}", shell.run(call)?.text());
    }
    Ok(())
}
