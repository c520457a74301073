-- | Seeded random structures, with sharing and cycles, against the collector.
module RandomHeaps (tests) where

import Compiled
import Control.Concurrent (newMVar)
import Control.Exception (evaluate)
import Control.Monad
import Data.Bits (shiftR)
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import Data.Word (Word64)
import GHC.Conc (newTVarIO)
import Harness
import HeapWalk
import HeapWalk.Graph
import LiveBytes

tests :: [Test]
tests = ["random heap " ++ show seed =: agrees seed | hasOracle, seed <- [1 .. 25]]

agrees :: Word64 -> IO ()
agrees seed = do
  (value, other) <- twoRoots seed
  (retained, fromGraph, ofOther) <- withHeld value $ \(Value a) -> withHeld other $ \(Value b) -> do
    graph <- captureWith defaultOptions [namedRoot "a" a, root b]
    nodes <- topRetainers maxBound graph
    paths <- mapM (pathTo graph) nodes
    fromGraph <- evaluate (sum [nodeRetainedBytes node | (node, path) <- zip nodes paths, map edgeLabel (pathEdges path) == ["a"]])
    freeGraph graph
    retained <- retainedSize a [root b] >>= evaluate . fst . exact
    ofOther <- measure b >>= evaluate . fst . exact
    whole <- measure a >>= evaluate . fst . exact
    -- Or the case would show nothing about sharing.
    retained `shouldSatisfy` (< whole)
    pure (retained, fromGraph, ofOther)
  fromGraph `shouldBe` retained
  freedBy value `shouldReturn` retained
  freedBy other `shouldReturn` ofOther

twoRoots :: Word64 -> IO (Held, Held)
twoRoots seed = do
  state <- newIORef seed
  let below n = do
        modifyIORef' state (\s -> s * 6364136223846793005 + 1442695040888963407)
        readIORef state >>= \s -> evaluate (fromIntegral (s `shiftR` 33) `mod` n)
      pick pool = below (min 40 (IntMap.size pool)) >>= \back -> evaluate (pool IntMap.! (IntMap.size pool - 1 - back))
      grow (pool, cells) index = do
        Value a <- pick pool
        Value b <- pick pool
        cell <- newIORef (Value ())
        new <- below 12 >>= \choice -> closure below choice cell a b
        pure (IntMap.insert index new pool, cell : cells)
      rootOf pool = hold (Value <$> (replicateM 8 (pick pool) >>= \parts -> evaluate (length parts) >> opaque parts))
  first <- Value <$> int 1000
  (older, cells) <- foldM grow (IntMap.singleton 0 first, []) [1 .. 200]
  (pool, _) <- foldM grow (older, []) [201 .. 300]
  forM_ cells $ \cell -> pick older >>= \(Value target) -> writeIORef cell (Value target)
  (,) <$> rootOf pool <*> rootOf older
{-# NOINLINE twoRoots #-}

closure :: (Int -> IO Int) -> Int -> IORef Value -> a -> b -> IO Value
closure below choice cell a b = case choice of
  0 -> with (below 50 >>= numbersFrom 200)
  1 -> with (below 5000 >>= newBytes)
  2 -> with (below 600 >>= (`newBoxes` b))
  3 -> with (below 20 >>= (`newSmallBoxes` b))
  4 -> with (newMVar b)
  5 -> with (newTVarIO b)
  6 -> with (pure cell)
  7 -> thunkOf a
  8 -> partialOf a
  9 -> partialWithWord a
  10 -> withWords functions (Value a) (Value b) >>= evaluate . layoutAny
  _ -> pure (Value (a, b, a, b, a, b, a))
  where
    with :: IO c -> IO Value
    with build = build >>= evaluate >>= \part -> pure (Value (a, part))
