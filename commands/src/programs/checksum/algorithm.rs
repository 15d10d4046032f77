//! The algorithms, and the sum of a file by one of them.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use wentle_vfs::Errno;

use crate::{Context, Input, Recover, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Algorithm {
    Bsd,
    Sysv,
    Crc,
    Crc32b,
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

/// What an algorithm makes of a file.
pub(super) struct Sum {
    /// A number is held with its high byte first.
    pub digest: Vec<u8>,
    pub size: u64,
}

impl Algorithm {
    pub const DIGESTS: &[Self] = &[Self::Md5, Self::Sha1, Self::Sha224, Self::Sha256, Self::Sha384, Self::Sha512];
    pub const SHA2: &[Self] = &[Self::Sha224, Self::Sha256, Self::Sha384, Self::Sha512];

    /// Its name at the start of a tagged line.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Bsd => "BSD",
            Self::Sysv => "SYSV",
            Self::Crc => "CRC",
            Self::Crc32b => "CRC32B",
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA1",
            Self::Sha224 => "SHA224",
            Self::Sha256 => "SHA256",
            Self::Sha384 => "SHA384",
            Self::Sha512 => "SHA512",
        }
    }

    pub fn bits(self) -> usize {
        match self {
            Self::Bsd | Self::Sysv => 16,
            Self::Crc | Self::Crc32b => 32,
            Self::Md5 => 128,
            Self::Sha1 => 160,
            Self::Sha224 => 224,
            Self::Sha256 => 256,
            Self::Sha384 => 384,
            Self::Sha512 => 512,
        }
    }

    /// Whether it gives a digest, and not a number that is printed beside the file's size.
    pub fn is_digest(self) -> bool {
        Self::DIGESTS.contains(&self)
    }

    pub fn sum_operand(self, cx: &Context<'_>, name: &[u8]) -> Result<Result<Sum, Errno>> {
        match cx.open_operand(name)? {
            Ok(input) => self.sum(Reader { input, size: 0 }).read_error(),
            Err(errno) => Ok(Err(errno)),
        }
    }

    fn sum(self, mut reader: Reader<'_>) -> Result<Sum> {
        let digest = match self {
            Self::Bsd => reader.bsd()?.to_be_bytes().to_vec(),
            Self::Sysv => reader.sysv()?.to_be_bytes().to_vec(),
            Self::Crc => reader.posix_crc()?.to_be_bytes().to_vec(),
            Self::Crc32b => {
                let mut crc = crc32fast::Hasher::new();
                reader.each(|block| crc.update(block))?;
                crc.finalize().to_be_bytes().to_vec()
            }
            Self::Md5 => reader.digest::<Md5>()?,
            Self::Sha1 => reader.digest::<Sha1>()?,
            Self::Sha224 => reader.digest::<Sha224>()?,
            Self::Sha256 => reader.digest::<Sha256>()?,
            Self::Sha384 => reader.digest::<Sha384>()?,
            Self::Sha512 => reader.digest::<Sha512>()?,
        };
        Ok(Sum { digest, size: reader.size })
    }
}

struct Reader<'a> {
    input: Input<'a>,
    size: u64,
}

impl Reader<'_> {
    fn each(&mut self, mut update: impl FnMut(&[u8])) -> Result<()> {
        while let Some(block) = self.input.block()? {
            self.size += block.len() as u64;
            update(block);
        }
        Ok(())
    }

    fn digest<D: Digest>(&mut self) -> Result<Vec<u8>> {
        let mut state = D::new();
        self.each(|block| state.update(block))?;
        Ok(state.finalize().to_vec())
    }

    fn bsd(&mut self) -> Result<u16> {
        let mut sum = 0_u16;
        self.each(|block| sum = block.iter().fold(sum, |sum, &byte| sum.rotate_right(1).wrapping_add(byte.into())))?;
        Ok(sum)
    }

    fn sysv(&mut self) -> Result<u16> {
        let mut sum = 0_u32;
        self.each(|block| sum = block.iter().fold(sum, |sum, &byte| sum.wrapping_add(byte.into())))?;
        let fold = |sum: u32| (sum & 0xffff) + (sum >> 16);
        Ok(fold(fold(sum)) as u16)
    }

    /// POSIX's CRC is the mirror image of zlib's, so mirroring each byte lets the fast implementation serve.
    fn posix_crc(&mut self) -> Result<u32> {
        let mut crc = crc32fast::Hasher::new_with_initial(u32::MAX);
        let mut mirrored = Vec::new();
        self.each(|block| {
            mirrored.clear();
            mirrored.extend(block.iter().map(|byte| byte.reverse_bits()));
            crc.update(&mirrored);
        })?;
        let size_bytes = 8 - self.size.leading_zeros() as usize / 8;
        crc.update(&self.size.to_le_bytes().map(u8::reverse_bits)[..size_bytes]);
        Ok(crc.finalize().reverse_bits())
    }
}
