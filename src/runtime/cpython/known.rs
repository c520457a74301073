//! Types written in C whose structs no header declares. Offsets are trusted only in a struct of the
//! size given here. A type of another size is treated as any unknown one, so what it hides is a gap.

use super::numpy;
use super::pointers::Pointers;
use super::reader::{Reader, Result, RingCheck, length};
use crate::memory::Address;
use crate::model::{Elements, Field, Visitor};

/// A `sem_t`, which is what a lock is on Linux until it becomes a byte in 3.13.
const LOCK_BYTES: u64 = 32;

/// What an object has besides its struct and its members. Its other pointers are borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    None,
    Array,
    BufferedFile,
    Decimal,
    Deque,
    Element,
    File,
    Lock,
    LruCache,
    Mapping,
    NumpyArray,
    NumpyType,
    OrderedDict,
    Struct,
    /// A `time` or a `datetime`, which ends in its `tzinfo` if it has one.
    Time {
        tzinfo: u64,
    },
    WeakReference,
}

#[derive(Debug)]
pub(super) struct Known {
    names: &'static [&'static str],
    /// Those that the struct has had. Empty if nothing here depends on it.
    sizes: &'static [u64],
    pub(super) owns: &'static [(u64, &'static str)],
    pub(super) storage: Storage,
}

const fn known(names: &'static [&'static str], sizes: &'static [u64], storage: Storage) -> Known {
    Known { names, sizes, owns: &[], storage }
}

impl Known {
    const fn owning(self, owns: &'static [(u64, &'static str)]) -> Self {
        Self { owns, ..self }
    }

    pub(super) fn find(name: &str, bytes: u64) -> Option<&'static Self> {
        let fits = |known: &Known| known.sizes.is_empty() || known.sizes.contains(&bytes);
        KNOWN.iter().find(|known| known.names.contains(&name) && fits(known))
    }

    /// Its own `tp_traverse` tells the pointers of its links as if they were its own.
    pub(super) fn replaces_traverse(&self) -> bool {
        self.storage == Storage::LruCache
    }
}

const BORROWERS: &[&str] = &[
    "builtin_function_or_method",
    "datetime.date",
    "datetime.timedelta",
    "decimal.Context",
    "decimal.SignalDictMixin",
    "functools.partial",
    "itertools._tee_dataobject",
    "managedbuffer",
    "memoryview",
    "moduledef",
    "range_iterator",
    "typing.ParamSpec",
    "typing.TypeVar",
    "_asyncio.Task",
    "_collections._deque_iterator",
    "_collections._deque_reverse_iterator",
    "collections._deque_iterator",
    "collections._deque_reverse_iterator",
    "_contextvars.ContextVar",
    "_random.Random",
];
/// These have padding beside an `int`. Half of an old pointer may lie there, and make the word an address.
const PADDED: &[&str] = &["hamt_bitmap_node", "hamt_collision_node", "re.Pattern", "_contextvars.Context"];
const DESCRIPTORS: &[&str] = &[
    "classmethod_descriptor",
    "getset_descriptor",
    "member_descriptor",
    "method_descriptor",
    "wrapper_descriptor",
];
const LRU_CACHE: &[(u64, &str)] =
    &[(72, "cache"), (88, "__wrapped__"), (112, "(marker)"), (120, "(link type)"), (128, "(info type)")];

static KNOWN: &[Known] = &[
    known(BORROWERS, &[], Storage::None),
    known(PADDED, &[], Storage::None),
    known(DESCRIPTORS, &[48, 56], Storage::None).owning(&[(32, "__qualname__")]),
    known(&["array.array"], &[64], Storage::Array),
    known(&["collections.OrderedDict"], &[112], Storage::OrderedDict),
    known(&["collections.deque"], &[80, 216], Storage::Deque),
    known(&["datetime.datetime"], &[48], Storage::Time { tzinfo: 40 }),
    known(&["datetime.time"], &[40], Storage::Time { tzinfo: 32 }),
    known(&["datetime.timezone"], &[32], Storage::None).owning(&[(16, "offset"), (24, "name")]),
    known(&["decimal.Decimal"], &[104], Storage::Decimal),
    known(&["functools._lru_cache_wrapper"], &[152], Storage::LruCache).owning(LRU_CACHE),
    known(&["functools._lru_list_elem"], &[56], Storage::None).owning(&[(40, "key"), (48, "result")]),
    known(&["mmap.mmap"], &[], Storage::Mapping),
    known(&["numpy.dtype"], &[88, 96], Storage::NumpyType),
    known(&["numpy.ndarray"], &[96], Storage::NumpyArray).owning(numpy::ARRAY_POINTERS),
    known(&["range"], &[48], Storage::None).owning(&[(40, "(length)")]),
    known(
        &["weakref.ReferenceType", "weakref.ProxyType", "weakref.CallableProxyType"],
        &[],
        Storage::WeakReference,
    ),
    known(&["_io.BufferedReader", "_io.BufferedWriter", "_io.BufferedRandom"], &[152], Storage::BufferedFile),
    known(&["_io.FileIO"], &[48], Storage::File),
    known(&["_io.BytesIO"], &[64], Storage::None).owning(&[(16, "(buffer)")]),
    known(&["_struct.Struct"], &[56, 64], Storage::Struct).owning(&[(40, "format")]),
    known(&["_thread.lock", "_thread.RLock"], &[], Storage::Lock),
    known(&["_thread._local"], &[64], Storage::None).owning(&[(16, "(key)"), (56, "(callback)")]),
    known(&["_thread._localdummy"], &[32], Storage::None).owning(&[(16, "(variables)")]),
    known(&["xml.etree.ElementTree.Element"], &[56], Storage::Element),
];

impl Reader<'_> {
    /// The bytes of the blocks that the object owns.
    pub(super) fn storage_bytes(self, storage: Storage, object: Address) -> Result<u64> {
        let count = |offset| length(self.word(object, offset)?);
        let if_set = |offset, bytes| Ok(if self.word(object, offset)? >> 16 == 0 { 0 } else { bytes });
        match storage {
            Storage::Array => Ok(count(32)? * self.byte(self.pointer(object, 40)?, 4)?),
            Storage::BufferedFile => Ok(if_set(56, count(120)?)? + if_set(104, LOCK_BYTES)?),
            Storage::Decimal if self.pointer(object, 64)? == object.plus(72) => Ok(0),
            Storage::Decimal => Ok(8 * count(56)?),
            Storage::Deque => {
                const ITEMS: u64 = 64;
                let spare = if self.layout.minor >= 11 { count(72)? } else { 0 };
                Ok(((count(40)? + count(16)?).div_ceil(ITEMS).max(1) + spare) * 8 * (ITEMS + 2))
            }
            Storage::Element => match self.optional(object, 40)? {
                None => Ok(0),
                Some(rest) if self.pointer(rest, 24)? == rest.plus(32) => Ok(64),
                Some(rest) => Ok(64 + 8 * length(self.word(rest, 16)?)?),
            },
            // From 3.14 on it keeps the `struct stat` that it was opened with.
            Storage::File if self.layout.minor >= 14 => if_set(24, 144),
            Storage::Lock => if_set(16, LOCK_BYTES),
            Storage::NumpyArray => self.bytes_of_dimensions(object),
            Storage::NumpyType => self.bytes_beside_numpy_type(object),
            Storage::OrderedDict => Ok(32 * count(self.layout.dict_used)? + 8 * count(72)?),
            Storage::Struct => self.bytes_of_format(object),
            _ => Ok(0),
        }
    }

    /// Its codes end with one that has no definition.
    fn bytes_of_format(self, object: Address) -> Result<u64> {
        const CODE_BYTES: u64 = 32;
        let Some(codes) = self.optional(object, 32)? else { return Ok(0) };
        let mut bytes = 0;
        while self.word(codes, bytes)? != 0 {
            bytes += CODE_BYTES;
        }
        Ok(bytes + CODE_BYTES)
    }

    pub(super) fn has_tzinfo(self, time: Address) -> Result<bool> {
        Ok(self.byte(time, 24)? != 0)
    }
}

impl<V: Visitor> Pointers<'_, V> {
    pub(super) fn of_storage(&mut self, storage: Storage, object: Address) -> Result<()> {
        let reader = self.reader;
        match storage {
            Storage::LruCache => return self.of_lru_links(object),
            Storage::NumpyArray => return self.of_numpy_array(object),
            Storage::NumpyType => return self.of_numpy_type(object),
            Storage::Mapping => {
                if let Some(data) = reader.optional(object, 16)? {
                    self.visitor.external(data, Some(reader.word(object, 24)?));
                }
            }
            // The nodes that keep its order own the keys once more.
            Storage::OrderedDict => {
                let keys = reader.keys(reader.pointer(object, reader.layout.dict_keys)?)?;
                self.visitor.elements(Elements::new(keys.first_key, keys.count).with_stride(keys.stride));
            }
            Storage::Time { tzinfo } if reader.has_tzinfo(object)? => {
                self.named(tzinfo, reader.word(object, tzinfo)?, "tzinfo");
            }
            Storage::WeakReference => self.visitor.weak(Field::numbered(2), reader.pointer(object, 16)?),
            _ => {}
        }
        Ok(())
    }

    /// The links are a ring, which begins and ends at the cache itself.
    fn of_lru_links(&mut self, cache: Address) -> Result<()> {
        const NEXT: u64 = 24;
        let (mut link, mut ring) = (cache, RingCheck::new());
        for index in 0.. {
            match self.reader.optional(link, NEXT)? {
                Some(next) if next != cache && (index % 64 != 63 || !self.visitor.has_enough()) => {
                    link = next
                }
                _ => break,
            }
            ring.step(link)?;
            self.visitor.pointer(Field::element(index), link);
        }
        Ok(())
    }
}
