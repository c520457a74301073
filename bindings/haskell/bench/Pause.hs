-- | The longest stall of a thread that allocates every millisecond, beside a snapshot of 1 GB.
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad (replicateM, void, when)
import Data.IORef
import Data.List (transpose)
import qualified Data.Map.Strict as Map
import Foreign (Ptr, freeStablePtr, newStablePtr, nullPtr)
import Foreign.C (CInt (..))
import GHC.Clock (getMonotonicTime)
import HeapWalk
import HeapWalk.Graph
import HeapWalk.Watch
import System.IO (hClose, openTempFile)
import System.Mem (performMajorGC, performMinorGC)
import System.Posix.Internals (c_unlink, withFilePath)
import Text.Printf (printf)

foreign import ccall unsafe "bench_fork" forkAndExit :: IO CInt
foreign import ccall safe "wait" waitForChild :: Ptr CInt -> IO CInt

main :: IO ()
main = do
  cache <- evaluate (Map.fromDistinctAscList [(key, key + 5000) | key <- [1000 .. 12500999 :: Int]])
  alive <- newStablePtr cache
  (path, file) <- openTempFile "/tmp" "pause.heapwalk"
  hClose file
  performMajorGC
  let blocking = captureWith defaultOptions {optCollectFirst = False} [root cache] >>= \graph -> appendGraph path graph >> freeGraph graph
      background = snapshotInBackground (snapshotsTo path) cache >>= waitForSnapshot
  rounds <- replicateM 5 (mapM stall [forkAndExit >> void (waitForChild nullPtr), blocking, background])
  [fork, whole, brief] <- pure (map minimum (transpose rounds))
  printf "Haskell: fork %.0f ms, blocking %.0f ms, background %.0f ms\n" fork whole brief
  freeStablePtr alive
  void (withFilePath path c_unlink)

stall :: IO () -> IO Double
stall work = do
  isRunning <- newIORef True
  result <- newEmptyMVar
  let tick longest before = do
        threadDelay 1000 >> performMinorGC
        now <- getMonotonicTime
        goesOn <- readIORef isRunning
        let longer = max longest (now - before)
        when goesOn (longer `seq` tick longer now)
        void (tryPutMVar result longer)
  _ <- forkIO (getMonotonicTime >>= tick 0)
  threadDelay 20000 >> work >> writeIORef isRunning False
  (* 1e3) <$> takeMVar result
