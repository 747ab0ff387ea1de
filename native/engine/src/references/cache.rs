//! Referenced assemblies, shared by all the builds in a process. No file stays open.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use weft_model::Module;

use crate::diagnostics::Result;
use crate::input;

/// Several frameworks' reference packs fit many times over.
const MAX_BYTES: u64 = 128 << 20;
/// What an entry counts as at least, which bounds their number.
const MIN_ENTRY_BYTES: u64 = 64 << 10;
/// File times can be this coarse, so a younger file could still change without a trace.
const SETTLING_TIME: Duration = Duration::from_secs(2);

static MODULES: LazyLock<Cache<Module>> = LazyLock::new(|| Cache::new(MAX_BYTES));

pub(super) fn load(path: &Utf8Path) -> Result<Arc<Module>> {
    MODULES.get(path, input::read_module)
}

struct Cache<T> {
    capacity: u64,
    state: Mutex<State<T>>,
}

struct State<T> {
    entries: HashMap<Utf8PathBuf, Cached<T>>,
    clock: u64,
}

struct Cached<T> {
    stamp: Stamp,
    value: Arc<T>,
    last_use: u64,
}

/// What changes when a file does.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    identity: FileIdentity,
}

/// Tells a replacement from the original even if its size and time were kept.
#[cfg(unix)]
type FileIdentity = (u64, i64, i64);
#[cfg(not(unix))]
type FileIdentity = Option<SystemTime>;

#[cfg(unix)]
fn identity(metadata: &Metadata) -> FileIdentity {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> FileIdentity {
    metadata.created().ok()
}

impl Stamp {
    /// `None` for a file that must not be cached.
    fn of(path: &Utf8Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let modified = metadata.modified().ok()?;
        let is_settled = modified.elapsed().ok()? > SETTLING_TIME;
        is_settled.then(|| Self { size: metadata.len(), modified, identity: identity(&metadata) })
    }

    fn cost(&self) -> u64 {
        self.size.max(MIN_ENTRY_BYTES)
    }
}

impl<T> Cache<T> {
    fn new(capacity: u64) -> Self {
        Self { capacity, state: Mutex::new(State { entries: HashMap::new(), clock: 0 }) }
    }

    fn get(&self, path: &Utf8Path, read: impl FnOnce(&Utf8Path) -> Result<T>) -> Result<Arc<T>> {
        // The stamp is taken first, so that a change during the read is seen next time.
        let stamp = Stamp::of(path).filter(|stamp| stamp.cost() <= self.capacity);
        let (Some(stamp), Ok(key)) = (stamp, camino::absolute_utf8(path)) else {
            return read(path).map(Arc::new);
        };
        if let Some(value) = self.lock().find(&key, &stamp) {
            return Ok(value);
        }
        let value = Arc::new(read(path)?);
        let mut state = self.lock();
        state.entries.remove(&key);
        state.shrink_to(self.capacity - stamp.cost());
        let last_use = state.clock;
        state.entries.insert(key, Cached { stamp, value: Arc::clone(&value), last_use });
        Ok(value)
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> State<T> {
    fn find(&mut self, key: &Utf8Path, stamp: &Stamp) -> Option<Arc<T>> {
        self.clock += 1;
        let entry = self.entries.get_mut(key).filter(|entry| entry.stamp == *stamp)?;
        entry.last_use = self.clock;
        Some(Arc::clone(&entry.value))
    }

    /// Drops the entries that were used longest ago.
    fn shrink_to(&mut self, bytes: u64) {
        let mut total: u64 = self.entries.values().map(|entry| entry.stamp.cost()).sum();
        while total > bytes {
            let oldest = self.entries.iter().min_by_key(|(_, entry)| entry.last_use);
            let Some((key, entry)) = oldest else { return };
            total -= entry.stamp.cost();
            self.entries.remove(&key.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Folder(tempfile::TempDir, Cache<String>);

    impl Folder {
        fn with_room_for(entries: u64) -> Self {
            Self(tempfile::tempdir().unwrap(), Cache::new(entries * MIN_ENTRY_BYTES))
        }

        fn path(&self, name: &str) -> Utf8PathBuf {
            self.0.path().join(name).try_into().unwrap()
        }

        fn put(&self, name: &str, text: &str, modified: SystemTime) {
            fs::write(self.path("new"), text).unwrap();
            fs::File::options()
                .write(true)
                .open(self.path("new"))
                .unwrap()
                .set_modified(modified)
                .unwrap();
            fs::rename(self.path("new"), self.path(name)).unwrap();
        }

        fn get(&self, name: &str) -> Arc<String> {
            self.1.get(&self.path(name), |path| Ok(fs::read_to_string(path).unwrap())).unwrap()
        }
    }

    fn day(number: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + number * 86_400)
    }

    #[test]
    fn a_file_is_read_once_until_it_changes() {
        let folder = Folder::with_room_for(2);
        folder.put("a", "one", day(1));
        assert!(Arc::ptr_eq(&folder.get("a"), &folder.get("a")));
        folder.put("a", "two", day(2));
        assert_eq!(*folder.get("a"), "two");
        folder.put("a", "new", SystemTime::now() + Duration::from_secs(600));
        assert!(!Arc::ptr_eq(&folder.get("a"), &folder.get("a")));
    }

    #[test]
    #[cfg(unix)]
    fn a_replacement_with_the_same_size_and_time_is_noticed() {
        let folder = Folder::with_room_for(2);
        for text in ["one", "two"] {
            folder.put("a", text, day(1));
            assert_eq!(*folder.get("a"), text);
        }
    }

    #[test]
    fn the_entry_used_longest_ago_makes_room() {
        let folder = Folder::with_room_for(2);
        ["a", "b", "c"].into_iter().for_each(|name| folder.put(name, name, day(1)));
        let (a, b, _, _) = (folder.get("a"), folder.get("b"), folder.get("a"), folder.get("c"));
        assert_eq!((Arc::strong_count(&a), Arc::strong_count(&b)), (2, 1));
    }
}
