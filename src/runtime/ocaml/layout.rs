//! The numbers of one build of OCaml's runtime.

use crate::memory::Address;
use crate::runtime::entries::{Entries, Entry, LayoutError};

// The compiler builds these into its code, so they have not changed in decades.
// The decoder matches on them, and `Layout::new` checks that the headers agree.
pub(super) const FORCING: u64 = 244;
pub(super) const CONTINUATION: u64 = 245;
pub(super) const LAZY: u64 = 246;
pub(super) const CLOSURE: u64 = 247;
pub(super) const OBJECT: u64 = 248;
pub(super) const INFIX: u64 = 249;
pub(super) const FORWARD: u64 = 250;
pub(super) const ABSTRACT: u64 = 251;
pub(super) const STRING: u64 = 252;
pub(super) const FLOAT: u64 = 253;
pub(super) const FLOAT_ARRAY: u64 = 254;
pub(super) const CUSTOM: u64 = 255;

pub(super) const SIZE_SHIFT: u32 = 10;
pub(super) const BLACK: u64 = 3 << 8;
pub(super) const EPHEMERON_DATA: u64 = 1;
pub(super) const EPHEMERON_FIRST_KEY: u64 = 2;

const FIXED: [(&str, u64); 14] = [
    ("Lazy_tag", LAZY),
    ("Closure_tag", CLOSURE),
    ("Object_tag", OBJECT),
    ("Infix_tag", INFIX),
    ("Forward_tag", FORWARD),
    ("Abstract_tag", ABSTRACT),
    ("No_scan_tag", ABSTRACT),
    ("String_tag", STRING),
    ("Double_tag", FLOAT),
    ("Double_array_tag", FLOAT_ARRAY),
    ("Custom_tag", CUSTOM),
    ("Wosize_hd(1 << 10)", 1),
    ("CAML_EPHE_DATA_OFFSET", EPHEMERON_DATA),
    ("CAML_EPHE_FIRST_KEY", EPHEMERON_FIRST_KEY),
];
const FIXED_WITH_EFFECTS: [(&str, u64); 3] =
    [("Forcing_tag", FORCING), ("Cont_tag", CONTINUATION), ("NOT_MARKABLE", BLACK)];

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Leaves the number of fields of a shifted header.
    pub(super) size_mask: u64,
    /// OCaml 5: two more tags, and a colour that only statics have.
    pub(super) has_effects: bool,
    /// What an ephemeron holds in place of a key or a datum.
    pub(super) ephemeron_none: u64,
    /// Offsets in `struct custom_operations`.
    pub(super) identifier: u64,
    pub(super) finalizer: u64,
    pub(super) bigarray: Bigarray,
    /// From OCaml 5.2 on.
    pub(super) stacks: Option<Stacks>,
}

/// The stacks of continuations.
#[derive(Clone, Debug)]
pub(super) struct Stacks {
    pub(super) is_native: bool,
    /// Offsets in `struct stack_info`, which lies below the frames.
    pub(super) top: u64,
    pub(super) handler: u64,
    /// The size of `struct stack_handler`, which lies above them, and offsets in it.
    pub(super) handler_bytes: u64,
    pub(super) first_function: u64,
    pub(super) parent: u64,
    /// The bytes before the innermost frame, and after the outermost.
    pub(super) first_frame: u64,
    pub(super) outermost_bytes: u64,
    /// Offsets in a frame's descriptor.
    pub(super) frame_size: u64,
    pub(super) live_count: u64,
    pub(super) live_offsets: u64,
}

impl Stacks {
    fn new(entries: &Entries<'_>) -> Result<Self, LayoutError> {
        Ok(Self {
            is_native: entries.small("is native")? != 0,
            top: entries.small("stack_info.sp")?,
            handler: entries.small("stack_info.handler")?,
            handler_bytes: entries.small("stack_handler")?,
            first_function: entries.small("stack_handler.handle_value")?,
            parent: entries.small("stack_handler.parent")?,
            first_frame: entries.small("First_frame(0)")?,
            outermost_bytes: entries.small("Stack_header_size")?,
            frame_size: entries.small("frame_descr.frame_data")?,
            live_count: entries.small("frame_descr.num_live")?,
            live_offsets: entries.small("frame_descr.live_ofs")?,
        })
    }
}

/// Offsets count from the custom block's data, or from the proxy.
#[derive(Clone, Debug)]
pub(super) struct Bigarray {
    pub(super) data: u64,
    pub(super) dimension_count: u64,
    pub(super) flags: u64,
    pub(super) proxy: u64,
    pub(super) dimensions: u64,
    pub(super) proxy_data: u64,
    pub(super) proxy_size: u64,
    /// An array of C ints, with one for each kind.
    pub(super) element_sizes: Address,
    pub(super) kind_mask: u64,
    pub(super) owner_mask: u64,
    /// The flag of one that was cut from another. 0 before OCaml 5.3.
    pub(super) is_view: u64,
    /// Whether `malloc` keeps a block's size before it, as glibc's does.
    pub(super) has_malloc_headers: bool,
}

impl Layout {
    pub(super) fn new(entries: &[Entry<'_>]) -> Result<Self, LayoutError> {
        let entries = Entries(entries);
        let value = |name| entries.find(name).map(|entry| entry.value);
        let version = value("OCAML_VERSION")? / 100;
        // Only from 4.12 on does a closure say where its environment begins.
        if !(412..=414).contains(&version) && !(500..=504).contains(&version) {
            return Err(LayoutError::UnknownVersion { runtime: "OCaml", version, known: "4.12 to 5.4" });
        }
        entries.check_words("OCaml", "value")?;
        let has_effects = version >= 500;
        for &(name, fixed) in FIXED.iter().chain(FIXED_WITH_EFFECTS.iter().filter(|_| has_effects)) {
            entries.within(name, fixed..=fixed)?;
        }
        Ok(Self {
            size_mask: entries.within("Max_wosize", 1..=u64::MAX >> SIZE_SHIFT)?,
            has_effects,
            ephemeron_none: value("caml_ephe_none")?,
            identifier: entries.small("custom_operations.identifier")?,
            finalizer: entries.small("custom_operations.finalize")?,
            stacks: value("Stack_header_size").is_ok().then(|| Stacks::new(&entries)).transpose()?,
            bigarray: Bigarray {
                data: entries.small("caml_ba_array.data")?,
                dimension_count: entries.small("caml_ba_array.num_dims")?,
                flags: entries.small("caml_ba_array.flags")?,
                proxy: entries.small("caml_ba_array.proxy")?,
                dimensions: entries.small("caml_ba_array.dim")?,
                proxy_data: entries.small("caml_ba_proxy.data")?,
                proxy_size: entries.small("caml_ba_proxy.size")?,
                element_sizes: Address::new(value("caml_ba_element_size")?),
                kind_mask: entries.small("CAML_BA_KIND_MASK")?,
                owner_mask: value("CAML_BA_MANAGED_MASK")?,
                is_view: value("CAML_BA_SUBARRAY").unwrap_or(0),
                has_malloc_headers: value("malloc has headers")? != 0,
            },
        })
    }
}
