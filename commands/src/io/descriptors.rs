//! The table from descriptor numbers to streams.

use std::rc::Rc;

use wentle_vfs::{Device, Errno, Fs, Metadata, OpenFiles, OpenMode, Opened, Sys};

use super::{Stream, Tap};

/// The open files of a shell or a program. A clone is what `fork` would give.
#[derive(Clone, Default)]
pub struct Descriptors(Vec<(i32, Stream)>);

impl Descriptors {
    /// The standard input, output and error.
    pub fn standard(stdin: Stream, stdout: Stream, stderr: Stream) -> Self {
        Self(vec![(0, stdin), (1, stdout), (2, stderr)])
    }

    /// The stream that `number` refers to, if it is open.
    pub fn get(&self, number: i32) -> Option<&Stream> {
        self.0.iter().find(|(open, _)| *open == number).map(|(_, stream)| stream)
    }

    /// The stream that `number` refers to, or one on which everything fails with `EBADF`.
    pub fn stream(&self, number: i32) -> Stream {
        self.get(number).cloned().unwrap_or_else(Stream::closed)
    }

    /// Makes `number` refer to `stream`, or closes it, and returns what it referred to.
    pub fn replace(&mut self, number: i32, stream: Option<Stream>) -> Option<Stream> {
        let old = self.0.iter().position(|(open, _)| *open == number).map(|index| self.0.swap_remove(index).1);
        self.0.extend(stream.map(|stream| (number, stream)));
        old
    }

    /// Lets `tap` keep what is written to the standard output and error.
    pub fn attach(&mut self, tap: &Rc<Tap>) {
        self.0.iter_mut().filter(|(number, _)| matches!(number, 1 | 2)).for_each(|(_, stream)| stream.attach(tap));
    }

    /// Undoes [`attach`](Self::attach).
    pub fn detach(&mut self, tap: &Rc<Tap>) {
        self.0.iter_mut().for_each(|(_, stream)| stream.detach(tap));
    }

    /// Opens a path, which may be a device or name one of these descriptors.
    pub fn open(&self, fs: Fs<'_>, path: &[u8], mode: OpenMode) -> Sys<Stream> {
        match fs.open(path, mode)? {
            Ok(opened) => self.adopt(fs, opened, mode),
            Err(errno) => Ok(Err(errno)),
        }
    }

    pub(crate) fn adopt(&self, fs: Fs<'_>, opened: Opened, mode: OpenMode) -> Sys<Stream> {
        match opened {
            Opened::File(file) => Ok(Ok(Stream::of_file(file))),
            Opened::Device(Device::Descriptor(number)) => match self.get(number) {
                None => Ok(Err(Errno::NotFound)),
                // Linux opens the file anew, with an offset of its own: `> /dev/stdout` truncates it.
                Some(stream) => match stream.file().map(|file| fs.open(file.path(), mode)).transpose()? {
                    Some(Ok(Opened::File(file))) => Ok(Ok(Stream::of_file(file))),
                    Some(Err(errno)) if errno != Errno::NotFound => Ok(Err(errno)),
                    _ => Ok(Ok(stream.clone())),
                },
            },
            Opened::Device(device) => Ok(Ok(Stream::of_device(device))),
        }
    }
}

impl OpenFiles for Descriptors {
    fn metadata(&self, number: i32) -> Option<Metadata> {
        self.get(number)?.metadata().ok()
    }
}
