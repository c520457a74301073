-- | The assertions of growth and of baselines.
module Trends (tests) where

import Control.DeepSeq (force)
import Control.Exception (bracket_, evaluate, finally)
import Control.Monad (replicateM_, (>=>))
import Data.IORef
import qualified Data.Map.Strict as Map
import Foreign.C (CInt (..), CString, withCString)
import Harness
import HeapWalk
import System.Environment (lookupEnv, setEnv, unsetEnv)
import System.IO (hClose, openTempFile)

foreign import ccall unsafe "unlink" unlink :: CString -> IO CInt

data Cache = Cache {entries :: !(Map.Map Int Int), owners :: !(Map.Map Int Int)}

-- | Keeps the last 50 keys, which come in no order.
remember :: Bool -> Int -> Cache -> Cache
remember isLeaky step cache = Cache (renew (entries cache)) (if isLeaky then add (owners cache) else renew (owners cache))
  where
    key number = number * 7919 `mod` 100003
    add = Map.insert (key step) (step + 1000)
    renew = add . Map.delete (key (step - 50))

run :: Bool -> Int -> IO ()
run isLeaky start = do
  cache <- newIORef (Cache Map.empty Map.empty)
  assertNoGrowthWith defaultOptions short cache (\step -> modifyIORef' cache (remember isLeaky (start + step)))

short :: Steps
short = defaultSteps {stepsWarmUp = 60, stepsMeasured = Just 900}

numbers :: Int -> IO [Int]
numbers size = evaluate (force (take size [1000 ..]))
{-# NOINLINE numbers #-}

updating :: IO () -> IO ()
updating action = do
  ci <- lookupEnv "CI"
  bracket_ (unsetEnv "CI" >> setEnv "HEAPWALK_UPDATE" "1") (unsetEnv "HEAPWALK_UPDATE" >> mapM_ (setEnv "CI") ci) action

tests :: [Test]
tests =
  [ "a bounded cache does not grow" =: mapM_ (run False) [0, 5000]
  , "a stale index grows, by its field" =:
      throws assertionFailure ["keeps growing", "  .0.value.1.", "defaultSteps {stepsWarmUp = 960}", "Trends.hs"] (run True 0)
  , "a chain of thunks grows" =: do
      total <- newIORef (0 :: Int)
      throws assertionFailure ["keeps growing"] (assertNoGrowthWith defaultOptions short total (modifyIORef total . (+)))
  , "too few steps are refused" =:
      throws libraryError ["growth needs from 8"] (assertNoGrowthWith defaultOptions short {stepsMeasured = Just 7} () (const (pure ())))
  , "a baseline with tolerances" =: do
      (path, handle) <- openTempFile "/tmp" "numbers.size"
      hClose handle
      let against tolerance = numbers >=> assertBaseline tolerance path
      flip finally (withCString path unlink) $ do
        throws assertionFailure ["cannot be read"] (against (UpTo 0) 100)
        replicateM_ 2 (updating (against (UpTo 0) 100))
        mapM_ (uncurry against) [(Within 0, 100), (UpTo 0, 1), (UpTo 10, 110), (Within 10, 91)]
        throws assertionFailure ["what grew:", "`assertBaseline (UpTo 11)`", "HEAPWALK_UPDATE=1"] (against (UpTo 10) 111)
        throws assertionFailure ["too loose", "`assertBaseline (Within 12)`"] (against (Within 10) 90)
        throws libraryError ["out of range"] (against (UpTo (-1)) 100)
  ]
