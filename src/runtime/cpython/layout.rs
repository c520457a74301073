//! The numbers of one build of CPython.

use super::class::Shape;
use crate::memory::Address;
use crate::runtime::entries::{Entries, Entry, LayoutError};

/// The first words of each object. `Layout::new` checks that the headers agree.
pub(super) const TYPE: u64 = 8;
pub(super) const LENGTH: u64 = 16;
pub(super) const STR_STATE: u64 = 32;

const FIXED: [(&str, u64); 10] = [
    ("PyObject.ob_refcnt", 0),
    ("PyObject.ob_type", TYPE),
    ("PyVarObject.ob_size", LENGTH),
    ("PyASCIIObject.state", STR_STATE),
    ("PyGC_Head", 16),
    ("PyGC_Head._gc_next", 0),
    ("setentry", 16),
    ("setentry.key", 0),
    ("digit", 4),
    ("Py_GIL_DISABLED", 0),
];

/// The types that are decoded by their own code, and their subclasses with them.
const SHAPES: [(&str, Shape); 18] = [
    ("PyBaseObject_Type", Shape::Plain),
    ("PyFloat_Type", Shape::Plain),
    ("PyComplex_Type", Shape::Plain),
    ("PyUnicode_Type", Shape::Str),
    ("PyLong_Type", Shape::Int),
    ("PyBytes_Type", Shape::Bytes),
    ("PyByteArray_Type", Shape::ByteArray),
    ("PyTuple_Type", Shape::Tuple),
    ("PyList_Type", Shape::List),
    ("PyDict_Type", Shape::Dict),
    ("PySet_Type", Shape::Set),
    ("PyFrozenSet_Type", Shape::Set),
    ("PyType_Type", Shape::Class),
    ("PyModule_Type", Shape::Module),
    ("PyCode_Type", Shape::Code),
    ("PyFunction_Type", Shape::Function),
    ("PyCell_Type", Shape::Cell),
    ("PyMethod_Type", Shape::Plain),
];
/// Those that run code. Each is named after its function, with this word.
pub(super) const ACTIVATIONS: [(&str, &str, Shape); 4] = [
    ("PyFrame_Type", "frame", Shape::Frame),
    ("PyGen_Type", "generator", Shape::Generator),
    ("PyCoro_Type", "coroutine", Shape::Generator),
    ("PyAsyncGen_Type", "async_generator", Shape::Generator),
];

/// A pointer that each object of a built-in type owns. Its entry is named `type:attribute`.
#[derive(Clone, Debug)]
pub(super) struct OwnedPointer {
    pub(super) type_name: String,
    pub(super) name: String,
    pub(super) offset: u64,
}

macro_rules! layout {
    (offsets { $($offset:ident = $offset_name:literal,)* } words { $($word:ident = $word_name:literal,)* }) => {
        /// An offset or a flag is 0 in the versions that lack it.
        #[derive(Clone, Debug)]
        pub(super) struct Layout {
            /// The minor version: 12 for 3.12.
            pub(super) minor: u64,
            pub(super) shapes: Vec<(Address, Shape)>,
            pub(super) activations: Vec<Address>,
            pub(super) owned: Vec<OwnedPointer>,
            /// The heads of the collector's lists of objects.
            pub(super) generations: Vec<Address>,
            $(pub(super) $offset: u64,)*
            $(pub(super) $word: u64,)*
        }

        impl Layout {
            fn of_numbers(minor: u64, entries: &Entries<'_>) -> Result<Self, LayoutError> {
                Ok(Self {
                    minor,
                    shapes: Vec::new(),
                    activations: Vec::new(),
                    owned: Vec::new(),
                    generations: Vec::new(),
                    $($offset: entries.small($offset_name)?,)*
                    $($word: entries.find($word_name)?.value,)*
                })
            }
        }
    };
}

layout! {
    offsets {
        static_class_bytes = "PyTypeObject",
        tp_name = "PyTypeObject.tp_name",
        tp_basicsize = "PyTypeObject.tp_basicsize",
        tp_itemsize = "PyTypeObject.tp_itemsize",
        tp_flags = "PyTypeObject.tp_flags",
        tp_traverse = "PyTypeObject.tp_traverse",
        tp_members = "PyTypeObject.tp_members",
        tp_base = "PyTypeObject.tp_base",
        tp_dict = "PyTypeObject.tp_dict",
        tp_dictoffset = "PyTypeObject.tp_dictoffset",
        tp_weaklistoffset = "PyTypeObject.tp_weaklistoffset",
        tp_subclasses = "PyTypeObject.tp_subclasses",
        class_name = "PyHeapTypeObject.ht_qualname",
        class_keys = "PyHeapTypeObject.ht_cached_keys",
        class_module = "PyHeapTypeObject.ht_module",
        member_bytes = "PyMemberDef",
        member_name = "PyMemberDef.name",
        member_type = "PyMemberDef.type",
        member_offset = "PyMemberDef.offset",
        ascii_bytes = "PyASCIIObject",
        compact_bytes = "PyCompactUnicodeObject",
        str_utf8 = "PyCompactUnicodeObject.utf8",
        str_utf8_length = "PyCompactUnicodeObject.utf8_length",
        str_data = "PyUnicodeObject.data",
        float_bytes = "PyFloatObject",
        int_bytes = "PyLongObject",
        int_digits = "PyLongObject.ob_digit",
        int_tag_bits = "_PyLong_NON_SIZE_BITS",
        bytearray_room = "PyByteArrayObject.ob_alloc",
        tuple_items = "PyTupleObject.ob_item",
        list_items = "PyListObject.ob_item",
        list_room = "PyListObject.allocated",
        set_mask = "PySetObject.mask",
        set_table = "PySetObject.table",
        set_small_table = "PySetObject.smalltable",
        dict_used = "PyDictObject.ma_used",
        dict_keys = "PyDictObject.ma_keys",
        dict_values = "PyDictObject.ma_values",
        keys_size = "PyDictKeysObject.dk_size",
        keys_index_bytes = "PyDictKeysObject.dk_log2_index_bytes",
        keys_kind = "PyDictKeysObject.dk_kind",
        keys_usable = "PyDictKeysObject.dk_usable",
        keys_count = "PyDictKeysObject.dk_nentries",
        keys_indices = "PyDictKeysObject.dk_indices",
        values_start = "PyDictValues.values",
        values_room = "PyDictValues.capacity",
        values_are_inline = "PyDictValues.embedded",
        values_are_valid = "PyDictValues.valid",
        module_dict = "PyModuleObject.md_dict",
        module_state = "PyModuleObject.md_state",
        function_code = "PyFunctionObject.func_code",
        code_name = "PyCodeObject.co_qualname",
        code_file = "PyCodeObject.co_filename",
        code_line = "PyCodeObject.co_firstlineno",
        code_stack_size = "PyCodeObject.co_stacksize",
        code_local_count = "PyCodeObject.co_nlocalsplus",
        code_local_names = "PyCodeObject.co_localsplusnames",
        code_free_count = "PyCodeObject.co_nfreevars",
        code_cell_names = "PyCodeObject.co_cellvars",
        code_free_names = "PyCodeObject.co_freevars",
        generator_code = "PyGenObject.gi_code",
        generator_frame = "PyGenObject.gi_iframe",
        generator_state = "PyGenObject.gi_frame_state",
        frame_of_object = "PyFrameObject.f_frame",
        frame_state = "PyFrameObject.f_state",
        frame_code = "frame.code",
        frame_function = "frame.function",
        frame_mapping = "frame.f_locals",
        frame_object = "frame.frame_obj",
        frame_previous = "frame.previous",
        frame_top = "frame.top",
        frame_owner = "frame.owner",
        frame_slots = "frame.localsplus",
        thread_next = "PyThreadState.next",
        thread_frame = "PyThreadState.frame",
        thread_frame_within = "_PyCFrame.current_frame",
        state_executing = "FRAME_EXECUTING",
        state_cleared = "FRAME_CLEARED",
        owned_by_thread = "FRAME_OWNED_BY_THREAD",
        owned_by_object = "FRAME_OWNED_BY_FRAME_OBJECT",
        uncounted_bits = "Py_TAG_BITS",
        object_member = "T_OBJECT",
        slot_member = "T_OBJECT_EX",
    }
    words {
        is_heap_class = "Py_TPFLAGS_HEAPTYPE",
        is_metaclass = "Py_TPFLAGS_TYPE_SUBCLASS",
        is_collected = "Py_TPFLAGS_HAVE_GC",
        has_managed_dict = "Py_TPFLAGS_MANAGED_DICT",
        has_words_before = "Py_TPFLAGS_PREHEADER",
        has_inline_values = "Py_TPFLAGS_INLINE_VALUES",
        is_static_builtin = "_Py_TPFLAGS_STATIC_BUILTIN",
        str_class = "PyUnicode_Type",
        float_class = "PyFloat_Type",
        str_is_compact = "state.compact",
        str_is_ascii = "state.ascii",
        str_width = "state.kind",
        traverse_of_classes = "subtype_traverse",
        removed_from_set = "_PySet_Dummy",
        name_key = "__name__",
        modules = "sys.modules",
        first_thread = "threads.head",
    }
}

impl Layout {
    pub(super) fn new(all: &[Entry<'_>]) -> Result<Self, LayoutError> {
        let entries = Entries(all);
        let hexadecimal = entries.find("PY_VERSION_HEX")?.value;
        let version = (hexadecimal >> 24 & 0xff) * 100 + (hexadecimal >> 16 & 0xff);
        if !(310..=314).contains(&version) {
            return Err(LayoutError::UnknownVersion { runtime: "CPython", version, known: "3.10 to 3.14" });
        }
        entries.check_words("CPython", "void *")?;
        if entries.find("Py_GIL_DISABLED")?.value != 0 {
            return Err(LayoutError::UnsupportedBuild {
                runtime: "CPython",
                feature: "the global interpreter lock",
            });
        }
        for (name, fixed) in FIXED {
            entries.within(name, fixed..=fixed)?;
        }
        let mut layout = Self::of_numbers(version - 300, &entries)?;
        let address = |name| entries.find(name).map(|entry| Address::new(entry.value));
        for (name, shape) in SHAPES {
            layout.shapes.push((address(name)?, shape));
        }
        for (name, _, shape) in ACTIVATIONS {
            layout.shapes.push((address(name)?, shape));
            layout.activations.push(address(name)?);
        }
        for entry in all {
            if let Some((type_name, name)) = entry.name.split_once(':') {
                let offset = entries.small(entry.name)?;
                layout.owned.push(OwnedPointer { type_name: type_name.into(), name: name.into(), offset });
            } else if entry.name == "generation" {
                layout.generations.push(Address::new(entry.value));
            }
        }
        Ok(layout)
    }

    pub(super) fn shape_of(&self, class: Address) -> Option<Shape> {
        self.shapes.iter().find(|&&(known, _)| known == class).map(|&(_, shape)| shape)
    }
}
