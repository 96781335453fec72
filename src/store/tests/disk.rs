//! A disk in memory that notes, at every change, what a power cut at that moment could leave.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Arc,
};

use nix::errno::Errno;
use parking_lot::Mutex;

use crate::store::disk::{Access, Dir, Disk, Handle};

#[derive(Clone, Default)]
struct Node {
    written: Vec<u8>,
    synced: Vec<u8>,
}

/// A file by its place in [`Inner::nodes`], or `None` for a folder.
type Entries = BTreeMap<PathBuf, Option<usize>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiskFault {
    /// A write stores half of its bytes.
    Full,
    Sync,
}

#[derive(Clone, Default)]
struct Inner {
    nodes: Vec<Node>,
    entries: Entries,
    synced_entries: Entries,
    promised: u64,
    fault: Option<DiskFault>,
}

#[derive(Clone, Default)]
pub struct FakeDisk {
    inner: Arc<Mutex<Inner>>,
    moments: Arc<Mutex<Vec<Inner>>>,
}

/// What a power cut left, and what had been promised by then.
pub struct Cut {
    pub disk: FakeDisk,
    pub promised: u64,
}

impl FakeDisk {
    pub fn root(&self) -> Dir {
        Dir::on(Arc::new(self.clone()), Path::new("/"))
    }

    pub fn fail(&self, fault: Option<DiskFault>) {
        self.inner.lock().fault = fault;
    }

    /// Every later cut must keep this much.
    pub fn promise(&self, promised: u64) {
        self.change(|inner| inner.promised = promised);
    }

    /// For each moment so far, each way in which what was not synced may have fared.
    pub fn cuts(&self) -> Vec<Cut> {
        let fates: [fn(&Node) -> Vec<u8>; 4] = [
            |node| node.synced.clone(),
            |node| node.written.clone(),
            |node| {
                node.written[..node.synced.len().midpoint(node.written.len()).min(node.written.len())]
                    .to_vec()
            },
            // The length got there, and the end of the write, but not its start.
            |node| {
                let mut bytes = node.written.clone();
                for byte in bytes.iter_mut().skip(node.synced.len()).take(9) {
                    *byte = 0;
                }
                bytes
            },
        ];
        let mut cuts = Vec::new();
        for moment in self.moments.lock().iter() {
            for (entries, fate) in
                fates.iter().flat_map(|fate| [(&moment.synced_entries, fate), (&moment.entries, fate)])
            {
                let nodes =
                    moment.nodes.iter().map(fate).map(|bytes| Node { written: bytes.clone(), synced: bytes });
                let is_reachable = |path: &Path| {
                    path.ancestors().all(|part| part == Path::new("/") || entries.contains_key(part))
                };
                let mut entries = entries.clone();
                entries.retain(|path, _| is_reachable(path));
                let inner = Inner {
                    nodes: nodes.collect(),
                    synced_entries: entries.clone(),
                    entries,
                    ..Inner::default()
                };
                cuts.push(Cut {
                    disk: Self { inner: Arc::new(inner.into()), ..Self::default() },
                    promised: moment.promised,
                });
            }
        }
        cuts
    }

    fn change<T>(&self, change: impl FnOnce(&mut Inner) -> T) -> T {
        let mut inner = self.inner.lock();
        let result = change(&mut inner);
        self.moments.lock().push(inner.clone());
        result
    }
}

impl Inner {
    fn survive(&self, fault: DiskFault, error: Errno) -> io::Result<()> {
        if self.fault == Some(fault) { Err(error.into()) } else { Ok(()) }
    }
}

impl Disk for FakeDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn Handle>> {
        if access == Access::Create {
            self.change(|inner| {
                inner.nodes.push(Node::default());
                let node = inner.entries.entry(path.into()).or_insert(Some(inner.nodes.len() - 1)).unwrap();
                inner.nodes[node].written.clear();
            });
        }
        let node = self.inner.lock().entries.get(path).copied().flatten().ok_or(ErrorKind::NotFound)?;
        Ok(Box::new(FakeFile { disk: self.clone(), node }))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        let inner = self.inner.lock();
        let inside = inner.entries.keys().filter(|path| path.parent() == Some(dir));
        Ok(inside.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.change(|inner| {
            let node = inner.entries.remove(from).ok_or(ErrorKind::NotFound)?;
            inner.entries.insert(to.into(), node);
            Ok(())
        })
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.change(|inner| inner.entries.remove(path).map(drop).ok_or(ErrorKind::NotFound.into()))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.change(|inner| inner.entries.insert(path.into(), None))
            .map_or(Ok(()), |_| Err(ErrorKind::AlreadyExists.into()))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let dir = if path.ends_with("..") { path.ancestors().nth(2).unwrap() } else { path };
        self.change(|inner| {
            inner.survive(DiskFault::Sync, Errno::EIO)?;
            inner.synced_entries.retain(|path, _| path.parent() != Some(dir));
            let inside = inner.entries.iter().filter(|(path, _)| path.parent() == Some(dir));
            inner.synced_entries.extend(inside.map(|(path, node)| (path.clone(), *node)));
            Ok(())
        })
    }
}

struct FakeFile {
    disk: FakeDisk,
    node: usize,
}

impl Handle for FakeFile {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let inner = self.disk.inner.lock();
        io::Read::read(&mut inner.nodes[self.node].written.get(offset as usize..).unwrap_or_default(), into)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.disk.change(|inner| {
            let result = inner.survive(DiskFault::Full, Errno::ENOSPC);
            let bytes = if result.is_ok() { bytes } else { &bytes[..bytes.len() / 2] };
            let written = &mut inner.nodes[self.node].written;
            let end = offset as usize + bytes.len();
            written.resize(written.len().max(end), 0);
            written[offset as usize..end].copy_from_slice(bytes);
            result
        })
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.disk.inner.lock().nodes[self.node].written.len() as u64)
    }

    fn set_length(&self, length: u64) -> io::Result<()> {
        self.disk.change(|inner| inner.nodes[self.node].written.resize(length as usize, 0));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        self.disk.change(|inner| {
            inner.survive(DiskFault::Sync, Errno::EIO)?;
            let node = &mut inner.nodes[self.node];
            node.synced = node.written.clone();
            Ok(())
        })
    }
}
