-- | For the suite and the benchmark.
module PeakMemory (withPeakGrowth) where

import Control.Exception (evaluate)
import Foreign.C (CInt (..), CSize (..))

foreign import ccall unsafe "malloc_trim" mallocTrim :: CSize -> IO CInt

-- | By how many bytes an action raises resident memory at its peak, as the kernel sees it.
withPeakGrowth :: IO a -> IO (a, Int)
withPeakGrowth action = do
  -- The first reading brings its own code and buffers into memory.
  _ <- peak
  _ <- mallocTrim 0
  writeFile "/proc/self/clear_refs" "5"
  before <- peak
  outcome <- action
  after <- peak
  pure (outcome, after - before)
  where
    peak = do
      status <- readFile "/proc/self/status"
      evaluate (1024 * sum [read kibibytes | ["VmHWM:", kibibytes, _] <- map words (lines status)])
