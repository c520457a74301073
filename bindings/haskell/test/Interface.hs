-- | Options, graphs, assertions and the closure view.
module Interface (tests) where

import Compiled
import Control.Concurrent
import Control.DeepSeq (force)
import Control.Exception
import Control.Monad
import Data.Bits (popCount)
import qualified Data.ByteString.Short as Short
import Data.Char (chr)
import Data.IORef
import Data.List (isInfixOf)
import qualified Data.Map.Strict as Map
import Data.Maybe (mapMaybe)
import Harness
import HeapWalk
import HeapWalk.Closure
import HeapWalk.Graph
import Sizes (numberMap)
import System.IO
import System.Mem (performMajorGC)
import System.Posix.Internals (c_unlink, withFilePath)

data Session = Session [Int] Bytes

data Größe = Größe Int Int

-- | 24 + 40,000 + 100,032 bytes in 1 + 2,000 + 2 objects.
session :: IO Session
session = (Session <$> numbers <*> newBytes 100000) >>= evaluate

tests :: [Test]
tests = options ++ graphs ++ assertions ++ views

options :: [Test]
options =
  [ "skip rules" =: do
      value@(Session xs _) <- session
      let without changed = (\size -> (exact size, sizeSkipCount SkipRule size)) <$> measureWith changed [root value]
      without defaultOptions {optSkipValues = [root xs]} `shouldReturn` (heap 100056 3, 1)
      without defaultOptions {optSkipTypes = ["ARR_WORDS", "I#"]} `shouldReturn` (heap 24040 1002, 1001)
      without defaultOptions {optSkipFields = [("Session", "1"), (":", "tail")]} `shouldReturn` (heap 64 3, 2)
      without defaultOptions `shouldReturn` (heap 140056 2003, 0)
  , "the largest skip names its closure and field" =: do
      size <- session >>= \value -> measureWith defaultOptions {optSkipTypes = ["ARR_WORDS"]} [root value]
      let summary skip = (skipReason skip, skipType skip, skipBytes skip, (\from -> (referrerType from, referrerField from)) <$> skipReferrer skip)
      map summary (sizeSkips size)
        `shouldBe` [ (SkipRule, Just "ARR_WORDS", Just (fst (heap 100016 1)), Just ("Compiled.Bytes", "0"))
                   , (SkipStatic, Just "GHC.Types.[]", Just (fst (heap 16 1)), Just ("GHC.Types.:", "tail"))
                   ]
  , "budgets" =: do
      xs <- numbers
      let gaps changed = map gapReason . sizeGaps <$> measureWith changed [root xs]
      gaps now {optMaxObjects = Just 1999} `shouldReturn` [GapObjectBudget]
      gaps now {optMaxSeconds = Just 0} `shouldReturn` [GapTimeBudget]
      gaps now {optMaxScratchBytes = Just (-1)} `shouldReturn` [GapScratchBudget]
      gaps now {optMaxObjects = Just 2000, optMaxSeconds = Just (1 / 0), optMaxScratchBytes = Just maxBound} `shouldReturn` []
      size <- measureWith now {optMaxObjects = Just 10} [root xs]
      (sizeObjects size, sizeComplete size, sizeGapCount GapObjectBudget size) `shouldBe` (10, False, 1)
  , "references from code" =: do
      _ <- evaluate namedByCode
      value@(Value thunk) <- int 1000 >>= thunkWithCode
      exact <$> measureValue defaultOptions {optStatics = EnterStatics} value `shouldReturn` heap 40 2
      exact <$> measureValue defaultOptions {optStatics = EnterStaticsAndCode} value `shouldReturn` behindCaf 20040 1002
      rest <- evaluate (drop 100 namedByCode)
      holder <- opaque (Just rest) >>= evaluate
      exact <$> retainedSize holder [root thunk] `shouldReturn` heap 16 1
  , "system calls give the same totals" =:
      (exact <$> (numberMap 10000 >>= measureValue defaultOptions {optSystemCalls = True} . Value) `shouldReturn` heap 800000 30000)
  , "no roots, and roots that overlap" =: do
      xs <- numbers
      rest <- evaluate (drop 1 xs)
      exact <$> measureWith defaultOptions [] `shouldReturn` (0, 0)
      exact <$> measureWith defaultOptions [root rest, root xs, root xs] `shouldReturn` heap 40000 2000
  , "nothing evaluates its argument" =: do
      let bottom = error "evaluated" :: ()
      forM_ [measure, measureNow, (`retainedSize` [root bottom]), capture >=> graphSize] $ \size ->
        size bottom >>= (`shouldSatisfy` (> 0)) . sizeThunks
  , "a thread among the other roots is a missing root, unless it is entered" =: do
      (gate, xs) <- (,) <$> newEmptyMVar <*> numbers
      owner <- blockedThread (takeMVar gate >> opaque xs) >>= evaluate
      holder <- opaque (Just xs) >>= evaluate
      size <- retainedSize holder [root owner]
      (exact size, sizeSkipCount SkipThread size) `shouldBe` (heap 40016 2001, 1)
      when canPause (exact <$> retainedSizeWith entering holder [root owner] `shouldReturn` heap 16 1)
      putMVar gate ()
  , "entering threads" =:
      if canPause
        then do
          xs <- numbers
          self <- myThreadId >>= evaluate
          measureWith entering [root self] >>= (`shouldSatisfy` (> 40000)) . fst . exact
          void (evaluate (use xs))
        else throws libraryError ["needs GHC 9.2"] (measureWith entering [])
  ]

graphs :: [Test]
graphs =
  [ "census" =: do
      rows <- numberMap 10000 >>= capture >>= census
      [(censusType row, (censusBytes row, censusCount row), censusRetainedBytes row) | row <- rows]
        `shouldMatch` [("Data.Map.Internal.Bin", heap 480000 10000, fst (heap 800000 30000)), ("GHC.Types.I#", heap 320000 20000, fst (heap 320000 20000))]
  , "the largest closure, its path and its retainers" =: do
      value <- session
      table <- evaluate (Map.fromDistinctAscList [(1 :: Int, Nothing), (2, Nothing), (3, Just value)])
      graph <- captureWith defaultOptions [namedRoot "séances" table]
      [array] <- largest 1 graph
      (nodeType array, nodeKind array, nodeBytes array, nodeStatic array) `shouldBe` ("ARR_WORDS", KindBytes, fst (heap 100016 1), False)
      path <- pathTo graph array
      map edgeLabel (pathEdges path) `shouldBe` ["séances", "right", "value", "0", "1", "0"]
      last (lines (show path)) `shouldBe` "0 -> ARR_WORDS"
      map (fmap nodeType . edgeSource) <$> retainers 9 graph array `shouldReturn` [Just "Compiled.Bytes"]
      map nodeRetainedBytes . filter ((== "Interface.Session") . nodeType) <$> topRetainers 9 graph `shouldReturn` [fst (heap 140056 2003)]
  , "long answers are bounded" =: do
      end <- newBytes 1000
      -- No part of this sequence comes three times in a row, so none is folded.
      let link (Value rest) place = Value <$> evaluate (if even (popCount place) then Left rest else Right rest)
      Value chain <- foldM link (Value end) [1 .. 10000 :: Int]
      graph <- capture chain
      [biggest] <- largest 1 graph
      path <- pathTo graph biggest
      (length (pathEdges path), pathOmitted path, nodeType (edgeTarget (last (pathEdges path)))) `shouldBe` (2000, 8002, "ARR_WORDS")
      shared <- newBoxes 1000 end >>= capture
      [box] <- filter ((== "Compiled.Bytes") . nodeType) <$> largest 9 shared
      length <$> retainers 7 shared box `shouldReturn` 7
  , "labels force nothing, and are drawn" =: do
      v <- int 1000
      Value thunk <- thunkOf v
      text <- force . map chr <$> numbersFrom 97 3
      just <- int 1 >>= evaluate . Just
      Value row <- evaluate (force (negate v, text, fromIntegral v / 8 :: Double)) >>= \(a, b, c) -> opaque (Value (a, b, c, thunk, just))
      let fields = zip (words "a b c d e f") [0 ..]
      graph <- captureWith defaultOptions {optLabels = [("(,,,,)", fields), ("Tuple5", fields)]} [root row]
      mapMaybe nodeLabel <$> topRetainers 99 graph `shouldReturn` ["a=-1000, b=abc, c=125, d=_, e=Just, f=?"]
      sizeThunks <$> measure thunk `shouldReturn` 1
      (file, picture) <- openTempFile "/tmp" "flame.svg"
      drawGraph file graph `finally` withFilePath file c_unlink
      hSetEncoding picture utf8
      hGetContents picture >>= (`shouldSatisfy` isInfixOf "(~ a=-1000, b=abc")
      throws libraryError ["Not a directory"] (flameGraph "/dev/null/x" row)
  , "a graph outlives its value, until it is freed" =: do
      graph <- numbers >>= capture
      performMajorGC
      exact <$> graphSize graph `shouldReturn` heap 40000 2000
      [node] <- topRetainers 1 graph
      numbers >>= capture >>= \other -> throws libraryError ["not of this graph"] (pathTo other node)
      freeGraph graph >> freeGraph graph
      throws libraryError ["freed"] (census graph)
  ]
  where
    found `shouldMatch` expected = (length found, all (`elem` found) expected) `shouldBe` (length expected, True)

assertions :: [Test]
assertions =
  [ "assertSize passes at the limit, and explains itself above it" =: do
      value <- session
      let bytes = fst (heap 140056 2003)
      assertSize bytes value
      throws assertionFailure ["and the limit is at most 1", "  .0[]: GHC.Types.:", "  .1.0: ARR_WORDS", "change the limit to " ++ show bytes, "Interface.hs"] $
        assertSize (bytes - 1) value
      throws assertionFailure ["takes 0 bytes"] (assertSize (-1) ())
  , "assertSize gives one verdict, whether or not a constant became a CAF" =: do
      let constant = Map.fromList [(key, key + 5000) | key <- [1000 .. 1999 :: Int]]
      _ <- evaluate (force constant)
      holder <- newIORef constant >>= evaluate
      assertSize (fst (behindCaf 80032 3002)) holder
      throws assertionFailure ["and the limit is at most"] (assertSize (fst (heap 80032 3002) - 1) holder)
  , "assertSize fails on thunks unless they are allowed" =: do
      Value thunk <- int 1000 >>= thunkOf
      throws assertionFailure ["1 unevaluated thunk", "AllowThunks", "root -> THUNK"] (assertSize 1000 thunk)
      assertSizeWith defaultOptions AllowThunks 1000 thunk
      throws assertionFailure ["and the limit is at most"] (assertSizeWith defaultOptions AllowThunks 39 thunk)
      newIORef neverEvaluated >>= evaluate >>= throws assertionFailure ["value -> THUNK_STATIC"] . assertSize 1000
  , "assertions fail on an incomplete result" =: do
      xs <- numbers
      throws assertionFailure ["object budget exhausted", "optSkipFields"] (assertSizeWith now {optMaxObjects = Just 1} RejectThunks maxBound xs)
      throws assertionFailure ["object budget exhausted"] (assertNoThunksWith now {optMaxObjects = Just 1} xs)
  , "assertNoThunks" =: do
      numbers >>= assertNoThunks
      Value thunk <- int 1000 >>= thunkOf
      holder <- newMVar thunk >>= evaluate
      throws assertionFailure ["0 -> MVAR\n  value -> THUNK"] (assertNoThunks holder)
      assertNoThunksWith defaultOptions {optSkipFields = [("MVAR", "value")]} holder
  ]

views :: [Test]
views =
  [ "one closure" =: do
      closure <- numberMap 1 >>= viewClosure
      (closureType closure, closureKind closure, closureBytes closure) `shouldBe` ("Data.Map.Internal.Bin", KindRecord, fst (heap 48 1))
      (map fst (closureFields closure), closurePayload closure) `shouldBe` (["key", "value", "left", "right"], [1, 0, 0, 0, 0, 0, 0, 0])
  , "a large payload is not copied" =: do
      closure <- newBytes 2000000 >>= viewClosure
      [(closurePayloadBytes array, length (closurePayload array)) | (_, Nested array) <- closureFields closure] `shouldBe` [(2000000, 64)]
  , "the printer" =: do
      let shown depth count value = renderClosure <$> viewTree depth count value
          full build = build >>= evaluate >>= \value -> performMajorGC >> shown 20 200 value
      v <- int 1000
      full (numbersFrom (-1) 3) `shouldReturn` "[-1,0,1]"
      full (force . map chr <$> numbersFrom 97 3) `shouldReturn` "\"abc\""
      full (pure (force (Just (Left (negate v) :: Either Int ()), fromIntegral v / 8 :: Double))) `shouldReturn` "(Just (Left (-1000)),125.0)"
      full (numberMap 1) `shouldReturn` "Bin 1000 6000 Tip Tip 1#"
      full (newIORef v) `shouldReturn` "STRef (_mut_var 1000)"
      full (pure (Größe v v)) `shouldReturn` "Größe 1000 1000"
      full (newSmallBoxes 2 v) `shouldReturn` "SmallBoxes [|1000,1000|]"
      full (pure (Short.pack [104, fromIntegral v - 127])) `shouldReturn` (if ghcAtLeast [9, 8] then "ByteArray" else "SBS") ++ " (_bytes 2 \"hi\")"
      (int 1001 >>= cycleOf v >>= \(Value c) -> shown 20 200 c) `shouldReturn` "x1@(1000 : 1001 : x1)"
      (thunkOf v >>= \(Value thunk) -> shown 20 200 [thunk]) `shouldReturn` "[_thunk 1000]"
      (numbers >>= shown 2 200) `shouldReturn` "1000 : 1001 : ... : ..."
      (newSmallBoxes 1000 v >>= shown 20 4) `shouldReturn` "SmallBoxes [|1000,1000,...|]"
  ]
