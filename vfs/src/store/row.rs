//! An entry as every backend stores it.
//!
//! The fields are packed into one value because a walk pays for each column that it fetches.

use bstr::BString;

use super::NodeId;
use crate::Time;
use crate::content::{ChunkId, Hash, Node, Shape};

const EMPTY_FILE: u8 = 0;
const FILE: u8 = 1;
const DIRECTORY: u8 = 2;
const SYMLINK: u8 = 3;
const WHITEOUT: u8 = 4;

#[derive(Debug, Clone)]
pub(super) struct Row {
    pub id: NodeId,
    pub body: RowBody,
    pub mode: u32,
    pub mtime: Time,
    pub ctime: Time,
    pub atime: Time,
    pub stamp: Option<Box<[u8]>>,
}

#[derive(Debug, Clone)]
pub(super) enum RowBody {
    /// The root of the file's chunk tree, unless it is empty.
    File(Option<Node>),
    /// The number of subdirectories.
    Directory(u32),
    Symlink(BString),
    Whiteout,
}

impl Row {
    pub fn is_dir(&self) -> bool {
        matches!(self.body, RowBody::Directory(_))
    }

    /// The stored form, which a file has only once its chunks are stored.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(96);
        bytes.extend(self.id.0.to_le_bytes());
        bytes.extend(((self.mode & 0o7777) as u16).to_le_bytes());
        for time in [self.mtime, self.ctime, self.atime] {
            bytes.extend(time.0.to_le_bytes());
        }
        match &self.body {
            RowBody::File(None) => bytes.push(EMPTY_FILE),
            RowBody::File(Some(root)) => {
                bytes.extend([FILE, root.shape.height]);
                bytes.extend(root.id()?.0.to_le_bytes());
                bytes.extend(root.shape.size.to_le_bytes());
                bytes.extend(root.shape.newlines.to_le_bytes());
                bytes.push(root.shape.ends_in_newline.into());
                bytes.extend(root.hash().0);
            }
            RowBody::Directory(subdirs) => {
                bytes.push(DIRECTORY);
                bytes.extend(subdirs.to_le_bytes());
            }
            RowBody::Symlink(target) => {
                bytes.push(SYMLINK);
                bytes.extend(u32::try_from(target.len()).ok()?.to_le_bytes());
                bytes.extend_from_slice(target);
            }
            RowBody::Whiteout => bytes.push(WHITEOUT),
        }
        if let Some(stamp) = &self.stamp {
            bytes.push(1);
            bytes.extend_from_slice(stamp);
        }
        Some(bytes)
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Row> {
        let rest = &mut bytes;
        let id = NodeId(u64::from_le_bytes(take(rest)?));
        let mode = u16::from_le_bytes(take(rest)?).into();
        let mut time = || take(rest).map(|bytes| Time(i64::from_le_bytes(bytes)));
        let (mtime, ctime, atime) = (time()?, time()?, time()?);
        let body = match take(rest)? {
            [EMPTY_FILE] => RowBody::File(None),
            [FILE] => RowBody::File(Some(decode_root(rest)?)),
            [DIRECTORY] => RowBody::Directory(u32::from_le_bytes(take(rest)?)),
            [SYMLINK] => {
                let len = u32::from_le_bytes(take(rest)?) as usize;
                RowBody::Symlink(rest.split_off(..len)?.into())
            }
            [WHITEOUT] => RowBody::Whiteout,
            _ => return None,
        };
        let stamp = rest.split_first().map(|(_, stamp)| stamp.into());
        Some(Row { id, body, mode, mtime, ctime, atime, stamp })
    }
}

fn decode_root(rest: &mut &[u8]) -> Option<Node> {
    let [height] = take(rest)?;
    let id = ChunkId(i64::from_le_bytes(take(rest)?));
    let size = u64::from_le_bytes(take(rest)?);
    let newlines = u64::from_le_bytes(take(rest)?);
    let shape = Shape { size, newlines, height, ends_in_newline: take(rest)? != [0] };
    shape.is_sound().then_some(Node::stored(id, Hash(take(rest)?), shape))
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    let (first, after) = rest.split_first_chunk()?;
    *rest = after;
    Some(*first)
}
