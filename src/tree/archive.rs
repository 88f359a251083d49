//! Opens zip, tar and gzip files in memory, within a budget. Nothing is written to disk, so member names are
//! returned as they are, however hostile.

mod tar;
#[cfg(test)]
mod tests;
mod zip;

use std::io::{self, Read};

use flate2::bufread::GzDecoder;

use self::tar::is_tar;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the archive expands to more than the size limit; do not unpack it unless you trust its source")]
    TooLarge,
    #[error("the archive has more members than the limit; do not unpack it unless you trust its source")]
    TooManyMembers,
    #[error("the archive's members overlap, as in a zip bomb; do not unpack it")]
    Overlapping,
    #[error("the archive is damaged ({0}); get a fresh copy")]
    Corrupt(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Corrupt(error.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Member {
    /// As stored, with `/` separators. Empty for a gzip file that holds no tar and records no name.
    pub(crate) path: Vec<u8>,
    pub(crate) content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    File(Vec<u8>),
    /// A symbolic link, with its target.
    Link(Vec<u8>),
    /// A device or a named pipe.
    Special,
    /// With the reason.
    Unreadable(&'static str),
}

impl Content {
    const CORRUPT: Self = Self::Unreadable("corrupt");
    const TOO_LARGE: Self = Self::Unreadable("too large");
}

/// What may still be unpacked. Nested archives share one, so that nesting multiplies nothing.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    pub(crate) bytes: u64,
    pub(crate) members: u64,
    pub(crate) bytes_per_member: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: 512 << 20, members: 200_000, bytes_per_member: crate::limits::FILE_BYTES }
    }
}

impl Budget {
    fn spend_bytes(&mut self, bytes: u64) -> Result<(), Error> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Error::TooLarge)?;
        Ok(())
    }

    fn spend_members(&mut self, members: u64) -> Result<(), Error> {
        self.members = self.members.checked_sub(members).ok_or(Error::TooManyMembers)?;
        Ok(())
    }
}

/// Judges by content. Recognising a tar file takes its first 512 bytes.
pub(crate) fn is_archive(head: &[u8]) -> bool {
    // A zip file can be made a program by a line before it.
    let after_line =
        head.strip_prefix(b"#!").and_then(|line| line[..line.len().min(256)].split(|byte| *byte == b'\n').nth(1));
    [ZIP_MAGIC, b"PK\x05\x06", GZIP_MAGIC].iter().any(|magic| head.starts_with(magic))
        || after_line.is_some_and(|rest| rest.starts_with(ZIP_MAGIC))
        || is_tar(head)
}

/// Whether it is gzip around anything but a tar file.
pub(crate) fn is_compressed_file(bytes: &[u8]) -> bool {
    let mut head = Vec::new();
    bytes.starts_with(GZIP_MAGIC)
        && !is_tar(bytes)
        && Gunzip(GzDecoder::new(bytes)).take(tar::BLOCK_BYTES as u64).read_to_end(&mut head).is_ok()
        && !is_tar(&head)
}

/// Everything but folders, in stored order, duplicate names included.
pub(crate) fn unpack(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Member>, Error> {
    // Tar goes first: it starts with a file name, which can imitate the other signatures.
    if is_tar(bytes) {
        tar::unpack(bytes, budget)
    } else if bytes.starts_with(GZIP_MAGIC) {
        unpack_gzip(bytes, budget)
    } else {
        zip::unpack(bytes, budget)
    }
}

/// Reads a member whose declared `size` has been paid for.
fn read_member(reader: impl Read, size: u64) -> Content {
    let mut content = Vec::with_capacity(size as usize);
    let mut reader = reader.take(size);
    // Reading on to the end checks the checksum, and that nothing hides behind a size that is too small.
    match reader.read_to_end(&mut content).and_then(|_| reader.into_inner().read(&mut [0])) {
        Ok(0) if content.len() as u64 == size => Content::File(content),
        _ => Content::CORRUPT,
    }
}

fn unpack_gzip(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Member>, Error> {
    let mut stream = Gunzip(GzDecoder::new(bytes));
    let path = stream.0.header().and_then(|header| header.filename()).unwrap_or_default().to_vec();
    let mut content = Vec::new();
    stream.by_ref().take(tar::BLOCK_BYTES as u64).read_to_end(&mut content)?;
    if is_tar(&content) {
        return tar::unpack(content.chain(stream), budget);
    }
    budget.spend_members(1)?;
    let limit = budget.bytes.min(budget.bytes_per_member).saturating_add(1);
    let outcome = stream.take(limit.saturating_sub(content.len() as u64)).read_to_end(&mut content);
    budget.spend_bytes(content.len() as u64)?;
    let content = match outcome {
        Err(_) => Content::CORRUPT,
        Ok(_) if content.len() as u64 > budget.bytes_per_member => Content::TOO_LARGE,
        Ok(_) => Content::File(content),
    };
    Ok(vec![Member { path, content }])
}

/// Reads joined gzip streams as one. `MultiGzDecoder` would fail on the padding that bsdtar writes after them.
struct Gunzip<'a>(GzDecoder<&'a [u8]>);

impl Read for Gunzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            if count > 0 || buffer.is_empty() || rest.iter().all(|&byte| byte == 0) {
                return Ok(count);
            }
            self.0 = GzDecoder::new(rest);
        }
    }
}
