{-# LANGUAGE BangPatterns #-}

-- | Compares heapwalk with the collector and with ghc-heap, in one run. Each
-- workload gets a process of its own, so that it is alone on the heap.
module Main (main) where

import Control.DeepSeq (force)
import Control.Exception (evaluate)
import Control.Monad (forM, replicateM, replicateM_, unless, void)
import Data.List (foldl', sort, transpose)
import qualified Data.Map.Strict as Map
import Foreign (freeStablePtr, newStablePtr)
import Foreign.C (CInt (..), CSize (..))
import GHC.Clock (getMonotonicTime)
import GHC.Exts.Heap (Box (..), allClosures, asBox, getClosureData)
import HeapWalk
import HeapWalk.Graph
import System.Environment (getArgs, getExecutablePath)
import System.Mem (performMajorGC)
import System.Process (readProcess)
import Text.Printf (printf)

foreign import ccall unsafe "malloc_trim" mallocTrim :: CSize -> IO CInt

main :: IO ()
main = do
  arguments <- getArgs
  case arguments of
    ["map", n] -> evaluate (sortedMap (read n)) >>= large (80 * read n)
    ["shuffled", n] -> evaluate (shuffledMap (read n)) >>= large (80 * read n)
    ["list", n] -> evaluate (numbers (read n)) >>= large (40 * read n)
    ["small", n] -> small (read n)
    _ -> report

numbers :: Int -> [Int]
numbers n = force [1000 .. 999 + n]

sortedMap, shuffledMap :: Int -> Map.Map Int Int
sortedMap n = Map.fromList [(k, k + 5000) | k <- [1000 .. 999 + n]]
shuffledMap n = foldl' (\m i -> let k = 1000 + i * 7919 `mod` n in Map.insert k (k + 5000) m) Map.empty [1 .. n]

report :: IO ()
report = do
  self <- getExecutablePath
  let run name n = map read . words <$> readProcess self [name, show (n :: Int)] "" :: IO [Double]
  printf "%-26s %9s %11s %6s %8s %13s %10s\n" "" "GC" "measureNow" "ratio" "scratch" "graph ratio" "per object"
  times <- forM [(name, n) | name <- ["map", "shuffled", "list"], n <- [1000000, 10000000]] $ \(name, n) -> do
    [gc, walk, scratch, graph, perObject] <- run name n
    printf "%-8s of %-14s %6.1f ms %8.1f ms %6.2f %7.1f%% %13.1f %8.0f B\n" name (show n) (gc * 1e3) (walk * 1e3) (walk / gc) (scratch * 100) (graph / gc) perObject
    pure (name, walk)
  sequence_ [printf "%-8s ten times as large: %.1f times as long\n" name (b / a) | (True, (name, a), (_, b)) <- zip3 (cycle [True, False]) times (drop 1 times)]
  figures <- run "small" 10
  sequence_
    [ printf "ten-element list, %-22s measureNow %.2f us, getClosureData %.2f us, ratio %.2f\n" name (ours * 1e6) (theirs * 1e6) (ours / theirs)
    | (name, [ours, theirs]) <- zip ["alone:", "1 GB live:", "after a million calls:"] [take 2 (drop i figures) | i <- [0, 2, 4]]
    ]

-- | Prints the times of a collection and a walk, the walk's scratch share, the
-- time of a capture with dominators, and its bytes per object.
large :: Int -> a -> IO ()
large expected value = alive value $ do
  replicateM_ 3 performMajorGC
  (size, scratch) <- withPeakGrowth (measureNow value)
  unless (sizeBytes size == expected && sizeComplete size) (fail ("wrong size: " ++ show size))
  (_, graphBytes) <- withPeakGrowth dominators
  [gc, walk] <- medians 11 [performMajorGC, void (measureNow value)]
  [graph] <- medians 3 [dominators]
  putStrLn (unwords (map show [gc, walk, scratch / fromIntegral expected, graph, graphBytes / fromIntegral (sizeObjects size)]))
  where
    dominators = do
      graph <- captureWith defaultOptions {optCollectFirst = False} [root value]
      retained <- map nodeRetainedBytes <$> topRetainers 1 graph
      unless (retained == [expected]) (fail ("wrong retained size: " ++ show retained))
      freeGraph graph

small :: Int -> IO ()
small n = do
  list <- evaluate (numbers n)
  performMajorGC
  let calls = 2000
      both = map (/ fromIntegral calls) <$> medians 11 (map (replicateM_ calls) [void (measureNow list), void (visitAll (asBox list))])
  alone <- both
  ballast <- evaluate (numbers (25000000 + n))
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
medians :: Int -> [IO ()] -> IO [Double]
medians rounds actions = map ((!! (rounds `div` 2)) . sort) . transpose <$> replicateM rounds (mapM seconds actions)
  where
    seconds action = do
      start <- getMonotonicTime
      () <- action
      subtract start <$> getMonotonicTime

-- | How far an action raises resident memory at its peak, as the kernel sees it.
withPeakGrowth :: IO a -> IO (a, Double)
withPeakGrowth action = do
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
