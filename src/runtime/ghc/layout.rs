//! The sizes, offsets and constants of one build of GHC's runtime.

use super::closure_type::{CONSTANTS, ClosureType, LATER_CONSTANTS};
use crate::memory::{Address, Memory, ReadError};
use crate::runtime::entries::{Entries, Entry, LayoutError, bad_entry};

/// `__GLASGOW_HASKELL__` of the versions whose closures we know.
const KNOWN_VERSIONS: [u64; 9] = [810, 900, 902, 904, 906, 908, 910, 912, 914];

/// A member of a struct, at most a word wide.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// Negative in an info table, which lies before the pointer to it.
    offset: i64,
    width: usize,
}

impl Member {
    pub(super) fn at(self, base: Address) -> Address {
        Address::new(base.get().saturating_add_signed(self.offset))
    }

    pub(super) fn read(self, memory: &Memory, base: Address) -> Result<u64, ReadError> {
        let mut bytes = [0; 8];
        memory.read(self.at(base), &mut bytes[..self.width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Where an offset from the info pointer leads. `None` if it is 0.
    pub(super) fn follow(self, memory: &Memory, info: Address) -> Result<Option<Address>, ReadError> {
        let unused_bits = 64 - 8 * self.width;
        let offset = ((self.read(memory, info)? << unused_bits) as i64) >> unused_bits;
        Ok((offset != 0).then(|| Address::new(info.get().saturating_add_signed(offset))))
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) types: [ClosureType; 128],
    /// The RTS's own closures that only their info pointer names.
    pub(super) named_infos: Vec<(Address, String)>,
    /// Those of the thunks that only call their first field.
    pub(super) call_infos: [Address; 6],
    pub(super) header: u64,
    pub(super) thunk_header: u64,
    pub(super) selector: u64,
    pub(super) caf: u64,
    /// Where an evaluated CAF keeps the info pointer that it had. An older package does not tell.
    pub(super) saved_info: Option<Member>,
    pub(super) info: InfoTable,
    pub(super) bitmaps: Bitmaps,
    pub(super) pap: Application,
    pub(super) ap: Application,
    pub(super) ap_stack: Application,
    pub(super) ret_fun: Application,
    pub(super) bytes: Counted,
    pub(super) small_array: Counted,
    pub(super) array: Counted,
    pub(super) array_pointers: Member,
    pub(super) stack: Counted,
    pub(super) stack_pointer: Member,
    pub(super) continuation: Option<Counted>,
    pub(super) bco_words: Member,
    pub(super) bco_bitmap: u64,
    pub(super) weak: u64,
    pub(super) tso: Tso,
    pub(super) trec_chunk: TrecChunk,
    pub(super) transaction_info: u64,
    pub(super) blocks: Blocks,
}

#[derive(Debug)]
pub(super) struct InfoTable {
    pub(super) closure_type: Member,
    pub(super) pointers: Member,
    pub(super) non_pointers: Member,
    pub(super) srt: Member,
    pub(super) constructor_name: Member,
}

#[derive(Debug)]
pub(super) struct Bitmaps {
    pub(super) frame_small: Member,
    pub(super) frame_large: Member,
    pub(super) fun_type: Member,
    pub(super) fun_small: Member,
    pub(super) fun_large: Member,
    pub(super) arg_gen: u64,
    pub(super) arg_gen_big: u64,
    pub(super) arg_bco: u64,
    pub(super) last_standard: u64,
    pub(super) standard: Address,
    pub(super) size_bits: u64,
}

/// A fixed part that holds a length, and then that many elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counted {
    pub(super) fixed: u64,
    pub(super) length: Member,
}

/// A function, and then words that it or its frames describe.
#[derive(Debug)]
pub(super) struct Application {
    pub(super) words: Counted,
    pub(super) function: Member,
}

#[derive(Debug)]
pub(super) struct Tso {
    pub(super) size: u64,
    /// In the order of `names::TSO_FIELDS`, after the stack and `block_info`.
    pub(super) pointers: Vec<Member>,
    pub(super) stack: Member,
    pub(super) block_info: Member,
    pub(super) why_blocked: Member,
    /// The values of `why_blocked` with which `block_info` is a closure.
    pub(super) blocked_on_closure: [u64; 4],
}

#[derive(Debug)]
pub(super) struct TrecChunk {
    pub(super) previous: Member,
    pub(super) entries: Counted,
    pub(super) entry_size: u64,
    pub(super) capacity: u64,
}

#[derive(Debug)]
pub(super) struct Blocks {
    pub(super) megablock: u64,
    pub(super) block: u64,
    pub(super) descriptor: u64,
    pub(super) descriptor_start: Member,
}

impl Entries<'_> {
    fn member(&self, name: &str) -> Result<Member, LayoutError> {
        match self.find(name)?.width {
            width @ 1..=8 => Ok(Member { offset: self.small(name)? as i64, width: width as usize }),
            _ => Err(bad_entry(name)),
        }
    }

    /// A member of an info table, which ends where its info pointer points.
    fn before_code(&self, table: &str, member: &str) -> Result<Member, LayoutError> {
        let found = self.member(&format!("{table}.{member}"))?;
        Ok(Member { offset: found.offset - self.small(table)? as i64, ..found })
    }

    fn counted(&self, name: &str, length: &str) -> Result<Counted, LayoutError> {
        Ok(Counted { fixed: self.small(name)?, length: self.member(&format!("{name}.{length}"))? })
    }

    fn application(&self, name: &str, length: &str) -> Result<Application, LayoutError> {
        Ok(Application { words: self.counted(name, length)?, function: self.member(&format!("{name}.fun"))? })
    }

    fn check_build(&self) -> Result<(), LayoutError> {
        let version = self.find("__GLASGOW_HASKELL__")?.value;
        if !KNOWN_VERSIONS.contains(&version) {
            return Err(LayoutError::UnknownVersion { runtime: "GHC", version, known: "8.10 to 9.14" });
        }
        self.check_words("GHC", "StgWord")?;
        let lacks = |feature| Err(LayoutError::UnsupportedBuild { runtime: "GHC", feature });
        let features = ["TABLES_NEXT_TO_CODE", "USE_INLINE_SRT_FIELD", "USE_LARGE_ADDRESS_SPACE"];
        features.into_iter().find(|feature| self.find(feature).is_err()).map_or(Ok(()), lacks)
    }

    fn types(&self) -> Result<[ClosureType; 128], LayoutError> {
        let mut types = [ClosureType::Unknown; 128];
        let later = LATER_CONSTANTS.iter().filter(|(_, name)| self.find(name).is_ok());
        for (closure_type, names) in CONSTANTS.iter().chain(later) {
            for name in names.split(' ') {
                types[self.within(name, 1..=127)? as usize] = *closure_type;
            }
        }
        Ok(types)
    }

    fn named_infos(&self) -> Vec<(Address, String)> {
        let named = |entry: &Entry<'_>| {
            let name = entry.name.strip_prefix("stg_")?.strip_suffix("_info")?;
            Some((Address::new(entry.value), name.to_owned()))
        };
        self.0.iter().filter_map(named).collect()
    }

    fn info_table(&self) -> Result<InfoTable, LayoutError> {
        let half_word = |name| {
            let member = self.before_code("StgInfoTable", name)?;
            if member.width <= 4 { Ok(member) } else { Err(bad_entry(name)) }
        };
        Ok(InfoTable {
            closure_type: half_word("type")?,
            pointers: half_word("layout.payload.ptrs")?,
            non_pointers: half_word("layout.payload.nptrs")?,
            srt: half_word("srt")?,
            constructor_name: self.before_code("StgConInfoTable", "con_desc")?,
        })
    }

    fn bitmaps(&self) -> Result<Bitmaps, LayoutError> {
        Ok(Bitmaps {
            frame_small: self.before_code("StgInfoTable", "layout.bitmap")?,
            frame_large: self.before_code("StgInfoTable", "layout.large_bitmap_offset")?,
            fun_type: self.before_code("StgFunInfoTable", "f.fun_type")?,
            fun_small: self.before_code("StgFunInfoTable", "f.b.bitmap")?,
            fun_large: self.before_code("StgFunInfoTable", "f.b.bitmap_offset")?,
            arg_gen: self.small("ARG_GEN")?,
            arg_gen_big: self.small("ARG_GEN_BIG")?,
            arg_bco: self.small("ARG_BCO")?,
            last_standard: self.small("ARG_V64")?.max(self.small("ARG_PPPPPPPP")?),
            standard: Address::new(self.find("stg_arg_bitmaps")?.value),
            size_bits: self.within("BITMAP_BITS_SHIFT", 1..=6)?,
        })
    }

    fn tso(&self) -> Result<Tso, LayoutError> {
        let mut pointers = vec![
            self.member("StgTSO.trec")?,
            self.member("StgTSO.blocked_exceptions")?,
            self.member("StgTSO.bq")?,
        ];
        pointers.extend(self.member("StgTSO.label"));
        Ok(Tso {
            size: self.small("StgTSO")?,
            pointers,
            stack: self.member("StgTSO.stackobj")?,
            block_info: self.member("StgTSO.block_info")?,
            why_blocked: self.member("StgTSO.why_blocked")?,
            blocked_on_closure: [
                self.small("BlockedOnMVar")?,
                self.small("BlockedOnMVarRead")?,
                self.small("BlockedOnBlackHole")?,
                self.small("BlockedOnMsgThrowTo")?,
            ],
        })
    }

    fn trec_chunk(&self) -> Result<TrecChunk, LayoutError> {
        Ok(TrecChunk {
            previous: self.member("StgTRecChunk.prev_chunk")?,
            entries: Counted {
                fixed: self.small("StgTRecChunk.entries")?,
                length: self.member("StgTRecChunk.next_entry_idx")?,
            },
            entry_size: self.small("TRecEntry")?,
            capacity: self.small("TREC_CHUNK_NUM_ENTRIES")?,
        })
    }

    fn blocks(&self) -> Result<Blocks, LayoutError> {
        let block = self.within("BLOCK_SIZE", 1..=1 << 20)?;
        Ok(Blocks {
            megablock: self.within("MBLOCK_SIZE", 2 * block..=1 << 30)?,
            block,
            descriptor: self.small("bdescr")?,
            descriptor_start: self.member("bdescr.start")?,
        })
    }
}

impl Layout {
    pub(super) fn new(entries: &[Entry<'_>]) -> Result<Self, LayoutError> {
        let entries = Entries(entries);
        entries.check_build()?;
        Ok(Self {
            types: entries.types()?,
            named_infos: entries.named_infos(),
            call_infos: [2, 3, 4, 5, 6, 7].map(|fields| {
                Address::new(
                    entries.find(&format!("stg_ap_{fields}_upd_info")).map_or(0, |found| found.value),
                )
            }),
            header: entries.within("StgHeader", 8..=64)?,
            thunk_header: entries.within("StgThunkHeader", 8..=64)?,
            selector: entries.small("StgSelector")?,
            caf: entries.small("StgIndStatic")?,
            saved_info: entries.member("StgIndStatic.saved_info").ok(),
            info: entries.info_table()?,
            bitmaps: entries.bitmaps()?,
            pap: entries.application("StgPAP", "n_args")?,
            ap: entries.application("StgAP", "n_args")?,
            ap_stack: entries.application("StgAP_STACK", "size")?,
            ret_fun: entries.application("StgRetFun", "size")?,
            bytes: entries.counted("StgArrBytes", "bytes")?,
            small_array: entries.counted("StgSmallMutArrPtrs", "ptrs")?,
            array: entries.counted("StgMutArrPtrs", "size")?,
            array_pointers: entries.member("StgMutArrPtrs.ptrs")?,
            stack: entries.counted("StgStack", "stack_size")?,
            stack_pointer: entries.member("StgStack.sp")?,
            continuation: entries.counted("StgContinuation", "stack_size").ok(),
            bco_words: entries.member("StgBCO.size")?,
            bco_bitmap: entries.small("StgBCO")?,
            weak: entries.small("StgWeak")?,
            tso: entries.tso()?,
            trec_chunk: entries.trec_chunk()?,
            transaction_info: entries.find("stg_TREC_HEADER_info")?.value,
            blocks: entries.blocks()?,
        })
    }
}
