//! OCaml's layout, for heaps of garbage. Real heaps are tested in `bindings/ocaml`.

use heapwalk::ocaml::{Entry, Ocaml};

/// From OCaml 5.3's headers on x86-64. The addresses lie in the garbage.
const ENTRIES: &str = "OCAML_VERSION=50300;value=8;Max_wosize=18014398509481983;Wosize_hd(1 << 10)=1;Forcing_tag=244;\
    Cont_tag=245;Lazy_tag=246;Closure_tag=247;Object_tag=248;Infix_tag=249;Forward_tag=250;No_scan_tag=251;\
    Abstract_tag=251;String_tag=252;Double_tag=253;Double_array_tag=254;Custom_tag=255;NOT_MARKABLE=768;\
    CAML_EPHE_DATA_OFFSET=1;CAML_EPHE_FIRST_KEY=2;caml_ephe_none=1048576;custom_operations.identifier=0;\
    custom_operations.finalize=8;caml_ba_element_size=1048576;caml_ba_array.data=0;caml_ba_array.num_dims=8;\
    caml_ba_array.flags=16;caml_ba_array.proxy=24;caml_ba_array.dim=32;caml_ba_proxy.data=8;caml_ba_proxy.size=16;\
    CAML_BA_KIND_MASK=255;CAML_BA_MANAGED_MASK=1536;CAML_BA_SUBARRAY=2048;malloc has headers=1;is native=1;\
    stack_info.sp=0;stack_info.handler=16;stack_handler=32;stack_handler.handle_value=0;stack_handler.parent=24;\
    First_frame(0)=8;Stack_header_size=32;frame_descr.frame_data=8;frame_descr.num_live=10;frame_descr.live_ofs=12";

/// The first of two entries with one name counts.
pub(crate) fn runtime_with(changed: Entry<'static>) -> Result<Ocaml, String> {
    let entries = ENTRIES.split(';').map(|entry| entry.split_once('=').unwrap());
    let entries = entries.map(|(name, value)| Entry::number(name, value.parse().unwrap()));
    Ocaml::new(&Vec::from_iter([changed].into_iter().chain(entries))).map_err(|error| error.to_string())
}

#[test]
fn builds_that_we_do_not_know_are_refused_by_name() {
    let error_with = |name, value| runtime_with(Entry::number(name, value)).unwrap_err();
    assert_eq!(
        error_with("OCAML_VERSION", 50500),
        "OCaml 5.5 is not supported: this heapwalk knows 4.12 to 5.4"
    );
    assert_eq!(
        error_with("value", 4),
        "this build of OCaml is not supported: it lacks little-endian 64-bit words"
    );
    assert_eq!(error_with("Cont_tag", 243), "the layout has no valid entry `Cont_tag`");
}
