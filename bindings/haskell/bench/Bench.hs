{-# LANGUAGE BangPatterns #-}

-- | Compares heapwalk with the collector and with ghc-heap, in one run. Each
-- workload gets a process of its own, so that it is alone on the heap.
module Main (main) where

import Control.DeepSeq (force)
import Control.Exception (evaluate)
import Control.Monad (forM_, replicateM, replicateM_, unless, void)
import Data.List (foldl', transpose)
import qualified Data.Map.Strict as Map
import Foreign (freeStablePtr, newStablePtr)
import GHC.Clock (getMonotonicTime)
import GHC.Exts.Heap (Box (..), allClosures, asBox, getClosureData)
import HeapWalk
import HeapWalk.Graph
import PeakMemory
import System.Environment (getArgs, getExecutablePath)
import System.Mem (performMajorGC)
import System.Process (readProcess)
import Text.Printf (printf)

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    ["map"] -> large 80 sortedMap
    ["shuffled"] -> large 80 shuffledMap
    ["list"] -> large 40 numbers
    ["small"] -> small
    _ -> report

numbers :: Int -> [Int]
numbers n = force [1000 .. 999 + n]
{-# NOINLINE numbers #-}

sortedMap, shuffledMap :: Int -> Map.Map Int Int
sortedMap n = Map.fromList [(k, k + 5000) | k <- [1000 .. 999 + n]]
shuffledMap n = foldl' (\m i -> let k = 1000 + i * 7919 `mod` n in Map.insert k (k + 5000) m) Map.empty [1 .. n]

report :: IO ()
report = do
  self <- getExecutablePath
  let run name = map read . words <$> readProcess self [name] "" :: IO [Double]
  putStrLn "a million of        GC  measureNow  ratio  scratch  graph ratio  per object  ten million"
  forM_ ["map", "shuffled", "list"] $ \name -> do
    [gc, walk, scratch, graph, perObject, growth] <- run name
    printf "%-12s %6.1f ms %8.1f ms %6.2f %7.1f%% %12.1f %9.0f B %10.1f x\n" name (gc * 1e3) (walk * 1e3) (walk / gc) (scratch * 100) (graph / gc) perObject growth
  figures <- run "small"
  sequence_
    [ printf "ten-element list, %-22s measureNow %.2f us, getClosureData %.2f us, ratio %.2f\n" name (ours * 1e6) (theirs * 1e6) (ours / theirs)
    | (name, [ours, theirs]) <- zip ["alone:", "1 GB live:", "after a million calls:"] [take 2 (drop i figures) | i <- [0, 2, 4]]
    ]

-- | Prints the times of a collection and a walk, the walk's scratch share, the
-- time of a capture with dominators, its bytes per object, and how much longer
-- a walk of ten times as much takes.
large :: Int -> (Int -> a) -> IO ()
large bytesEach build = do
  value <- evaluate (build 1000000)
  let expected = 1000000 * bytesEach
      dominators = do
        graph <- captureWith defaultOptions {optCollectFirst = False} [root value]
        retained <- map nodeRetainedBytes <$> topRetainers 1 graph
        unless (retained == [expected]) (fail ("wrong retained size: " ++ show retained))
        freeGraph graph
      walk bytes subject = do
        size <- measureNow subject
        unless (sizeBytes size == bytes && sizeComplete size) (fail ("wrong size: " ++ show size))
        pure size
  -- The first walk also brings the library's code into memory.
  _ <- evaluate (build 10) >>= measureNow
  replicateM_ 3 performMajorGC
  (size, scratch) <- withPeakGrowth (walk expected value)
  (_, graphBytes) <- withPeakGrowth dominators
  [gc, once, graph] <- bests 11 [performMajorGC, void (walk expected value), dominators]
  larger <- evaluate (build 10000000)
  performMajorGC
  [tenTimes, tenfold] <- bests 5 [replicateM_ 10 (walk expected value), void (walk (10 * expected) larger)]
  putStrLn (unwords (map show [gc, once, fromIntegral scratch / fromIntegral expected, graph, fromIntegral graphBytes / fromIntegral (sizeObjects size), 10 * tenfold / tenTimes]))

small :: IO ()
small = do
  list <- evaluate (numbers 10)
  performMajorGC
  let calls = 2000
      both = map (/ fromIntegral calls) <$> bests 11 (map (replicateM_ calls) [void (measureNow list), void (visitAll (asBox list))])
  alone <- both
  ballast <- evaluate (numbers 25000000)
  alive ballast $ do
    performMajorGC
    crowded <- both
    replicateM_ 1000000 (measureNow list)
    worn <- both
    putStrLn (unwords (map show (alone ++ crowded ++ worn)))

-- | Counts closures. It keeps no visited set, which flatters it.
visitAll :: Box -> IO Int
visitAll (Box value) = getClosureData value >>= go 1 . allClosures
  where
    go !total [] = pure total
    go !total (box : rest) = visitAll box >>= \found -> go (total + found) rest

alive :: a -> IO () -> IO ()
alive value action = newStablePtr value >>= \pointer -> action >> freeStablePtr pointer

-- | Takes the actions in turn, so that a slow spell of the machine hits all alike.
bests :: Int -> [IO ()] -> IO [Double]
bests rounds actions = map minimum . transpose <$> replicateM rounds (mapM seconds actions)
  where
    seconds action = do
      start <- getMonotonicTime
      () <- action
      subtract start <$> getMonotonicTime
