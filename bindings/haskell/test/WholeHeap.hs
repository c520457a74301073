{-# LANGUAGE CPP #-}
#if __GLASGOW_HASKELL__ >= 902
{-# OPTIONS_GHC -finfo-table-map -fobject-code #-}
#endif

-- | What needs GHC 9.2: the whole heap, and source locations.
module WholeHeap (tests) where

import Compiled
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (isSuffixOf)
import Foreign.C (CInt (..))
import Harness
import HeapWalk
import HeapWalk.Graph
import LiveBytes
import Sizes (numberMap)
import System.Mem.StableName (makeStableName)
import System.Mem.Weak (deRefWeak, mkWeak, mkWeakPtr)

tests :: [Test]
tests
  | not (ghcAtLeast [9, 2]) = ["no whole heap before 9.2" =: throws libraryError ["needs GHC 9.2"] (captureHeap defaultOptions)]
  | not rtsSupportsBoundThreads = [locations, "no whole heap without -threaded" =: throws libraryError ["-threaded"] (captureHeap defaultOptions)]
  | otherwise = [locations, owners, lateArrivals, oldRoots, besideOthers] ++ [total | not nonmoving]

located :: Int -> (Int, Value)
located x = (__LINE__, Value (use3 x x (x + 1)))
{-# NOINLINE located #-}

locations :: Test
locations = "source locations" =: do
  (line, Value thunk) <- located <$> int 1000
  let placesWith options = map nodeLocation <$> (captureWith options [root thunk] >>= findThunks 1)
  placesWith defaultOptions `shouldReturn` [Nothing]
  [Just place] <- placesWith defaultOptions {optLocations = True}
  ("WholeHeap.hs" `isSuffixOf` locationFile place, locationLine place) `shouldBe` (True, line)

-- | A few megabytes behind each sort of root. The nonmoving collector only
-- estimates its live bytes.
total :: Test
total = "the whole heap is what the collector finds alive" =: do
  gate <- newEmptyMVar
  _ <- numbersFrom 1000 100000 >>= blockedThread . waitDeep gate
  held <- hold (Value <$> numberMap 50000)
  _ <- numbersFrom 1000 50000 >>= \value -> withHeld held (\(Value key) -> mkWeak key value Nothing)
  _ <- evaluate largeTable
  live <- liveBytes
  (bytes, _) <- exact <$> (captureHeap defaultOptions >>= graphSize)
  putStrLn ("whole heap: " ++ show bytes ++ " of " ++ show live ++ " live bytes")
  (bytes, live) `shouldSatisfy` const (live > 10000000 && abs (bytes - live) * 100 <= live)
  putMVar gate () >> freedBy held >> void (evaluate (length largeTable))

largeTable :: [Int]
largeTable = let xs = countUp 1000 50000 in length xs `seq` xs
{-# NOINLINE largeTable #-}

owners :: Test
owners = "paths name the true owner, not a stable name or a weak pointer" =: do
  gate <- newEmptyMVar
  name <- do
    array <- newBytes 50000000
    _ <- mkWeakPtr array Nothing
    _ <- blockedThread (takeMVar gate >> opaque array)
    makeStableName array
  graph <- captureHeap defaultOptions
  [array] <- largest 1 graph
  edges <- pathEdges <$> pathTo graph array
  (nodeBytes array, map edgeLabel (take 2 edges), any edgeWeak edges) `shouldBe` (fst (heap 50000016 1), ["thread", "stack"], False)
  putMVar gate () >> void (opaque name)

lateArrivals :: Test
lateArrivals = "the whole heap sees a new weak pointer, and obeys skipped values" =: do
  key <- int 1000
  weak <- newBytes 60000000 >>= \array -> mkWeak key array Nothing
  let reachesArray options = (== [fst (heap 60000016 1)]) . map nodeBytes <$> (captureHeap options >>= largest 1)
  reachesArray now `shouldReturn` True
  Just array <- deRefWeak weak
  reachesArray now {optSkipValues = [root array]} `shouldReturn` False
  void (opaque key)

-- | The nonmoving collector moves both to lists of its own, which a shared RTS hides.
oldRoots :: Test
oldRoots = "the whole heap sees old weak pointers and old threads, or has a gap" =: do
  gate <- newEmptyMVar
  key <- hold (Value <$> int 1000)
  _ <- newBytes 80000000 >>= \array -> withHeld key (\(Value held) -> mkWeak held array Nothing)
  _ <- newBytes 70000000 >>= \array -> blockedThread (takeMVar gate >> opaque array)
  replicateM_ (if interpreted then 1 else 20) . bracket (captureHeap defaultOptions) freeGraph $ \graph -> do
    size <- graphSize graph
    if nonmoving && rtsIsDynamic /= 0
      then sizeGapCount GapNull size `shouldBe` 1
      else do
        sizeComplete size `shouldBe` True
        map nodeBytes <$> largest 2 graph `shouldReturn` [fst (heap bytes 1) | bytes <- [80000016, 70000016]]
  putMVar gate () >> void (freedBy key)

foreign import ccall unsafe "rts_isDynamic" rtsIsDynamic :: CInt

besideOthers :: Test
besideOthers = "whole heaps beside busy threads" =:
  alongside [void (numberMap 500), captureHeap now >>= freeGraph] . replicateM_ (if interpreted then 1 else 100) $
    bracket (captureHeap now) freeGraph graphSize >>= (`shouldSatisfy` sizeComplete)
