//! The fields of Google's `profile.proto` that heapwalk writes or reads, by their numbers.
//! A name or a file is an index into the profile's strings.
#![allow(missing_docs)]

/// Our names for metrics, and those by which profile stores know them.
pub const GO_NAMES: [(&str, &str); 4] = [
    ("allocated_bytes", "alloc_space"),
    ("allocations", "alloc_objects"),
    ("live_bytes", "inuse_space"),
    ("live_blocks", "inuse_objects"),
];

pub mod profile {
    pub const TYPE: u32 = 1;
    pub const SAMPLE: u32 = 2;
    pub const MAPPING: u32 = 3;
    pub const LOCATION: u32 = 4;
    pub const FUNCTION: u32 = 5;
    pub const STRING: u32 = 6;
    /// The fields above, each of which repeats.
    pub const TABLES: std::ops::RangeInclusive<u32> = TYPE..=STRING;
    pub const DROP_FRAMES: u32 = 7;
    pub const KEEP_FRAMES: u32 = 8;
    /// The name of the type to show, or 0 for the last.
    pub const DEFAULT_TYPE: u32 = 14;
}

pub mod value_type {
    pub const NAME: u32 = 1;
    pub const UNIT: u32 = 2;
}

pub mod sample {
    /// The innermost comes first.
    pub const LOCATIONS: u32 = 1;
    /// One for each type. They are signed.
    pub const VALUES: u32 = 2;
}

pub mod mapping {
    pub const ID: u32 = 1;
    pub const FILE: u32 = 5;
}

pub mod location {
    pub const ID: u32 = 1;
    pub const MAPPING: u32 = 2;
    pub const ADDRESS: u32 = 3;
    /// It repeats for inlined calls, the innermost first.
    pub const LINE: u32 = 4;
}

pub mod line {
    pub const FUNCTION: u32 = 1;
    pub const NUMBER: u32 = 2;
}

pub mod function {
    pub const ID: u32 = 1;
    pub const NAME: u32 = 2;
    /// As the linker has it.
    pub const SYSTEM_NAME: u32 = 3;
    pub const FILE: u32 = 4;
}
