//! Where `find` prints. As in the real tool, a failed write is reported at the end, and the search goes on.

use wentle_vfs::{Errno, OpenMode};

use super::expression::Destination;
use crate::{Context, Failure, Output, Recover, Result, bytes};

#[derive(Default)]
pub(super) struct Outputs<'a> {
    files: Vec<File<'a>>,
    /// For each `-fprint`, its place in `files`. Those that name one file share it.
    places: Vec<usize>,
    stdout_error: Option<Errno>,
}

struct File<'a> {
    name: Vec<u8>,
    out: Output<'a>,
    error: Option<Errno>,
}

impl<'a> Outputs<'a> {
    pub fn create(&mut self, cx: &Context<'a>, name: &[u8]) -> Result<()> {
        let out = cx.create(name, OpenMode::WRITE)?.map_err(|errno| failure(cx, name, errno))?;
        let inode = |out: &Output<'_>| out.stream().file().map(|file| file.metadata().inode);
        let twin = self.files.iter().position(|file| inode(&out).is_some() && inode(&file.out) == inode(&out));
        self.places.push(twin.unwrap_or(self.files.len()));
        if twin.is_none() {
            self.files.push(File { name: name.to_vec(), out, error: None });
        }
        Ok(())
    }

    #[inline]
    pub fn print(
        &mut self,
        cx: &mut Context<'a>,
        to: Destination,
        print: impl FnOnce(&mut Output<'a>) -> Result<()>,
    ) -> Result<()> {
        let (printed, error) = match to {
            Destination::Stdout => (print(&mut cx.out), &mut self.stdout_error),
            Destination::File(index) => {
                let file = &mut self.files[self.places[index]];
                (print(&mut file.out), &mut file.error)
            }
            Destination::Stderr => {
                let mut out = Output::new(cx.task, cx.descriptors.stream(2));
                return print(&mut out).and_then(|()| out.flush()).write_error().map(drop);
            }
        };
        if let Err(errno) = printed.write_error()? {
            *error = Some(errno);
        }
        Ok(())
    }

    pub fn close(self, cx: &mut Context<'a>) -> Result<()> {
        for mut file in self.files {
            if let Some(errno) = file.out.flush().write_error()?.err().or(file.error) {
                return Err(failure(cx, &file.name, errno));
            }
        }
        let Some(errno) = cx.out.flush().write_error()?.err().or(self.stdout_error) else { return Ok(()) };
        cx.error(bytes![cx.charset.quote(b"standard output"), ": ", errno])?;
        // Closing the stream fails again only if it was never open.
        Err(if errno == Errno::BadDescriptor { Failure::Write(errno) } else { Failure::fatal("write error") })
    }
}

pub(super) fn failure(cx: &Context<'_>, name: &[u8], errno: Errno) -> Failure {
    Failure::fatal(bytes![cx.charset.quote(name), ": ", errno])
}
