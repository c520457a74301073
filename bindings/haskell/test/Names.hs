{-# LANGUAGE CPP #-}
{-# LANGUAGE DeriveGeneric #-}
{-# LANGUAGE MagicHash #-}
{-# OPTIONS_GHC -fobject-code -g1 #-}

-- | Names from the source: of fields, of code, and in what a failed assertion says.
module Names (tests) where

import Compiled
import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString as Bytes
import Data.IORef
import Data.List (isInfixOf, isPrefixOf, isSuffixOf)
import qualified Data.Map as Map
import Data.Proxy (Proxy (..))
import qualified Data.Text as Text
import Foreign (StablePtr, freeStablePtr, newStablePtr, toBool)
import Foreign.C (CBool (..))
import GHC.Conc (TVar, newTVarIO)
import GHC.Exts (Int (..), Int#)
import GHC.Generics (Generic)
import Harness
import HeapWalk
import HeapWalk.Closure
import HeapWalk.Graph

foreign import ccall unsafe "probe_is_call" probeIsCall :: StablePtr a -> IO CBool

{- HLINT ignore "Use newtype instead of data" -}

-- | The optimiser unpacks most of these, and leaves them alone at @-O0@.
data Mixed a
  = Mixed
      { _port :: !Int
      , _lazy :: Bytes
      , _word :: Int#
      , _reference :: !(IORef Bytes)
      , _ratio :: !Double
      , _text :: {-# UNPACK #-} !Text.Text
      , _own :: {-# UNPACK #-} !Pair
      , _variable :: !(TVar Bytes)
      , _bytes :: {-# UNPACK #-} !Bytes.ByteString
      , _parameter :: !a
      }
  | Positional Bytes Bytes
  deriving (Generic)

data Pair = Pair Bytes Bytes

-- | Nothing tells how the two pairs share their pointers with the field between them.
data Doubtful = Doubtful {_first :: Bytes, _left :: {-# UNPACK #-} !Pair, _middle :: Bytes, _right :: {-# UNPACK #-} !Pair, _last :: Bytes}
  deriving (Generic)

data App = App {counters :: [Int], _cache :: Bytes} deriving (Generic)

tests :: [Test]
tests = fields ++ code ++ failures

-- | Each field of these tests holds its own number of whole units, which tells whose a pointer is.
unit :: Int
unit = 10000

units :: Int -> IO Bytes
units = newBytes . (* unit)

-- | How many units go when a field is skipped by its name.
unitsIn :: String -> a -> String -> IO Int
unitsIn constructor value field = do
  whole <- measure value
  rest <- measureWith defaultOptions {optSkipFields = [(constructor, field)]} [root value]
  pure ((sizeBytes whole - sizeBytes rest) `div` unit)

fields :: [Test]
fields =
  [ "each field has its own name, however it is unpacked" =: do
      I# word <- wildWord
      letters <- int (4 * unit `div` if ghcAtLeast [9, 4] then 1 else 2)
      value <-
        (\a -> Mixed 80 a word) <$> units 1 <*> (units 2 >>= newIORef) <*> pure 0.5 <*> evaluate (Text.replicate letters (Text.singleton 'x'))
          <*> (Pair <$> units 3 <*> units 5) <*> (units 16 >>= newTVarIO) <*> (int (32 * unit) >>= evaluate . (`Bytes.replicate` 0)) <*> units 64
          >>= opaque >>= evaluate
      unitsIn "Mixed" value "_lazy" `shouldReturn` 0
      nameFields (Proxy :: Proxy (Mixed Bytes))
      mapM (unitsIn "Mixed" value) (words "_port _lazy _word _reference _ratio _text _own _variable _bytes _parameter")
        `shouldReturn` [0, 1, 0, 2, 0, 4, 8, 16, 32, 64]
      throws assertionFailure ["  ._parameter.0: ARR_WORDS"] (assertSizeWith defaultOptions AllowThunks 0 value)
      (Positional <$> units 1 <*> units 1 >>= evaluate >>= labels) `shouldReturn` ["0", "1"]
  , "a pointer that could be of several fields keeps its number" =: do
      nameFields (Proxy :: Proxy Doubtful)
      one <- units 1
      found <- opaque (Doubtful one (Pair one one) one (Pair one one) one) >>= evaluate >>= labels
      found `shouldBe` words (if length found == 5 then "_first _left _middle _right _last" else "_first 1 2 3 4 5 _last")
  , "fields are named while other threads walk and name" =: do
      value <- App <$> numbers <*> units 1 >>= evaluate
      alongside [void (measureNow value), nameFields (Proxy :: Proxy Doubtful), void (captureWith named [root use3])] $
        replicateM_ 50 (nameFields (Proxy :: Proxy App) >> yield >> (labels value `shouldReturn` ["counters", "_cache"]))
  ]
  where
    labels :: a -> IO [String]
    labels value = map fst . closureFields <$> viewClosure value

named :: Options
named = defaultOptions {optLocations = True}

rootNode :: Options -> a -> IO Node
rootNode options value = do
  graph <- captureWith options [root value]
  nodes <- (++) <$> findThunks 1 graph <*> topRetainers 1 graph
  firstEdges <- concatMap (take 1 . pathEdges) <$> mapM (pathTo graph) nodes
  case firstEdges of
    edge : _ -> pure (edgeTarget edge)
    [] -> error "the graph is empty"

placed :: Int -> (Int, Value)
placed x = (__LINE__, Value (use3 x x (x + 2)))
{-# NOINLINE placed #-}

code :: [Test]
code =
  [ "constants and thunks are named by their symbols" =: do
      let names node = (nodeType node, nodeBinding node)
      _ <- evaluate evaluatedTable
      names <$> rootNode named neverEvaluated `shouldReturn` ("THUNK_STATIC", Just "Compiled.neverEvaluated")
      names <$> rootNode named evaluatedTable `shouldReturn` ("IND_STATIC", Just "Compiled.evaluatedTable")
      names <$> rootNode defaultOptions evaluatedTable `shouldReturn` ("IND_STATIC", Nothing)
      Value thunk <- int 1000 >>= thunkOf
      names <$> rootNode named thunk `shouldReturn` ("THUNK", Just "Compiled")
      rows <- captureWith named [root thunk] >>= census
      [censusBinding row | row <- rows, censusType row == "THUNK"] `shouldBe` [Just "Compiled"]
  , "a call and a partial application are named by their function" =: do
      v <- int 1000
      Value partial <- partialOf v
      nodeBinding <$> rootNode named partial `shouldReturn` Just "Compiled.use3"
      calls <- forM (take 6 (cycle [use, length . countUp 0, use])) (opaque >=> (`callOf` v))
      rows <- evaluate (length calls) >> captureWith named [root call | Value call <- calls] >>= census
      -- Newer compilers, and profiling, give each call code of its own.
      isRuntimes <- and <$> forM calls (\(Value call) -> bracket (newStablePtr call) freeStablePtr (fmap toBool . probeIsCall))
      let countOf binding = sum [censusCount row | row <- rows, censusType row == "THUNK", censusBinding row == Just binding]
      if isRuntimes then countOf "Compiled.use" `shouldBe` 4 else countOf "Compiled" `shouldBe` 6
  , "names change no size and no skip rule" =: do
      Value thunk <- int 1000 >>= thunkOf
      holder <- opaque (thunk, evaluatedTable) >>= evaluate
      forM_ [[], ["THUNK"], ["IND_STATIC"]] $ \types -> do
        let options = defaultOptions {optStatics = EnterStatics, optSkipTypes = types}
        plain <- exact <$> measureWith options [root holder]
        exact <$> (captureWith options {optLocations = True} [root holder] >>= graphSize) `shouldReturn` plain
  , "debug information gives a thunk's line" =: do
      (line, Value thunk) <- placed <$> int 1000
      Just place <- nodeLocation <$> rootNode named thunk
      ("Names.hs" `isSuffixOf` locationFile place, locationLine place) `shouldBe` (True, line)
  ]

failures :: [Test]
failures =
  [ "a root that is a thunk says so" =: do
      app <- App <$> numbers <*> units 100 >>= opaque
      let part = counters app
          warning = "a root is an unevaluated thunk"
      before <- measureNow part
      (sizeUnevaluatedRoots before, sizeBytes before > 100 * unit, warning `isInfixOf` show before) `shouldBe` (1, True, True)
      sizeUnevaluatedRoots <$> (captureWith now [root part, root neverEvaluated, root ()] >>= graphSize) `shouldReturn` 2
      throws assertionFailure [warning, "and the limit is at most"] (assertSizeWith now AllowThunks 100000 part)
      _ <- evaluate part
      after <- measureNow part
      (sizeUnevaluatedRoots after, sizeBytes after < 100 * unit, warning `isInfixOf` show after) `shouldBe` (0, True, False)
      holder <- opaque (Just neverEvaluated) >>= evaluate
      sizeUnevaluatedRoots <$> retainedSize holder [root neverEvaluated] `shouldReturn` 0
  , "a failure gives the size, and thunks from different places" =: do
      let lazyList count = foldM (\rest _ -> int 1000 >>= thunkOf >>= evaluate >>= \each -> pure (each : rest)) [] [1 .. count :: Int]
      table <- lazyList 500 >>= evaluate . Map.fromDistinctAscList . zip [1000 :: Int ..]
      value <- (,,) table <$> lazyList 20 <*> (int 1000 >>= thunkOf) >>= evaluate
      _ <- evaluate (sum (Map.keys table))
      size <- measure value
      Left failure <- try (assertSize 10 value)
      let message = show (assertionFailure failure)
          bytes = show (sizeBytes size)
      filter ("path to" `isPrefixOf`) (lines message)
        `shouldBe` ["path to one of 500 thunks in one place:", "path to one of 20 thunks in one place:", "path to a thunk:"]
      forM_ ["has 521 unevaluated thunks and takes " ++ bytes, "  .0[].0: THUNK of Compiled", "change the limit to " ++ bytes] $ \text ->
        filter (/= ',') message `shouldSatisfy` isInfixOf text
  ]
