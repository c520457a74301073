-- | The assertions that compare a value with what it was: growth and baselines.
module HeapWalk.Internal.Trend
  ( assertNoGrowth
  , assertNoGrowthWith
  , Steps
  , defaultSteps
  , stepsWarmUp
  , stepsMeasured
  , assertBaseline
  , assertBaselineWith
  , Tolerance (..)
  ) where

import Control.Exception (bracket, throwIO)
import Control.Monad (unless, when)
import Foreign
import Foreign.C
import qualified GHC.Foreign
import GHC.IO.Encoding (getFileSystemEncoding)
import GHC.Stack (HasCallStack, withFrozenCallStack)
import HeapWalk.Internal.Assert
import HeapWalk.Internal.Options
import HeapWalk.Internal.Types
import HeapWalk.Internal.Walk

data CGrowth

foreign import ccall unsafe "heapwalk_hs_growth_new" c_growth_new :: Word64 -> Word64 -> Ptr (Ptr CGrowth) -> IO CString
foreign import ccall safe "heapwalk_hs_growth_add" c_growth_add :: Ptr CGrowth -> Ptr CGraph -> Ptr Word64 -> Ptr CString -> IO CString
foreign import ccall unsafe "heapwalk_growth_free" c_growth_free :: Ptr CGrowth -> IO ()
foreign import ccall safe "heapwalk_hs_check_baseline" c_check_baseline :: Ptr CGraph -> CString -> Word32 -> CBool -> Ptr CString -> IO CString

-- | How often 'assertNoGrowthWith' runs its step.
data Steps = Steps
  { stepsWarmUp :: Int
  -- ^ Before the value is expected to have reached its bound. By default 1,000.
  , stepsMeasured :: Maybe Int
  -- ^ After that, and at least 8. By default 15 times as many, and at least 15,000.
  }

-- | The numbers that 'assertNoGrowth' uses.
defaultSteps :: Steps
defaultSteps = Steps 1000 Nothing

-- | Fails if a mutable value keeps growing while a step is repeated, and names
-- the paths that did. The step gets its own number. Noise and a single resize
-- pass. Thunks count, so a chain of them that is never forced fails.
--
-- > cache <- newIORef Map.empty
-- > assertNoGrowth cache (\step -> modifyIORef' cache (remember step))
assertNoGrowth :: HasCallStack => a -> (Int -> IO ()) -> IO ()
assertNoGrowth value step = withFrozenCallStack (assertNoGrowthWith defaultOptions defaultSteps value step)

-- | 'assertNoGrowth' with options. Statics are entered whatever they say.
assertNoGrowthWith :: HasCallStack => Options -> Steps -> a -> (Int -> IO ()) -> IO ()
assertNoGrowthWith options (Steps warmUp measured) value step = bracket begin c_growth_free (`from` 0)
  where
    begin = result (c_growth_new (count warmUp) (maybe (15 * count (max 1000 warmUp)) count measured))

    from growth done = do
      more <- with 0 $ \out -> check options value (\graph -> c_growth_add growth graph out) >> fromIntegral <$> peek out
      unless (more == 0) (mapM_ step [done .. done + more - 1] >> from growth (done + more))

-- | How far a size may be from its baseline, in percent of the smaller.
data Tolerance
  = -- | It may be so much larger, and any smaller.
    UpTo Int
  | -- | It also fails once the baseline is that much larger, and so too loose.
    Within Int
  deriving (Eq, Show)

-- | Fails if a value has outgrown the size in a file, and names the paths that
-- grew. With @HEAPWALK_UPDATE=1@ the file is written instead, unless @CI@ is set.
-- As 'assertSize' does, it also fails if a thunk remains.
--
-- > assertBaseline (UpTo 5) "test/baselines/index.size" index
assertBaseline :: HasCallStack => Tolerance -> FilePath -> a -> IO ()
assertBaseline tolerance path value = withFrozenCallStack (assertBaselineWith defaultOptions RejectThunks tolerance path value)

-- | 'assertBaseline' with options. Statics are entered whatever they say.
assertBaselineWith :: HasCallStack => Options -> Thunks -> Tolerance -> FilePath -> a -> IO ()
assertBaselineWith options thunks tolerance path value = do
  when ('\0' `elem` path) (throwIO (HeapWalkError "a path holds a NUL"))
  percent <- maybe (throwIO (HeapWalkError (show tolerance ++ " is out of range"))) pure (toIntegralSized given)
  when (thunks == RejectThunks) (rejectThunks (Just "assertBaselineWith") options value)
  encoding <- getFileSystemEncoding
  GHC.Foreign.withCString encoding path $ \file ->
    check options value (\graph -> c_check_baseline graph file percent (fromBool isTight))
  where
    (given, isTight) = case tolerance of
      UpTo number -> (number, False)
      Within number -> (number, True)

-- | Gives the value's graph to a check, and throws what that finds. These checks
-- compare paths, and the names of code would split those as the optimiser pleases.
check :: HasCallStack => Options -> a -> (Ptr CGraph -> Ptr CString -> IO CString) -> IO ()
check options value run = checkGraph (entering options) {optLocations = False} value run >>= failIfAny
