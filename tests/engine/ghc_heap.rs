//! GHC heaps forged in a byte vector, for input that a real GHC never makes.
//! The Haskell package's suite tests the decoder on real ones.

use std::time::Duration;

use heapwalk::ghc::{Entry, Ghc, LayoutError};
use heapwalk::{Address, GapReason, Source, Walker};

use crate::allocator::peak_of;

const TYPES: &str = "CONSTR CONSTR_1_0 CONSTR_0_1 CONSTR_2_0 CONSTR_1_1 CONSTR_0_2 CONSTR_NOCAF FUN FUN_1_0 FUN_0_1 \
    FUN_2_0 FUN_1_1 FUN_0_2 FUN_STATIC THUNK THUNK_1_0 THUNK_0_1 THUNK_2_0 THUNK_1_1 THUNK_0_2 THUNK_STATIC \
    THUNK_SELECTOR BCO AP PAP AP_STACK IND IND_STATIC RET_BCO RET_SMALL RET_BIG RET_FUN UPDATE_FRAME CATCH_FRAME \
    UNDERFLOW_FRAME STOP_FRAME BLOCKING_QUEUE BLACKHOLE MVAR_CLEAN MVAR_DIRTY TVAR ARR_WORDS MUT_ARR_PTRS_CLEAN \
    MUT_ARR_PTRS_DIRTY MUT_ARR_PTRS_FROZEN_DIRTY MUT_ARR_PTRS_FROZEN_CLEAN MUT_VAR_CLEAN MUT_VAR_DIRTY WEAK PRIM \
    MUT_PRIM TSO STACK TREC_CHUNK ATOMICALLY_FRAME CATCH_RETRY_FRAME CATCH_STM_FRAME WHITEHOLE \
    SMALL_MUT_ARR_PTRS_CLEAN SMALL_MUT_ARR_PTRS_DIRTY SMALL_MUT_ARR_PTRS_FROZEN_DIRTY \
    SMALL_MUT_ARR_PTRS_FROZEN_CLEAN COMPACT_NFDATA CONTINUATION ANN_FRAME";

/// As in GHC 9.6, but with small megablocks. `name=value`, or `name=offset:size`.
const NUMBERS: &str = "__GLASGOW_HASKELL__=906 StgWord=8 TABLES_NEXT_TO_CODE=1 USE_INLINE_SRT_FIELD=1 \
    USE_LARGE_ADDRESS_SPACE=1 StgInfoTable=16 StgInfoTable.type=8:4 StgInfoTable.srt=12:4 \
    StgInfoTable.layout.payload.ptrs=0:4 StgInfoTable.layout.payload.nptrs=4:4 StgInfoTable.layout.bitmap=0:8 \
    StgInfoTable.layout.large_bitmap_offset=0:4 StgConInfoTable=24 StgConInfoTable.con_desc=0:4 StgFunInfoTable=40 \
    StgFunInfoTable.f.fun_type=16:4 StgFunInfoTable.f.b.bitmap=8:8 StgFunInfoTable.f.b.bitmap_offset=8:4 ARG_GEN=0 \
    ARG_GEN_BIG=1 ARG_BCO=2 ARG_V64=11 ARG_PPPPPPPP=28 BITMAP_BITS_SHIFT=6 stg_arg_bitmaps=1048576 StgHeader=8 \
    StgThunkHeader=16 StgSelector=24 StgIndStatic=32 StgWeak=48 StgPAP=24 StgPAP.n_args=12:4 StgPAP.fun=16:8 \
    StgAP=32 StgAP.n_args=20:4 StgAP.fun=24:8 StgAP_STACK=32 StgAP_STACK.size=16:8 StgAP_STACK.fun=24:8 \
    StgRetFun=24 StgRetFun.size=8:8 StgRetFun.fun=16:8 StgArrBytes=16 StgArrBytes.bytes=8:8 StgSmallMutArrPtrs=16 \
    StgSmallMutArrPtrs.ptrs=8:8 StgMutArrPtrs=24 StgMutArrPtrs.ptrs=8:8 StgMutArrPtrs.size=16:8 StgStack=24 \
    StgStack.stack_size=8:4 StgStack.sp=16:8 StgContinuation=32 StgContinuation.stack_size=24:8 StgBCO=40 \
    StgBCO.size=36:4 StgTSO=128 StgTSO.stackobj=24:8 StgTSO.why_blocked=34:2 StgTSO.block_info=40:8 \
    StgTSO.trec=80:8 StgTSO.label=88:8 StgTSO.blocked_exceptions=96:8 StgTSO.bq=104:8 BlockedOnMVar=1 \
    BlockedOnMVarRead=14 BlockedOnBlackHole=2 BlockedOnMsgThrowTo=12 StgTRecChunk.prev_chunk=8:8 \
    StgTRecChunk.next_entry_idx=16:8 StgTRecChunk.entries=24:384 TREC_CHUNK_NUM_ENTRIES=16 TRecEntry=24 \
    BLOCK_SIZE=4096 MBLOCK_SIZE=16384 bdescr=64 bdescr.start=0:8 stg_TREC_HEADER_info=1048616";

const TABLES: Address = Address::new(0x10_0000);
const MEGABLOCK: Address = TABLES.plus(16384);
pub(crate) const CLOSURES: Address = MEGABLOCK.plus(4096);

fn entries() -> Vec<Entry<'static>> {
    let numbers = NUMBERS.split(' ').map(|text| {
        let (name, value) = text.split_once('=').unwrap();
        let (offset, size) = value.split_once(':').unwrap_or((value, "0"));
        Entry::member(name, offset.parse().unwrap(), size.parse().unwrap())
    });
    TYPES.split(' ').zip(1..).map(|(name, number)| Entry::number(name, number)).chain(numbers).collect()
}

pub(crate) fn runtime() -> Ghc {
    Ghc::new(&entries()).unwrap()
}

pub(crate) fn info_pointer(index: u64) -> Address {
    TABLES.plus(40 * (index + 1))
}

pub(crate) struct GhcHeap {
    tables: Vec<u64>,
    closures: Vec<u64>,
}

impl GhcHeap {
    pub(crate) fn new() -> Self {
        Self { tables: Vec::new(), closures: Vec::new() }
    }

    pub(crate) fn table(&mut self, closure_type: u32, layout: u64, srt: i32, fun_type: u32) -> u64 {
        self.tables.extend([
            0,
            layout,
            fun_type.into(),
            layout,
            u64::from(closure_type) | (srt as u64) << 32,
        ]);
        info_pointer(self.tables.len() as u64 / 5 - 1).get()
    }

    pub(crate) fn named_table(&mut self, name: &str, layout: u64) -> u64 {
        self.table(TYPES.split(' ').position(|found| found == name).unwrap() as u32 + 1, layout, 0, 0)
    }

    pub(crate) fn closure(&mut self, words: &[u64]) -> Address {
        self.closures.extend(words);
        CLOSURES.plus(8 * (self.closures.len() - words.len()) as u64)
    }

    pub(crate) fn walker(&self) -> Walker<Ghc> {
        let mut words = self.tables.clone();
        words.resize(2048, 0);
        words.extend((0..512).map(|word| MEGABLOCK.get() + word / 8 * 4096));
        words.extend(&self.closures);
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        Walker::with_source(runtime(), Source::bytes(TABLES, bytes))
    }
}

#[track_caller]
fn assert_gap(make: impl Fn(&mut GhcHeap) -> Vec<u64>, reason: GapReason) {
    let mut heap = GhcHeap::new();
    let words = make(&mut heap);
    let (bad, boxed) = (heap.closure(&words), heap.named_table("CONSTR_1_0", 1));
    let root = heap.closure(&[boxed, bad.get() + 1]);
    let size = heap.walker().measure([root]);
    assert_eq!(Vec::from_iter(size.gaps().iter().map(|gap| (gap.reason(), gap.address()))), [(reason, bad)]);
    assert!(size.bytes() >= 16);
}

#[test]
fn lengths_that_cannot_be() {
    for length in [1 << 60, u64::MAX] {
        assert_gap(|heap| vec![heap.named_table("ARR_WORDS", 0), length], GapReason::BadLength);
        assert_gap(
            |heap| vec![heap.named_table("SMALL_MUT_ARR_PTRS_DIRTY", 0), length],
            GapReason::BadLength,
        );
        assert_gap(|heap| vec![heap.named_table("MUT_ARR_PTRS_DIRTY", 0), length, 0], GapReason::BadLength);
        assert_gap(|heap| vec![heap.named_table("TREC_CHUNK", 0), 0, length], GapReason::BadLength);
        assert_gap(|heap| vec![heap.named_table("STACK", 0), 0, length], GapReason::BadLength);
    }
    let frame_longer_than_its_stack = |heap: &mut GhcHeap| {
        vec![heap.named_table("CONTINUATION", 0), 0, 0, 1, heap.named_table("RET_SMALL", 2)]
    };
    assert_gap(frame_longer_than_its_stack, GapReason::BadLength);
}

#[test]
fn headers_that_are_none() {
    for word in [0, 1, 0xDEAD_BEEF, u64::MAX] {
        assert_gap(|_| vec![word], GapReason::UnknownHeader);
    }
    assert_gap(|heap| vec![heap.table(99, 0, 0, 0)], GapReason::UnknownHeader);
    assert_gap(|heap| vec![heap.named_table("UPDATE_FRAME", 1), 0], GapReason::UnknownHeader);
}

#[test]
fn a_closure_that_stays_locked() {
    assert_gap(|heap| vec![heap.named_table("WHITEHOLE", 0)], GapReason::Locked);
}

#[test]
fn a_tvar_in_the_middle_of_a_commit() {
    let mut heap = GhcHeap::new();
    let (transaction, variable) = (heap.named_table("MUT_PRIM", 0), heap.named_table("TVAR", 1 << 32 | 2));
    let transaction = heap.closure(&[transaction]).get();
    let variable = heap.closure(&[variable, transaction, transaction, 0]);
    let size = heap.walker().measure([variable]);
    assert_eq!((size.bytes(), size.gap_count(GapReason::Locked)), (32, 1));
}

/// Two closures of 100,000 pointers to nothing but themselves.
fn wide_closures() -> (GhcHeap, [Address; 2]) {
    const WIDTH: u64 = 100_000;
    let mut heap = GhcHeap::new();
    let [constructor, continuation, frame] = [("CONSTR", WIDTH), ("CONTINUATION", 0), ("RET_SMALL", 1)]
        .map(|(name, layout)| heap.named_table(name, layout));
    let mut add = |start: &[u64], each: &[u64]| {
        let address = heap.closure(start);
        (0..WIDTH).for_each(|_| _ = heap.closure(&[each, &[address.get()]].concat()));
        address
    };
    let roots = [add(&[constructor], &[]), add(&[continuation, 0, 0, 2 * WIDTH], &[frame])];
    (heap, roots)
}

#[test]
fn wide_closures_keep_within_every_limit() {
    let (heap, roots) = wide_closures();
    let mut walker = heap.walker();
    for root in roots {
        let (tree, peak) = peak_of(|| walker.tree(root, 5, 5));
        assert!(peak < 10_000 && tree.to_string().ends_with("#0\n  ..."), "{peak} bytes for {tree}");
    }
    let (graph, peak) = peak_of(|| walker.set_max_scratch_bytes(Some(3_000_000)).capture([roots[0]]));
    assert!(graph.size().is_complete() && peak < 3_000_000, "{peak}");
    assert_eq!(graph.node_at(roots[0]).unwrap().edges().last().unwrap().label(), "99999");
}

#[test]
fn a_budget_ends_the_scan_of_a_wide_closure() {
    // Static, so that the budget is not already checked on counting the closure.
    let mut heap = GhcHeap::new();
    let constructor = heap.named_table("CONSTR", 1900);
    let root = TABLES.plus(40);
    heap.tables.push(constructor);
    heap.tables.extend([root.get(); 1900]);
    let graph = heap.walker().set_max_time(Some(Duration::ZERO)).capture([root]);
    assert_eq!(graph.size().gap_count(GapReason::TimeBudget), 1);
    assert!(graph.node_at(root).unwrap().edges().len() <= 1024);
}

#[test]
fn builds_that_we_do_not_know_are_refused_by_name() {
    let error_with = |entry| Ghc::new(&[vec![entry], entries()].concat()).unwrap_err().to_string();
    assert_eq!(
        error_with(Entry::number("__GLASGOW_HASKELL__", 916)),
        "GHC 9.16 is not supported: this heapwalk knows 8.10 to 9.14"
    );
    assert_eq!(
        error_with(Entry::number("StgWord", 4)),
        "this build of GHC is not supported: it lacks little-endian 64-bit words"
    );
    assert_eq!(error_with(Entry::member("StgPAP.fun", 16, 9)), "the layout has no valid entry `StgPAP.fun`");

    let without =
        |gone| Ghc::new(&Vec::from_iter(entries().into_iter().filter(|entry| *entry != gone))).unwrap_err();
    assert_eq!(without(Entry::number("StgTSO", 128)), LayoutError::BadEntry { name: "StgTSO".into() });
    assert_eq!(
        without(Entry::number("TABLES_NEXT_TO_CODE", 1)),
        LayoutError::UnsupportedBuild { runtime: "GHC", feature: "TABLES_NEXT_TO_CODE" }
    );
}
