//! The rules for libstdc++.

use super::rule::Element::{Field, Parameter, Target};
use super::rule::Part::*;
use super::rule::{Live, Rule, first, unless_zero};

pub(super) const LIBRARIES: &[&str] = &["std", "__gnu_cxx"];

pub(super) const RULES: &[&[Rule]] = &[POINTERS, CONTAINERS, NAMES];

const POINTERS: &[Rule] = &[
    ("std::__uniq_ptr_impl", &[Owns("_M_t")]),
    ("std::__shared_ptr", &[Borrows("_M_ptr"), Shares("_M_refcount")]),
    ("std::__weak_ptr", &[Ignore("_M_ptr"), Weak("_M_refcount", 8)]),
    (
        "std::_Sp_counted_ptr_inplace",
        &[Inline("_M_impl._M_storage", Parameter("_Tp"), Live(&["_M_use_count"], unless_zero), "")],
    ),
    ("std::_Sp_counted_ptr", &[InlineOwners("_M_ptr", Field, Live(&["_M_use_count"], unless_zero))]),
    (
        "std::_Sp_counted_deleter",
        &[InlineOwners("_M_impl._M_ptr", Field, Live(&["_M_use_count"], unless_zero))],
    ),
    ("std::_Function_base", &[Callable { storage: "_M_functor", manager: "_M_manager" }]),
    (
        "std::_Optional_payload_base",
        &[Inline("_M_payload", Parameter("_Tp"), Live(&["_M_engaged"], unless_zero), "")],
    ),
    ("std::__detail::__variant::_Variant_storage", &[Variant { union: "_M_u", index: "_M_index" }]),
    ("std::basic_string_view", &[Borrows("_M_str")]),
    ("__gnu_cxx::__normal_iterator", &[Borrows("_M_current")]),
    ("std::_List_iterator", &[Borrows("_M_node")]),
    ("std::_Rb_tree_iterator", &[Borrows("_M_node")]),
];

const CONTAINERS: &[Rule] = &[
    ("std::__cxx11::basic_string", &[Buffer("_M_dataplus._M_p", Target, Live(&["_M_string_length"], first))]),
    (
        "std::_Vector_base",
        &[
            Buffer(
                "_M_impl._M_start",
                Target,
                Live(&["_M_impl._M_finish"], |vector| Some(0..vector.index_of(vector.values[0])?)),
            ),
            Ignore("_M_impl._M_end_of_storage"),
        ],
    ),
    (
        "std::_Bvector_base",
        &[Owns("_M_impl._M_start"), Ignore("_M_impl._M_finish"), Ignore("_M_impl._M_end_of_storage")],
    ),
    (
        "std::__cxx11::_List_base",
        &[Nodes("_M_impl._M_node._M_next", Parameter("_Tp"), &[0], 16), Ignore("_M_impl._M_node")],
    ),
    ("std::_Fwd_list_base", &[Nodes("_M_impl._M_head._M_next", Parameter("_Tp"), &[0], 8)]),
    (
        "std::_Rb_tree",
        &[
            Nodes("_M_impl._M_header._M_parent", Parameter("_Val"), &[16, 24], 32),
            Ignore("_M_impl._M_header"),
        ],
    ),
    (
        "std::_Hashtable",
        &[
            Nodes("_M_before_begin._M_nxt", Parameter("_Value"), &[0], 8),
            // The buckets only point at nodes that the list has.
            Buffer("_M_buckets", Target, Live(&[], |_| Some(0..0))),
            Ignore("_M_single_bucket"),
        ],
    ),
    (
        "std::_Deque_base",
        &[
            Chunks {
                list: "_M_impl._M_map",
                ends: [
                    ["_M_impl._M_start._M_cur", "_M_impl._M_start._M_node"],
                    ["_M_impl._M_finish._M_cur", "_M_impl._M_finish._M_node"],
                ],
            },
            Ignore("_M_impl._M_start"),
            Ignore("_M_impl._M_finish"),
        ],
    ),
];

const NAMES: &[Rule] = &[
    ("std::vector", &[NamesItsBlocks]),
    ("std::deque", &[NamesItsBlocks]),
    ("std::__cxx11::list", &[NamesItsBlocks]),
    ("std::forward_list", &[NamesItsBlocks]),
    ("std::map", &[NamesItsBlocks]),
    ("std::multimap", &[NamesItsBlocks]),
    ("std::set", &[NamesItsBlocks]),
    ("std::multiset", &[NamesItsBlocks]),
    ("std::unordered_map", &[NamesItsBlocks]),
    ("std::unordered_multimap", &[NamesItsBlocks]),
    ("std::unordered_set", &[NamesItsBlocks]),
    ("std::unordered_multiset", &[NamesItsBlocks]),
];
