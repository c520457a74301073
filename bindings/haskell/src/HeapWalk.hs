-- | How big a live value is.
--
-- > numbers <- evaluate (force [n .. n + 999 :: Int])
-- > measure numbers >>= print
-- > -- 40,000 bytes in 2,000 objects, 16 static bytes
--
-- Nothing here evaluates its argument. An expression such as @Just $! n@
-- arrives as a fresh thunk, so bind and evaluate it first.
--
-- No collection runs during a walk, and a thread that needs one waits. Other
-- capabilities go on running: what they change meanwhile may be counted as it
-- was or as it is.
--
-- "HeapWalk.Graph" tells what a value is made of and what keeps it alive,
-- "HeapWalk.Closure" prints it, and "HeapWalk.DataSize" stands in for the
-- package ghc-datasize.
module HeapWalk
  ( -- * Measuring
    measure
  , measureNow
  , measureWith
  , retainedSize
  , retainedSizeWith
  , Root
  , root
  , namedRoot

    -- * Sizes
  , Size
  , sizeBytes
  , sizeObjects
  , sizeStaticBytes
  , sizeThunks
  , sizeUnevaluatedRoots
  , sizeUnsizedExternals
  , sizeComplete

    -- * Assertions
  , assertSize
  , assertSizeWith
  , Thunks (..)
  , assertNoThunks
  , assertNoThunksWith
  , assertNoGrowth
  , assertNoGrowthWith
  , Steps
  , defaultSteps
  , stepsWarmUp
  , stepsMeasured
  , assertBaseline
  , assertBaselineWith
  , Tolerance (..)
  , HeapAssertionFailed

    -- * Names
  , nameFields
  , HasFields

    -- * Options
  , Options
  , defaultOptions
  , optCollectFirst
  , optStatics
  , Statics (..)
  , optFollowWeak
  , optEnterThreads
  , optSkipValues
  , optSkipTypes
  , optSkipFields
  , optLabels
  , optMaxObjects
  , optMaxSeconds
  , optMaxScratchBytes
  , optLocations
  , optExcerptBytes
  , optSystemCalls

    -- * What was left out
  , sizeGaps
  , sizeGapCount
  , Gap
  , gapReason
  , gapAddress
  , gapReferrer
  , gapText
  , GapReason (..)
  , sizeSkips
  , sizeSkipCount
  , Skip
  , skipReason
  , skipType
  , skipBytes
  , skipReferrer
  , SkipReason (..)
  , Referrer
  , referrerType
  , referrerField

    -- * Errors
  , HeapWalkError
  ) where

import HeapWalk.Internal.Assert
import HeapWalk.Internal.Fields
import HeapWalk.Internal.Options
import HeapWalk.Internal.Size
import HeapWalk.Internal.Trend
import HeapWalk.Internal.Types
import HeapWalk.Internal.Walk

-- | The size of a value after a major collection, so that numbers repeat. The
-- collection waits for every other thread to allocate.
measure :: a -> IO Size
measure value = measureWith defaultOptions [root value]

-- | The size of a value as it is, with no collection: the one for production.
-- It includes the indirections that the next collection would remove.
measureNow :: a -> IO Size
measureNow value = measureWith defaultOptions {optCollectFirst = False} [root value]

-- | The size of all that the roots reach. What several reach counts once.
measureWith :: Options -> [Root] -> IO Size
measureWith = walkSize

-- | What would be freed if every reference to the value vanished, while the
-- other roots lived on. If some roots are missing, it is an upper bound. Runs a
-- major collection first.
retainedSize :: a -> [Root] -> IO Size
retainedSize = retainedSizeWith defaultOptions

-- | 'retainedSize' with options. The other roots keep alive whatever they
-- reach, so skip rules and 'optStatics' do not apply to them. The stack of a
-- thread among them is a missing root, unless 'optEnterThreads' is on.
retainedSizeWith :: Options -> a -> [Root] -> IO Size
retainedSizeWith = walkRetained
