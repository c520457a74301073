-- | Values whose sizes are known, each also checked against the collector.
module Sizes (tests, numberMap) where

import Compiled
import Control.Concurrent
import Control.DeepSeq (force)
import Control.Exception (evaluate)
import Control.Monad
import Data.Array (listArray)
import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Short as Short
import qualified Data.ByteString.Unsafe as Bytes
import Data.Char (chr)
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import qualified Data.Map.Strict as Map
import qualified Data.Text as Text
import Foreign (mallocBytes)
import GHC.Conc (newTVarIO)
import Harness
import HeapWalk
import LiveBytes
import System.Mem (performMinorGC)
import System.Mem.StableName (makeStableName)
import System.Mem.Weak (finalize, mkWeak)

-- | The value has this size, and dropping it frees as much.
row :: String -> Int -> Int -> IO a -> Test
row name bytes objects build = lazyRow name bytes objects (build >>= fmap Value . evaluate)

lazyRow :: String -> Int -> Int -> IO Value -> Test
lazyRow name bytes objects build = name =: do
  held <- hold build
  exact <$> withHeld held (measureValue defaultOptions) `shouldReturn` heap bytes objects
  when hasOracle (freedBy held `shouldReturn` fst (heap bytes objects))

-- | The collector counts pinned data by the block, so it is no oracle for these.
pinnedRow :: String -> Int -> Int -> IO a -> Test
pinnedRow name bytes objects build = name =: (exact <$> (build >>= evaluate >>= measure) `shouldReturn` heap bytes objects)

-- | What a ByteString takes besides its bytes, and a Text for each character.
byteStringOverhead, characterBytes :: Int
byteStringOverhead = if ghcAtLeast [9, 2] then 64 else 72
characterBytes = if ghcAtLeast [9, 4] then 1 else 2

-- | 80 bytes and 3 objects for each entry.
numberMap :: Int -> IO (Map.Map Int Int)
numberMap count = numbersFrom 1000 count >>= \keys -> evaluate (Map.fromList [(key, key + 5000) | key <- keys])

byteString :: Int -> IO Bytes.ByteString
byteString count = (`Bytes.replicate` 65) <$> int count

mallocedByteString :: IO Bytes.ByteString
mallocedByteString = mallocBytes 1000000 >>= \start -> Bytes.unsafePackMallocCStringLen (start, 1000000)

characters :: IO String
characters = force . map (\n -> chr (97 + n `mod` 26)) <$> numbers

tests :: [Test]
tests = boxes ++ collections ++ arrays ++ variables ++ computations ++ others

boxes :: [Test]
boxes =
  [ row "()" 0 0 (pure ())
  , row "Int 7" 0 0 (int 7)
  , row "'a'" 0 0 (chr <$> int 97)
  , row "Int 1000" 16 1 (int 1000)
  , row "Int 256" 16 1 (int 256)
  , row "Int -17" 16 1 (int (-17))
  , row "'\\955'" 16 1 (chr <$> int 955)
  , row "2^1000" 160 2 ((2 ^) <$> int 1000 :: IO Integer)
  , "a small Int or Char is on the heap until a collection" =: do
      performMinorGC
      exact <$> (int 7 >>= measureNow) `shouldReturn` heap 16 1
      exact <$> (int 97 >>= evaluate . chr >>= measureNow) `shouldReturn` heap 16 1
  , "() is one static closure" =: (sizeStaticBytes <$> measure () `shouldReturn` fst (heap 16 1))
  ]

collections :: [Test]
collections =
  [ row "xs" 40000 2000 numbers
  , row "(xs, xs)" 40024 2001 ((\xs -> (xs, xs)) <$> numbers)
  , row "[1..1000]" 35920 1745 (numbersFrom 1 1000)
  , row "String" 24000 1000 characters
  , row "Map" 80000 3000 (numberMap 1000)
  , row "IntMap" 79960 2999 (IntMap.fromList . Map.toList <$> numberMap 1000)
  , row "listArray" 24088 1003 (numbers >>= \xs -> int 999 >>= \top -> int 0 >>= \bottom -> pure (listArray (bottom, top) xs))
  , lazyRow "a cyclic list" 80 4 (join (cycleOf <$> int 1000 <*> int 1001))
  , "[1..1000] reaches 256 statics" =: (sizeStaticBytes <$> (numbersFrom 1 1000 >>= measure) `shouldReturn` fst (heap (256 * 16) 256))
  , "a lazily built list keeps its indirections until a collection" =: do
      first <- int 1000
      performMinorGC
      xs <- evaluate (force (countUp first 1999))
      exact <$> measureNow xs `shouldReturn` heap 56000 3000
      exact <$> measure xs `shouldReturn` heap 40000 2000
  ]

arrays :: [Test]
arrays =
  [ pinnedRow "ByteString of 1000" (1000 + byteStringOverhead) 3 (byteString 1000)
  , pinnedRow "ByteString of 10^6" (1000000 + byteStringOverhead) 3 (byteString 1000000)
  , pinnedRow "take 10 of a ByteString" (1000000 + byteStringOverhead) 3 (Bytes.take 10 <$> byteString 1000000)
  , row "ShortByteString" 1032 2 (Short.pack . (`replicate` 65) <$> int 1000)
  , row "Text" (48 + 1000 * characterBytes) 2 (Text.copy . Text.pack <$> characters)
  , row "1001 bytes" 1040 2 (newBytes 1001)
  , row "1,034,880 bytes" 1034912 2 (newBytes 1034880)
  , row "Array#" 8064 3 (int 1000 >>= newBoxes 1000)
  , row "Array# of 130,000" 1041072 3 (int 1000 >>= newBoxes 130000)
  , row "SmallArray#" 128 3 (int 1000 >>= newSmallBoxes 10)
  , row "ByteString from malloc" (112 + byteStringOverhead) 6 mallocedByteString
  , "memory from malloc is external, and no gap" =: do
      text <- mallocedByteString >>= evaluate
      (\size -> (sizeComplete size, sizeUnsizedExternals size)) <$> measure text `shouldReturn` (True, 1)
      slice <- evaluate (Bytes.drop 1 text)
      sizeUnsizedExternals <$> measureWith defaultOptions [root text, root slice] `shouldReturn` 1
      sizeUnsizedExternals <$> (byteString 1000 >>= evaluate >>= measure) `shouldReturn` 0
  ]

variables :: [Test]
variables =
  [ row "IORef" 48 3 (int 1000 >>= newIORef)
  , row "full MVar" 64 3 (int 1000 >>= newMVar)
  , row "empty MVar" 48 2 newEmptyMVar
  , row "TVar" 64 3 (int 1000 >>= newTVarIO)
  , row "TVar xs" 40048 2002 (numbers >>= newTVarIO)
  , row "StableName" 32 2 (numbers >>= makeStableName)
  , "Weak" =: do
      (key, value) <- (,) <$> numbers <*> numbers
      weak <- mkWeak key value Nothing
      size <- measure weak
      (exact size, sizeSkipCount SkipWeak size) `shouldBe` (heap 64 2, 3)
      exact <$> measureWith defaultOptions {optFollowWeak = True} [root weak] `shouldReturn` heap 80064 4002
      opaque key >> finalize weak
      exact <$> measureWith defaultOptions {optFollowWeak = True} [root weak] `shouldReturn` heap 64 2
  ]

computations :: [Test]
computations =
  [ lazyRow "PAP" 48 2 (int 1000 >>= partialOf)
  , lazyRow "PAP with an Int#" 40040 2001 (numbers >>= partialWithWord)
  , row "PAP with a large bitmap" (40016 + 24 + 73 * 8) 2002 (join (widePartial <$> int 1000 <*> numbers))
  , lazyRow "thunk" 40 2 (int 1000 >>= thunkOf)
  , lazyRow "selector" 64 3 (int 1000 >>= selectorOf >>= \(_, selector) -> pure selector)
  , lazyRow "selector on an evaluated pair" 16 1 (int 1000 >>= selectorOf >>= \(Value pair, selector) -> selector <$ evaluate pair)
  , lazyRow "lazy lookups in a large array" 1034976 4 lookups
  , lazyRow "those lookups, forced" 400 20 (lookups >>= \value -> value <$ forceNumbers value)
  ]

others :: [Test]
others =
  [ "an evaluated top-level list" =: do
      _ <- evaluate evaluatedTable
      exact <$> measure evaluatedTable `shouldReturn` behindCaf 40000 2000
      holder <- newIORef evaluatedTable
      exact <$> measure holder `shouldReturn` heap 32 2
      exact <$> measureWith defaultOptions {optStatics = EnterStatics} [root holder] `shouldReturn` behindCaf 40032 2002
  , "the ThreadId of a blocked thread" =: do
      gate <- newEmptyMVar
      size <- blockedThread (takeMVar gate) >>= evaluate >>= measure
      let bytes
            | ghcAtLeast [9, 10] = 152
            | ghcAtLeast [9, 6] = 144
            | otherwise = 136
      (exact size, sizeSkipCount SkipThread size) `shouldBe` (heap (bytes + if profiled then 8 else 0) 2, 1)
      putMVar gate ()
  , "a list with a shared tail" =: do
      shared <- numbers
      held <- hold (numbersFrom 5000 100 >>= \front -> Value <$> evaluate (force (front ++ shared)))
      withHeld held $ \(Value xs) -> do
        exact <$> measure xs `shouldReturn` heap 44000 2200
        exact <$> retainedSize xs [root shared] `shouldReturn` heap 4000 200
      when hasOracle (freedBy held `shouldReturn` fst (heap 4000 200))
      exact <$> measure shared `shouldReturn` heap 40000 2000
  ]
