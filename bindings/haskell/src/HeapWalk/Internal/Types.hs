-- | The plain data that results are made of. The constructors of each
-- enumeration stand in the order of their numbers in @heapwalk.h@.
module HeapWalk.Internal.Types where

import Control.Exception (Exception)
import Data.Word (Word64, Word8)

-- | A walk could not be started or finished. What a heap holds never causes
-- this: that gives a t'Gap'.
newtype HeapWalkError = HeapWalkError String

instance Show HeapWalkError where
  show (HeapWalkError message) = "heapwalk: " ++ message

instance Exception HeapWalkError

-- | Why something was left out against our will.
data GapReason
  = GapNull
  | GapMisaligned
  | GapUnreadable
  | GapUnknownHeader
  | GapBadLength
  | GapOverlap
  | -- | Another capability kept the closure locked.
    GapLocked
  | -- | The system or a sandbox allows no safe way to read memory.
    GapUnsupported
  | GapObjectBudget
  | GapTimeBudget
  | GapScratchBudget
  | GapOutOfMemory
  | -- | One that a newer C library knows. 'gapText' says which.
    GapOther
  deriving (Eq, Ord, Show, Enum, Bounded)

-- | Something that could not be read or sized. It makes a result incomplete.
data Gap = Gap
  { gapReason :: !GapReason
  -- ^ What went wrong.
  , gapAddress :: !Word64
  -- ^ Where, during the walk.
  , gapReferrer :: !(Maybe Referrer)
  -- ^ What pointed there, unless it was a root.
  , gapText :: String
  -- ^ All of that, for people.
  }
  deriving (Eq, Show)

-- | The closure and field that pointed at a gap or a skip.
data Referrer = Referrer
  { referrerType :: String
  -- ^ The closure's constructor, or its type of closure.
  , referrerField :: String
  -- ^ The field's name or number.
  }
  deriving (Eq, Show)

-- | Why something was left out on purpose.
data SkipReason
  = -- | A static closure that was not entered.
    SkipStatic
  | -- | The key, value or finalizer of a weak pointer.
    SkipWeak
  | -- | The stack of a thread, or the thread that is evaluating a thunk.
    SkipThread
  | -- | A rule in the options.
    SkipRule
  | -- | One that a newer C library knows.
    SkipOther
  deriving (Eq, Ord, Show, Enum, Bounded)

-- | Something that was not followed, on purpose. The result stays complete.
data Skip = Skip
  { skipReason :: !SkipReason
  -- ^ Why it was skipped.
  , skipType :: !(Maybe String)
  -- ^ What it is, if its header was read.
  , skipBytes :: !(Maybe Int)
  -- ^ Its own size, if its header was read.
  , skipReferrer :: !(Maybe Referrer)
  -- ^ The first closure and field found pointing at it.
  }
  deriving (Eq, Show)

-- | What sort of thing a closure is.
data Kind
  = -- | A constructor.
    KindRecord
  | -- | A function, a partial application, bytecode or a continuation.
    KindFunction
  | -- | A computation that has not finished.
    KindThunk
  | -- | An evaluated thunk or CAF, which points at its value.
    KindIndirection
  | KindBytes
  | KindArray
  | -- | The inside of an @IORef@, @MVar@ or @TVar@.
    KindVariable
  | KindWeak
  | KindThread
  | KindStack
  | -- | The runtime's own bookkeeping.
    KindInternal
  deriving (Eq, Ord, Show, Enum, Bounded)

-- | A place in source code.
data Location = Location
  { locationFile :: FilePath
  -- ^ The file, as the compiler was given it.
  , locationLine :: !Int
  -- ^ The line, counted from 1.
  }
  deriving (Eq, Ord, Show)

-- | One closure of a graph.
data Node = Node
  { nodeGraph :: !Int
  , nodeId :: !Int
  -- ^ Its number in its graph.
  , nodeType :: String
  -- ^ Its constructor, such as @Data.Map.Internal.Bin@, or else its type of
  -- closure, such as @THUNK@ or @ARR_WORDS@.
  , nodeBinding :: Maybe String
  -- ^ What the source calls a thunk, a function or a top-level constant, such as
  -- @Main.render@, or else the module of its code. See 'HeapWalk.optLocations'.
  , nodeKind :: !Kind
  -- ^ What sort of thing it is.
  , nodeStatic :: !Bool
  -- ^ Whether it lies outside the collected heap.
  , nodeBytes :: !Int
  -- ^ Its own size, header included.
  , nodeRetainedBytes :: !Int
  -- ^ The heap bytes that the roots reach only through it, its own among them.
  , nodeLocation :: !(Maybe Location)
  -- ^ Where it comes from. See 'HeapWalk.optLocations'.
  , nodeLabel :: Maybe String
  -- ^ What tells it from others of its type. See 'HeapWalk.optLabels'.
  }
  deriving (Eq, Show)

-- | A pointer, or in a path a run of pointers with one label to nodes of one type.
data Edge = Edge
  { edgeSource :: !(Maybe Node)
  -- ^ The closure that holds it, unless this is the edge to a root.
  , edgeLabel :: String
  -- ^ The field's name or number, an index such as @[3]@, or the root's name.
  , edgeTarget :: !Node
  -- ^ The closure pointed at.
  , edgeCount :: !Int
  -- ^ How many pointers it stands for. Source and target are those of the last.
  , edgeWeak :: !Bool
  -- ^ Whether it leaves its target free to be collected.
  }
  deriving (Eq, Show)

-- | The way from a root to a node. 'show' gives a step to a line.
data Path = Path
  { pathEdges :: [Edge]
  -- ^ Its steps, the one to the root first. At most 1,000 from each end.
  , pathOmitted :: !Int
  -- ^ How many steps are missing in the middle.
  , pathText :: String
  }
  deriving (Eq)

instance Show Path where
  show = pathText

-- | All heap closures of one type.
data CensusRow = CensusRow
  { censusType :: String
  -- ^ As 'nodeType'.
  , censusBinding :: Maybe String
  -- ^ As 'nodeBinding'. Each has a row of its own.
  , censusLocation :: !(Maybe Location)
  -- ^ Where they come from. Each place has a row of its own.
  , censusCount :: !Int
  -- ^ How many there are.
  , censusBytes :: !Int
  -- ^ Their own bytes.
  , censusRetainedBytes :: !Int
  -- ^ The bytes that one or another of them retains, each byte once.
  }
  deriving (Eq, Show)

-- | A copy of one closure, and of some that it leads to.
data Closure = Closure
  { closureId :: !Int
  -- ^ What 'SeenBefore' calls it.
  , closureType :: String
  -- ^ Its constructor, or else its type of closure.
  , closureKind :: !Kind
  -- ^ What sort of thing it is.
  , closureStatic :: !Bool
  -- ^ Whether it lies outside the collected heap.
  , closureBytes :: !Int
  -- ^ Its own size, header included.
  , closurePayloadBytes :: !Int
  -- ^ How much of it is neither header nor pointer: unboxed fields, or the
  -- contents of a byte array.
  , closurePayload :: [Word8]
  -- ^ The first 64 of those bytes.
  , closureFields :: [(String, Target)]
  -- ^ Its pointers, each with its field's name or number.
  }
  deriving (Eq, Show)

-- | What a field of a t'Closure' leads to.
data Target
  = Nested Closure
  | -- | The closure with this 'closureId', which stands earlier in the tree.
    SeenBefore !Int
  | NotFollowed !SkipReason
  | Unreadable Gap
  | -- | Beyond the limits. With an empty name it stands for all remaining fields.
    Cut
  deriving (Eq, Show)
