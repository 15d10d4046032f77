//! Streaming files into a store: one thread reads, cuts, hashes and indexes while the caller's writes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::{mem, thread};

use super::{Result, host_error};
use crate::content::{Content, ContentBuilder};
use crate::store::Snapshot;

/// The bytes written in one transaction. Other writers get their turn between two.
const BATCH: u64 = 4 << 20;
const BUFFER: usize = 256 << 10;

/// Chunks in order, each with the index of its file.
#[derive(Default)]
struct Batch {
    chunks: Vec<Content>,
    files: Vec<usize>,
    bytes: u64,
}

/// The content of each file, staged in the store. `advance` is told the size of each batch written.
pub(super) fn ingest(snapshot: &Snapshot, files: &[&Path], mut advance: impl FnMut(u64)) -> Result<Vec<Content>> {
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(2);
        scope.spawn(move || {
            if let Err(error) = read_all(files, &sender) {
                // If nobody receives, the writer has an error of its own to report.
                let _ = sender.send(Err(error));
            }
        });
        let mut contents = Vec::with_capacity(files.len());
        let mut current = ContentBuilder::new();
        for batch in batches {
            let mut batch = batch?;
            snapshot.stage(&mut batch.chunks)?;
            for (file, chunk) in batch.files.into_iter().zip(batch.chunks) {
                contents.resize_with(file, || mem::take(&mut current).finish());
                current.push_chunk(chunk);
            }
            advance(batch.bytes);
        }
        contents.resize_with(files.len(), || mem::take(&mut current).finish());
        Ok(contents)
    })
}

/// Ends early, and without an error, if the receiver has gone.
fn read_all(files: &[&Path], sender: &SyncSender<Result<Batch>>) -> Result<()> {
    let mut buffer = vec![0; BUFFER];
    let mut batch = Batch::default();
    for (index, path) in files.iter().enumerate() {
        let mut file = File::open(path).map_err(host_error(path))?;
        let mut builder = ContentBuilder::new();
        loop {
            let count = match file.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result.map_err(host_error(path))?,
            };
            builder.write(&buffer[..count]);
            batch.add(index, if count == 0 { vec![mem::take(&mut builder).finish()] } else { builder.take_chunks() });
            if batch.bytes >= BATCH && sender.send(Ok(mem::take(&mut batch))).is_err() {
                return Ok(());
            }
            if count == 0 {
                break;
            }
        }
    }
    let _ = sender.send(Ok(batch));
    Ok(())
}

impl Batch {
    fn add(&mut self, file: usize, chunks: Vec<Content>) {
        for chunk in chunks {
            chunk.digest();
            self.bytes += chunk.len();
            self.chunks.push(chunk);
            self.files.push(file);
        }
    }
}
