//! An invented layout of CPython, and its classes, for heaps of garbage. Real heaps are tested in `bindings/python`.

use heapwalk::cpython::{Cpython, Entry, Interpreter, LayoutError};
use heapwalk::{Address, Source, Walker};

const BASE: u64 = 0x10_0000;
pub(crate) const OBJECTS: Address = Address::new(BASE + CLASS_BYTES * CLASS_COUNT);
pub(crate) const CLASS_COUNT: u64 = CLASSES.len() as u64;
const CLASS_BYTES: u64 = 160;

const IS_ON_HEAP: u64 = 1;
const IS_METACLASS: u64 = 2;
const IS_COLLECTED: u64 = 4;
const HAS_MANAGED_DICT: u64 = 8;
const HAS_INLINE_VALUES: u64 = 16;
const TRAVERSE_OF_CLASSES: u64 = 77;

const NUMBERS: &str = "void *=8;Py_GIL_DISABLED=0;PyObject.ob_refcnt=0;PyObject.ob_type=8;PyVarObject.ob_size=16;\
    PyGC_Head=16;PyGC_Head._gc_next=0;setentry=16;setentry.key=0;digit=4;PyTypeObject.tp_name=24;\
    PyTypeObject.tp_basicsize=32;PyTypeObject.tp_itemsize=40;PyTypeObject.tp_flags=48;PyTypeObject.tp_traverse=56;\
    PyTypeObject.tp_base=64;PyHeapTypeObject.ht_cached_keys=72;PyTypeObject.tp_members=80;\
    PyTypeObject.tp_dictoffset=88;Py_TPFLAGS_HEAPTYPE=1;Py_TPFLAGS_TYPE_SUBCLASS=2;Py_TPFLAGS_HAVE_GC=4;\
    Py_TPFLAGS_MANAGED_DICT=8;Py_TPFLAGS_PREHEADER=8;Py_TPFLAGS_INLINE_VALUES=16;subtype_traverse=77;\
    PyFloatObject=24;PyASCIIObject.state=32;state.kind=7;state.compact=1;state.ascii=2;PyTupleObject.ob_item=24;PyListObject.ob_item=24;\
    PyListObject.allocated=32;function:__closure__=16;function:__globals__=24;cell:*=16";

/// The name of its entry or else its own, the size of an instance and of an item, and flags.
const CLASSES: [(&str, u64, u64, u64); 35] = [
    ("PyBaseObject_Type", 16, 0, 0),
    ("PyType_Type", 96, 8, IS_METACLASS),
    ("PyList_Type", 40, 0, IS_COLLECTED),
    ("PyTuple_Type", 24, 8, IS_COLLECTED),
    ("PyFloat_Type", 24, 0, 0),
    ("PyUnicode_Type", 64, 0, 0),
    ("PyLong_Type", 24, 4, 0),
    ("PyBytes_Type", 33, 1, 0),
    ("PyByteArray_Type", 56, 0, 0),
    ("PyDict_Type", 48, 0, IS_COLLECTED),
    ("PySet_Type", 200, 0, IS_COLLECTED),
    ("PyModule_Type", 56, 0, IS_COLLECTED),
    ("PyCode_Type", 64, 2, 0),
    ("PyFunction_Type", 64, 0, IS_COLLECTED),
    ("PyFrame_Type", 64, 8, IS_COLLECTED),
    ("PyGen_Type", 64, 8, IS_COLLECTED),
    ("Instance", 16, 0, IS_ON_HEAP | IS_COLLECTED | HAS_MANAGED_DICT),
    ("Inline", 16, 0, IS_ON_HEAP | IS_COLLECTED | HAS_MANAGED_DICT | HAS_INLINE_VALUES),
    ("extension", 64, 0, IS_COLLECTED),
    ("function", 32, 0, 0),
    ("cell", 24, 0, 0),
    ("array.array", 64, 0, 0),
    ("collections.OrderedDict", 112, 0, IS_COLLECTED),
    ("collections.deque", 216, 0, IS_COLLECTED),
    ("datetime.datetime", 48, 0, 0),
    ("decimal.Decimal", 104, 0, 0),
    ("functools._lru_cache_wrapper", 152, 0, IS_COLLECTED),
    ("mmap.mmap", 32, 0, 0),
    ("numpy.dtype", 88, 0, 0),
    ("numpy.dtype", 96, 0, 0),
    ("numpy.ndarray", 96, 0, 0),
    ("weakref.ReferenceType", 64, 0, IS_COLLECTED),
    ("xml.etree.ElementTree.Element", 56, 0, IS_COLLECTED),
    ("_io.BufferedReader", 152, 0, IS_COLLECTED),
    ("_struct.Struct", 56, 0, 0),
];

pub(crate) fn class(index: u64) -> u64 {
    BASE + CLASS_BYTES * (index % CLASS_COUNT)
}

fn bytes_of_classes() -> Vec<u8> {
    let of = |(index, (name, bytes, item_bytes, flags)): (u64, (&str, u64, u64, u64))| {
        let traverse = if flags & IS_ON_HEAP == 0 { 100 + index } else { TRAVERSE_OF_CLASSES };
        let base = if index == 0 { 0 } else { class(0) };
        let words = [
            1,
            class(1),
            0,
            class(index) + 96,
            bytes,
            item_bytes,
            flags,
            traverse,
            base,
            OBJECTS.get(),
            0,
            0,
        ];
        let text = name.bytes().chain(std::iter::repeat(0));
        Vec::from_iter(words.into_iter().flat_map(u64::to_ne_bytes).chain(text).take(CLASS_BYTES as usize))
    };
    (0..).zip(CLASSES).flat_map(of).collect()
}

/// Each object points at the next few words, and comes from one line.
struct Neighbours;

impl Interpreter for Neighbours {
    fn traverse(&self, object: Address, _: Address, each: &mut dyn FnMut(Address) -> bool) {
        _ = (1..4).all(|word| each(object.plus(8 * word)));
    }

    fn is_tracing(&self) -> bool {
        true
    }

    fn allocation_stack(&self, block: Address, each: &mut dyn FnMut(Address, u32)) {
        each(block, 1);
    }
}

/// The first of two entries with one name counts. An offset that nothing gives is some word of the first six.
fn runtime_with(changed: Entry<'static>) -> Result<Cpython, LayoutError> {
    let numbers = NUMBERS.split(';').map(|entry| entry.split_once('=').unwrap());
    let mut entries = vec![changed, Entry::number("PY_VERSION_HEX", 0x030c_0000)];
    entries.extend(numbers.map(|(name, value)| Entry::number(name, value.parse().unwrap())));
    entries.extend((0..).zip(CLASSES).map(|(index, (name, ..))| Entry::number(name, class(index))));
    entries
        .extend(["sys.modules", "threads.head", "generation"].map(|name| Entry::number(name, OBJECTS.get())));
    static OTHERS: std::sync::OnceLock<Vec<String>> = std::sync::OnceLock::new();
    let others = OTHERS.get_or_init(|| names_missing_from(&entries[1..]));
    entries.extend((0..).zip(others).map(|(index, name)| Entry::number(name, 16 + 8 * (index % 4))));
    Cpython::new(&entries)
}

fn names_missing_from(entries: &[Entry<'_>]) -> Vec<String> {
    let mut names = Vec::<String>::new();
    loop {
        let more = names.iter().map(|name| Entry::number(name, 0));
        match Cpython::new(&Vec::from_iter(entries.iter().copied().chain(more))) {
            Err(LayoutError::BadEntry { name }) if !names.contains(&name) => names.push(name),
            _ => return names,
        }
    }
}

/// `objects` lie from [`OBJECTS`] on.
pub(crate) fn walker(minor: u64, objects: &[u64]) -> Walker<Cpython> {
    let mut runtime = runtime_with(Entry::number("PY_VERSION_HEX", 3 << 24 | minor << 16)).unwrap();
    runtime.set_interpreter(Neighbours);
    let mut bytes = bytes_of_classes();
    bytes.extend(objects.iter().flat_map(|word| word.to_ne_bytes()));
    Walker::with_source(runtime, Source::bytes(Address::new(BASE), bytes))
}

#[test]
fn offsets_come_from_the_entries() {
    let at = |word: u64| OBJECTS.get() + 8 * word;
    let (list, tuple, float) = (class(2), class(3), class(4));
    // A list with room for four, its two items, a tuple of one, and a float that both hold.
    let heap = [1, list, 2, at(5), 4, at(7), at(11), 1, tuple, 1, at(11), 2, float, 0];
    let walker = walker(12, &heap);
    let size = walker.measure([OBJECTS]);
    assert_eq!(
        (size.bytes(), size.objects(), size.is_complete()),
        ((16 + 40 + 32) + (16 + 32) + 24, 3, true)
    );
    assert_eq!(walker.retained_by_counts(Address::new(at(7))).bytes(), 16 + 32);
}

#[test]
fn builds_that_we_do_not_know_are_refused_by_name() {
    let error_with = |name, value| runtime_with(Entry::number(name, value)).unwrap_err().to_string();
    assert_eq!(
        error_with("PY_VERSION_HEX", 0x030f_00f0),
        "CPython 3.15 is not supported: this heapwalk knows 3.10 to 3.14"
    );
    assert_eq!(
        error_with("Py_GIL_DISABLED", 1),
        "this build of CPython is not supported: it lacks the global interpreter lock"
    );
    assert_eq!(error_with("PyObject.ob_type", 24), "the layout has no valid entry `PyObject.ob_type`");
}
