-- | What users of earlier tools reported, and what could take a host down.
module Reports (tests) where

import Compiled
import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString as Bytes
import Data.IORef
import Data.List (isInfixOf)
import qualified Data.Map.Strict as Map
import Foreign hiding (void)
import Foreign.C
import GHC.Conc (atomically, newTVarIO, readTVar, writeTVar)
import Harness
import HeapWalk
import HeapWalk.Closure
import HeapWalk.DataSize
import Numeric (showHex)
import PeakMemory
import Sizes (numberMap)
import System.Mem (performMajorGC)

foreign import ccall unsafe "probe_gap" probeGap :: Ptr a -> Ptr a -> IO CString
foreign import ccall unsafe "probe_forge_bytes" probeForgeBytes :: Ptr a -> Word -> IO ()

{- HLINT ignore "Use newtype instead of data" -}
data OneField = OneField Int

data Strict = Strict !(Maybe Int) !(Map.Map Int Int)

tests :: [Test]
tests = reports ++ dataSize ++ hazards

-- | Each is named after its place on github.com.
reports :: [Test]
reports =
  [ "def-/ghc-datasize/issues/5: a large ByteString" =: do
      text <- int 2000000 >>= evaluate . (`Bytes.replicate` 0)
      exact <$> measure text `shouldReturn` heap (if ghcAtLeast [9, 2] then 2000064 else 2000072) 3
  , "def-/ghc-datasize/issues/11: a large Map" =:
      (exact <$> (numberMap 100000 >>= measure) `shouldReturn` heap 8000000 300000)
  , "def-/ghc-datasize/issues/8 and 12: a lazy list is small, and says why" =: do
      xs <- countUp <$> int 1000 <*> int 1999
      _ <- evaluate (xs !! 2)
      size <- measure xs
      (sizeThunks size, sizeObjects size) `shouldSatisfy` \(found, objects) -> found == 1 && objects < 10
      show size `shouldSatisfy` isInfixOf ", 1 thunk"
      throws assertionFailure ["tail -> GHC.Types.:\n  tail -> GHC.Types.:\n  tail -> THUNK"] (assertNoThunks xs)
  , "plaintextaccounting/hledger/issues/350: a constructor, in GHCi too" =:
      (exact <$> (int 1000 >>= evaluate . OneField >>= measure) `shouldReturn` heap 32 2)
  , "haskell/haskell-language-server/pull/3168: other threads demand collections" =: do
      table <- numberMap 20000
      performMajorGC
      totals <- alongside [performMajorGC, void numbers] . replicateM (if interpreted then 5 else 100) $ yield >> measureNow table
      map exact totals `shouldSatisfy` all (== heap 1600000 60000)
  , "IntersectMBO/cardano-prelude/pull/150: mutable closures and a long array" =: do
      value <- int 1000 >>= newIORef >>= evaluate >>= newMVar >>= evaluate >>= newBoxes 20000
      exact <$> measure value `shouldReturn` heap (16 + 160184 + 48 + 48) 7
  , "nomeata/ghc-heap-view/issues/15: profiled builds" =:
      (sizeBytes <$> (numbers >>= measure) `shouldReturn` if profiled then 72000 else 40000)
  , "nomeata/ghc-heap-view/issues/28: no spurious thunk" =: do
      record <- (Strict . Just <$> int 1000 <*> numberMap 3) >>= opaque >>= evaluate
      map sizeThunks <$> mapM ($ record) [measureNow, measure] `shouldReturn` [0, 0]
  , "nomeata/ghc-heap-view/issues/10: a thunk that captures a gibibyte" =: do
      Value thunk <- newBytes (2 ^ (30 :: Int)) >>= thunkOf
      performMajorGC
      (size, growth) <- withPeakGrowth (measureNow thunk)
      exact size `shouldBe` heap (24 + 16 + 16 + 2 ^ (30 :: Int)) 3
      growth `shouldSatisfy` (< 2 ^ (20 :: Int))
      closureType <$> viewClosure thunk `shouldReturn` "THUNK"
  ]

dataSize :: [Test]
dataSize =
  [ "ghc-datasize's totals include statics" =: do
      let bytes total objects = fromIntegral (fst (heap total objects))
      (numbers >>= recursiveSize) `shouldReturn` bytes 40016 2001
      (numbers >>= closureSize) `shouldReturn` bytes 24 1
      (int 1000 >>= \first -> recursiveSizeNF (countUp first 1999)) `shouldReturn` bytes 40016 2001
      (int 1000 >>= thunkOf >>= \(Value thunk) -> recursiveSize thunk) `shouldReturn` bytes 40 2
  ]

hazards :: [Test]
hazards =
  [ "bad pointers and headers are named" =: allocaBytesAligned 256 16 $ \buffer -> do
      let forged = buffer `plusPtr` 128
          hex pointer = "0x" ++ showHex (fromIntegral (ptrToWordPtr pointer) :: Word) ""
          gives target reason =
            (probeGap buffer target >>= peekCString)
              `shouldReturn` concat ["1 object, ", reason, " at ", hex target, ", from field indirectee of IND at ", hex buffer]
      nullPtr `gives` "null pointer"
      (nullPtr `plusPtr` 0x1000) `gives` "unreadable memory"
      poke (castPtr forged) (0xDEAD :: Word) >> forged `gives` "unknown header 0xdead"
      probeForgeBytes forged (2 ^ (60 :: Int))
      forged `gives` ("impossible length " ++ show (fst (heap (2 ^ (60 :: Int) + 16) 1)))
  , "a TVar that other threads keep committing" =: do
      variables <- replicateM 2000 (int 1000 >>= newTVarIO)
      variable : _ <- pure variables
      _ <- evaluate variable
      let commit = atomically (forM_ variables (\each -> readTVar each >>= \n -> writeTVar each $! n + 1))
      sizes <- alongside [commit, commit] . replicateM 20000 $ measureNow variable
      filter (\size -> sizeObjects size > 4 || any ((/= GapLocked) . gapReason) (sizeGaps size)) sizes `shouldBe` []
  , "a value that other threads keep changing" =: do
      variable <- numberMap 1000 >>= newMVar >>= evaluate
      counter <- newIORef (0 :: Int)
      let change = do
            key <- atomicModifyIORef' counter (\n -> (n + 7, 1000 + n `mod` 1000))
            modifyMVar_ variable (evaluate . Map.adjust (+ 1) key)
      sizes <- alongside [change, change] . replicateM 2000 $ yield >> measureNow variable
      concatMap (map gapReason . sizeGaps) sizes `shouldSatisfy` all (== GapLocked)
      readIORef counter >>= (`shouldSatisfy` (> 0))
      assertSize (fst (heap 80048 3002)) variable
  ]
