-- | Walks beside busy threads for so many seconds. With a file's name after
-- that, a watcher takes snapshots instead. @scripts/soak@ runs it.
module Main (main) where

import Control.Concurrent
import Control.DeepSeq (force)
import Control.Exception (bracket, evaluate)
import Control.Monad
import Data.IORef
import qualified Data.Map.Strict as Map
import GHC.Clock (getMonotonicTime)
import HeapWalk
import HeapWalk.Graph
import HeapWalk.Watch
import System.Environment (getArgs)

type Busy = IORef (Map.Map Int [Int])

churn :: IO () -> Busy -> Int -> IO ()
churn rest busy number = do
  atomicModifyIORef' busy (\table -> (Map.insert (number `mod` 5000) [number .. number + 20] table, ()))
  _ <- readIORef busy >>= evaluate . force . Map.lookup (number * 7 `mod` 5000)
  rest
  churn rest busy $! number + 1

main :: IO ()
main = do
  seconds : files <- getArgs
  busy <- newIORef Map.empty
  forM_ [0, 1] (\capability -> forkOn capability (churn (unless (null files) (threadDelay 2000)) busy capability))
  case files of
    [] -> walk (read seconds) busy
    file : _ -> bracket (watch (snapshotsTo file) {planEvery = Just 1} busy) stopWatching (\_ -> threadDelay (read seconds * 1000000))

walk :: Double -> Busy -> IO ()
walk seconds busy = do
  end <- (+ seconds) <$> getMonotonicTime
  first <- (+ 1000) . length <$> getArgs
  still <- evaluate (force (Map.fromList [(key, key + 100000) | key <- [first .. first + 9999]]))
  let go :: Int -> IO ()
      go walks = do
        size <- measure still
        unless (sizeComplete size && sizeBytes size == 800000) (fail (show size))
        replicateM_ 3 (measureNow busy >> yield)
        _ <- retainedSize busy [root still]
        _ <- bracket (captureWith defaultOptions {optCollectFirst = False} [root busy]) freeGraph census
        now <- getMonotonicTime
        if now < end then go $! walks + 6 else putStrLn (show walks ++ " walks")
  go 0
