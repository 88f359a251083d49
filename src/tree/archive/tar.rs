//! The members of a tar stream.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Read};

use tar::EntryType;

use super::{Budget, Content, Error, Member, read_member};

pub(super) const BLOCK_BYTES: usize = 512;
/// For what describes one member: long names and PAX records, which the tar crate reads whole.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// The oldest format has no signature, but every header has a checksum.
pub(super) fn is_tar(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK_BYTES) else { return false };
    let mut archive = tar::Archive::new(block);
    block.contains(&0) && archive.entries().is_ok_and(|entries| matches!(entries.raw(true).next(), Some(Ok(_))))
}

pub(super) fn unpack(stream: impl Read, budget: &mut Budget) -> Result<Vec<Member>, Error> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Metered { stream, allowance: &allowance });
    // Some tools go on after the end marker, so members there must be seen too.
    archive.set_ignore_zeros(true);
    let mut members: Vec<Member> = Vec::new();
    let mut positions: HashMap<Vec<u8>, usize> = HashMap::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (kind, size) = (entry.header().entry_type(), entry.size());
        budget.spend_members(1)?;
        // Skipping a member inflates it too, so every byte of the stream is paid for.
        budget.spend_bytes(size.saturating_add(MAX_HEADER_BYTES.saturating_sub(allowance.get())))?;
        allowance.set(size.saturating_add(MAX_HEADER_BYTES));
        // Other tools take such content for further headers, so it could hide members.
        if size > 0 && matches!(kind.as_byte(), b'1'..=b'6') {
            return Err(Error::Corrupt("a folder, link or device has content".into()));
        }
        if matches!(kind, EntryType::Directory | EntryType::XGlobalHeader) {
            continue;
        }
        let sparse_name = sparse_name(&mut entry);
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let content = match kind {
            EntryType::Symlink => Content::Link(target),
            EntryType::Link => match positions.get(without_dots(&target)).map(|&at| &members[at].content) {
                Some(content) => {
                    if let Content::File(bytes) | Content::Link(bytes) = content {
                        budget.spend_bytes(bytes.len() as u64)?;
                    }
                    content.clone()
                }
                None => Content::Unreadable("hard link to a file that is not in the archive"),
            },
            EntryType::Char | EntryType::Block | EntryType::Fifo => Content::Special,
            _ if kind == EntryType::GNUSparse || sparse_name.is_some() => Content::Unreadable("sparse file"),
            _ if size > budget.bytes_per_member => Content::TOO_LARGE,
            // POSIX has unknown types unpacked as regular files.
            _ => read_member(&mut entry, size),
        };
        let path = sparse_name.unwrap_or_else(|| entry.path_bytes().into_owned());
        let is_cut_short = content == Content::CORRUPT;
        // Once as a header above, and once more for the copy that hard links are looked up in.
        budget.spend_bytes(path.len() as u64)?;
        // The oldest format marks a folder by its name alone.
        if !path.ends_with(b"/") || content != Content::File(Vec::new()) {
            positions.insert(without_dots(&path).to_vec(), members.len());
            members.push(Member { path, content });
        }
        if is_cut_short {
            break;
        }
    }
    Ok(members)
}

/// The name under which a sparse PAX member is unpacked. The tar crate sees only its stand-in.
fn sparse_name(entry: &mut tar::Entry<impl Read>) -> Option<Vec<u8>> {
    let mut records = entry.pax_extensions().ok()??.map_while(Result::ok);
    records.find(|record| record.key_bytes() == b"GNU.sparse.name").map(|record| record.value_bytes().to_vec())
}

fn without_dots(mut path: &[u8]) -> &[u8] {
    while let Some(rest) = path.strip_prefix(b"./") {
        path = rest;
    }
    path
}

/// Like `Take`, with a limit that can be renewed while the tar crate holds the reader.
struct Metered<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a member's header is larger than 1 MiB"))?);
        Ok(count)
    }
}
