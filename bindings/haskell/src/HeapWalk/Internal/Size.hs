-- | The result of measuring.
module HeapWalk.Internal.Size (Size (..), sizeGapCount, sizeSkipCount, rootWarning) where

import Data.List (intercalate)
import Data.Maybe (fromMaybe)
import HeapWalk.Internal.Types

-- | How big a value is, and what was left out. The numbers are exact if
-- 'sizeComplete'; otherwise they are what could be counted.
data Size = Size
  { sizeUnevaluatedRoots :: !Int
  -- ^ How many of the roots were themselves thunks. Such a root counts all that it is
  -- to be computed from: until it is evaluated, @counters app@ holds the whole of @app@.
  , sizeBytes :: !Int
  -- ^ The bytes of all heap closures reached, headers included, each once.
  , sizeObjects :: !Int
  -- ^ How many heap closures those are.
  , sizeStaticBytes :: !Int
  -- ^ The bytes of the static closures reached, such as @[]@ and small @Int@s.
  , sizeThunks :: !Int
  -- ^ How many closures reached, static ones too, are unevaluated.
  , sizeComplete :: !Bool
  -- ^ Whether there was no gap.
  , sizeUnsizedExternals :: !Int
  -- ^ How many @ForeignPtr@s were reached whose memory is outside the heap,
  -- and so of unknown size. They are no gaps.
  , sizeGaps :: [Gap]
  -- ^ The first 16 gaps, and the one that ended the walk, if any did.
  , sizeSkips :: [Skip]
  -- ^ The 8 largest skips.
  , sizeGapCounts :: [(GapReason, Int)]
  , sizeSkipCounts :: [(SkipReason, Int)]
  , sizeText :: String
  }
  deriving (Eq)

-- | How many gaps had this reason, listed or not.
sizeGapCount :: GapReason -> Size -> Int
sizeGapCount reason = fromMaybe 0 . lookup reason . sizeGapCounts

-- | How many skips had this reason, listed or not.
sizeSkipCount :: SkipReason -> Size -> Int
sizeSkipCount reason = fromMaybe 0 . lookup reason . sizeSkipCounts

-- | One line of totals, then a line for each listed gap, and one if a root was a thunk.
instance Show Size where
  show size = intercalate "\n" (sizeText size : rootWarning size)

-- | No line, or one.
rootWarning :: Size -> [String]
rootWarning size = case sizeUnevaluatedRoots size of
  0 -> []
  1 -> ["a root is an unevaluated thunk, so this counts all that it is to be computed from: `evaluate` it first"]
  many -> [show many ++ " roots are unevaluated thunks, so this counts all that they are to be computed from: `evaluate` them first"]
