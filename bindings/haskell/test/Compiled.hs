{-# LANGUAGE BangPatterns #-}
{-# LANGUAGE CPP #-}
{-# LANGUAGE MagicHash #-}
{-# LANGUAGE UnboxedTuples #-}
{-# OPTIONS_GHC -fobject-code -fno-worker-wrapper #-}

-- | Values that need primops, or whose size is that of their compiled code.
-- This module is compiled even in GHCi.
module Compiled where

import Control.Concurrent.MVar
import Control.DeepSeq (force, rnf)
import Control.Exception (evaluate)
import Data.Array.Unboxed (UArray, listArray, (!))
import Data.IORef
import GHC.Exts
import GHC.IO (IO (..))
import GHC.MVar (MVar (..))
import Harness (Value (..))
import Unsafe.Coerce (unsafeCoerce)

{- HLINT ignore "Use const" -}
{- HLINT ignore "Use fst" -}
{- HLINT ignore "Use newtype instead of data" -}

-- | Its argument, but the optimiser cannot know.
opaque :: a -> IO a
opaque value = newIORef value >>= readIORef
{-# NOINLINE opaque #-}

-- | A fresh, evaluated box.
int :: Int -> IO Int
int n = opaque 0 >>= \zero -> evaluate (n + zero)
{-# NOINLINE int #-}

-- | So many fresh numbers from the first on: 40 bytes and 2 objects each.
numbersFrom :: Int -> Int -> IO [Int]
numbersFrom first count = go (first + count - 1) []
  where
    go n rest = if n < first then pure rest else int n >>= \boxed -> go (n - 1) (boxed : rest)
{-# NOINLINE numbersFrom #-}

numbers :: IO [Int]
numbers = numbersFrom 1000 1000

data Bytes = Bytes (MutableByteArray# RealWorld)
data Boxes a = Boxes (MutableArray# RealWorld a)
data SmallBoxes a = SmallBoxes (SmallMutableArray# RealWorld a)

newBytes :: Int -> IO Bytes
newBytes (I# n) = IO $ \s -> case newByteArray# n s of (# s', array #) -> (# s', Bytes array #)

newBoxes :: Int -> a -> IO (Boxes a)
newBoxes (I# n) x = IO $ \s -> case newArray# n x s of (# s', array #) -> (# s', Boxes array #)

newSmallBoxes :: Int -> a -> IO (SmallBoxes a)
newSmallBoxes (I# n) x = IO $ \s -> case newSmallArray# n x s of (# s', array #) -> (# s', SmallBoxes array #)

freezeBoxes :: Boxes a -> IO ()
freezeBoxes (Boxes array) = IO $ \s -> case unsafeFreezeArray# array s of (# s', _ #) -> (# s', () #)

freezeSmallBoxes :: SmallBoxes a -> IO ()
freezeSmallBoxes (SmallBoxes array) = IO $ \s -> case unsafeFreezeSmallArray# array s of (# s', _ #) -> (# s', () #)

-- | Uses its argument, as far as the optimiser can tell.
use :: a -> Int
use x = lazy x `seq` 1
{-# NOINLINE use #-}

use3 :: a -> b -> c -> Int
use3 a b c = use a + use b + use c
{-# NOINLINE use3 #-}

useWord :: Int# -> a -> b -> Int
useWord word a b = I# word + use a + use b
{-# NOINLINE useWord #-}

-- | An Int# that looks like a pointer, and is a gap if taken for one.
wildWord :: IO Int
wildWord = int 0x1000

thunkOf :: a -> IO Value
thunkOf x = pure (Value (use x))
{-# NOINLINE thunkOf #-}

callOf :: (a -> b) -> a -> IO Value
callOf f x = pure (Value (f x))
{-# NOINLINE callOf #-}

partialOf :: a -> IO Value
partialOf x = opaque use3 >>= \f -> Value <$> evaluate (f x)
{-# NOINLINE partialOf #-}

partialWithWord :: a -> IO Value
partialWithWord x = do
  I# word <- wildWord
  f <- opaque useWord
  Value <$> evaluate (f word x)

pairOf :: Int -> (Int, Int)
pairOf x = lazy (x, x)
{-# NOINLINE pairOf #-}

-- | An unevaluated pair, and a selector on it.
selectorOf :: Int -> IO (Value, Value)
selectorOf x = do
  pair <- opaque (pairOf x)
  pure (Value pair, Value (case pair of (first, _) -> first))
{-# NOINLINE selectorOf #-}

cycleOf :: Int -> Int -> IO Value
cycleOf a b = Value <$> evaluate (let c = a : b : c in c)
{-# NOINLINE cycleOf #-}

-- | A function, a thunk and a constructor for each of GHC's special layouts.
data Layouts a = Layouts {layout10, layout01, layout20, layout11, layout02, layoutAny :: a}

data Shapes a = S10 a | S01 Int# | S20 a a | S11 a Int# | S02 Int# Int# | SAny a a a a a a a Int#

functions, thunks, constructors :: a -> a -> Int# -> Int# -> Layouts Value
functions a b m n =
  Layouts
    (Value (\y -> use3 y a y))
    (Value (\y -> useWord m y y))
    (Value (\y -> use3 y a b))
    (Value (\y -> useWord m y a))
    (Value (\y -> useWord (m +# n) y y))
    (Value (\y -> useWord (m +# n) (use3 y a b) y))
{-# NOINLINE functions #-}
thunks a b m n =
  Layouts
    (Value (use a))
    (Value (useWord m () ()))
    (Value (use3 a b ()))
    (Value (useWord m a ()))
    (Value (useWord (m +# n) () ()))
    (Value (useWord (m +# n) a b))
{-# NOINLINE thunks #-}
constructors a b m n =
  Layouts (Value (S10 a)) (Value (S01 m)) (Value (S20 a b)) (Value (S11 a m)) (Value (S02 m n)) (Value (SAny a a a a a a b n))
{-# NOINLINE constructors #-}

withWords :: (a -> a -> Int# -> Int# -> b) -> a -> a -> IO b
withWords make a b = do
  I# m <- wildWord
  I# n <- wildWord
  evaluate (make a b m n)

-- | The pattern of ghc-heap-view's crash: a lazy list that captures a large array.
lookups :: IO Value
lookups = do
  count <- int 129360
  table <- evaluate (listArray (0, count - 1) [5000 ..] :: UArray Int Int) >>= opaque
  pure (Value (map (table !) [1000 .. 1009]))
{-# NOINLINE lookups #-}

-- | Evaluates the result of 'lookups'.
forceNumbers :: Value -> IO ()
forceNumbers (Value xs) = evaluate (rnf (unsafeCoerce xs :: [Int]))

-- | A lazy list with one thunk for each cell.
countUp :: Int -> Int -> [Int]
countUp !from to = if from > to then [] else from : countUp (from + 1) to
{-# NOINLINE countUp #-}

-- | Top-level constants. Only tests that say so evaluate one.
evaluatedTable, neverEvaluated, namedByCode :: [Int]
evaluatedTable = force [1000 .. lazy 1999]
{-# NOINLINE evaluatedTable #-}
neverEvaluated = force [1000 .. lazy 1998]
{-# NOINLINE neverEvaluated #-}
namedByCode = force [1000 .. lazy 1499]
{-# NOINLINE namedByCode #-}

-- | A thunk that captures its argument, and whose code refers to 'namedByCode'.
thunkWithCode :: Int -> IO Value
thunkWithCode x = pure (Value (use3 x namedByCode x))
{-# NOINLINE thunkWithCode #-}

-- | Blocks on the MVar while one small frame holds the list.
waitHolding :: MVar () -> [Int] -> Value
waitHolding (MVar gate) xs = Value (runRW# (\s -> case takeMVar# gate s of (# _, _ #) -> use xs))
{-# NOINLINE waitHolding #-}

-- | Blocks under so many frames, each of which holds a number of its own.
waitDeep :: MVar () -> [Int] -> IO Int
waitDeep gate [] = 0 <$ takeMVar gate
waitDeep gate (x : rest) = waitDeep gate rest >>= \total -> evaluate (use3 x total total)
{-# NOINLINE waitDeep #-}

-- | Allocates for ever, and only on entry, so that the scheduler stops it there.
spin :: Int# -> [Int] -> Maybe [Int] -> Int
spin word xs _ = spin word xs (Just xs)
{-# NOINLINE spin #-}

spinHolding :: [Int] -> IO Value
spinHolding xs = do
  I# word <- wildWord
  f <- opaque spin
  pure (Value (f word xs Nothing))

type Twelve r = Int# -> Int -> Int -> Int# -> Int# -> Int -> Int# -> Int# -> Int# -> Int -> Int -> Int# -> r
type Wide r = Twelve (Twelve (Twelve (Twelve (Twelve (Twelve ([Int] -> r))))))

#define A a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 b12
#define C c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12
#define E e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 e12 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12
#define TWELVE w v v w w v w w w v v w

-- | Its arguments, and its frame, need a bitmap of more than one word.
waitWide :: Wide (Wide Int -> MVar () -> Int)
waitWide A C E xs continue (MVar gate) = runRW# (\s -> case takeMVar# gate s of (# _, _ #) -> continue A C E xs)
{-# NOINLINE waitWide #-}

-- | 'waitWide' with all but its last two arguments. Only the last is large.
widePartial :: Int -> [Int] -> IO (Wide Int -> MVar () -> Int)
widePartial v xs = do
  I# w <- wildWord
  f <- opaque waitWide
  evaluate (f TWELVE TWELVE TWELVE TWELVE TWELVE TWELVE xs)

wideHolding :: MVar () -> [Int] -> IO Value
wideHolding gate xs = do
  partial <- int 1000 >>= \v -> widePartial v xs
  continue <- opaque (error "never resumed")
  pure (Value (partial continue gate))

-- | A continuation whose one frame holds the list, where GHC has them.
continuationHolding :: Maybe ([Int] -> IO Value)
#if __GLASGOW_HASKELL__ >= 906
continuationHolding = Just $ \xs -> IO $ \s0 -> case newPromptTag# s0 of
  (# s1, tag #) ->
    let body s2 = case control0# tag (\k s -> (# s, Value k #)) s2 of (# s3, () #) -> (# s3, Value (use xs) #)
     in prompt# tag body s1
#else
continuationHolding = Nothing
#endif
