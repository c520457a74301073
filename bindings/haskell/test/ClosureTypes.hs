-- | Produces each closure and frame type for real, has the RTS confirm it, and
-- walks it.
module ClosureTypes (tests) where

import Compiled
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Data.List (sort)
import Foreign (StablePtr, freeStablePtr, newStablePtr, toBool)
import Foreign.C
import GHC.Compact (compact, getCompact)
import GHC.Conc
import Harness
import HeapWalk
import HeapWalk.Graph
import LiveBytes
import System.IO.Unsafe (unsafeInterleaveIO)
import System.Mem (performMajorGC, performMinorGC)
import System.Mem.StableName (makeStableName)
import System.Mem.Weak (mkWeakPtr)
import Unsafe.Coerce (unsafeCoerce)

foreign import ccall unsafe "probe_is" probeIs :: StablePtr a -> CString -> CString -> IO CBool
foreign import ccall unsafe "probe_missing" probeMissing :: IO CString

hasType :: String -> String -> Value -> IO Bool
hasType wanted fields (Value value) =
  bracket (newStablePtr value) freeStablePtr $ \pointer ->
    withCString fields $ \path -> toBool <$> withCString wanted (probeIs pointer path)

confirm :: String -> String -> Value -> IO ()
confirm wanted fields value = hasType wanted fields value >>= (`unless` error ("no " ++ wanted ++ " was produced"))

-- | What the fields lead to has this type, and the value these totals.
produces :: String -> String -> Int -> Int -> IO Value -> Test
produces wanted fields bytes objects build = wanted =: do
  -- An empty nursery, so that no collection comes between building and walking.
  performMinorGC
  value <- build
  confirm wanted fields value
  exact <$> measureValue now value `shouldReturn` heap bytes objects

evaluated, collected :: IO a -> IO Value
evaluated build = build >>= fmap Value . evaluate
collected build = evaluated build <* performMajorGC <* performMajorGC

-- | How many closures of a type the value reaches, with no gap.
countOf :: Options -> String -> Value -> IO Int
countOf options name (Value value) = bracket (captureWith options [root value]) freeGraph $ \graph -> do
  graphSize graph >>= (`shouldSatisfy` sizeComplete)
  rows <- census graph
  pure $! sum [censusCount found | found <- rows, censusType found == name]

tests :: [Test]
tests = layouts ++ statics ++ mutables ++ indirections ++ suspended ++ (if canPause then threads else []) ++ bytecode ++ [coverage]

layouts :: [Test]
layouts =
  [ produces (name ++ suffix) "" (header + 8 * fields + 16 * boxes) (1 + boxes) $ do
    value <- join (withWords build <$> int 1000 <*> int 1001) >>= evaluate . select
    value <$ performMajorGC
  | (name, header, build, wide) <- [("CONSTR", 8, constructors, 8), ("FUN", 8, functions, 4), ("THUNK", 16, thunks, 4)]
  , (suffix, select, fields, boxes) <-
      [("_1_0", layout10, 1, 1), ("_0_1", layout01, 1, 0), ("_2_0", layout20, 2, 2), ("_1_1", layout11, 2, 1), ("_0_2", layout02, 2, 0), ("", layoutAny, wide, 2)]
  ]

statics :: [Test]
statics =
  [ produces "CONSTR_NOCAF" "00" 48 2 (collected newEmptyMVar)
  , produces "FUN_STATIC" "" 0 0 (pure (Value useWord))
  , produces "THUNK_STATIC" "" 0 0 (pure (Value neverEvaluated))
  , "IND_STATIC" =: do
      _ <- evaluate evaluatedTable
      confirm "IND_STATIC" "" (Value evaluatedTable)
      exact <$> measure evaluatedTable `shouldReturn` behindCaf 40000 2000
  ]

mutables :: [Test]
mutables =
  concat
    [ [produces (name ++ "_DIRTY") "0" bytes 3 (evaluated build), produces (name ++ "_CLEAN") "0" bytes 3 (collected build)]
    | (name, bytes, build) <-
        [ ("MUT_VAR", 48, int 1000 >>= fmap unsafeCoerce . newIORef :: IO (Maybe ()))
        , ("MVAR", 64, int 1000 >>= fmap unsafeCoerce . newMVar)
        , ("MUT_ARR_PTRS", 144, int 1000 >>= fmap unsafeCoerce . newBoxes 10)
        , ("MUT_ARR_PTRS_FROZEN", 144, int 1000 >>= newBoxes 10 >>= \array -> unsafeCoerce array <$ freezeBoxes array)
        , ("SMALL_MUT_ARR_PTRS", 128, int 1000 >>= fmap unsafeCoerce . newSmallBoxes 10)
        , ("SMALL_MUT_ARR_PTRS_FROZEN", 128, int 1000 >>= newSmallBoxes 10 >>= \array -> unsafeCoerce array <$ freezeSmallBoxes array)
        ]
    ]
    ++ [ produces "TVAR" "0" 64 3 (evaluated (int 1000 >>= newTVarIO))
       , produces "ARR_WORDS" "0" 40 2 (evaluated (newBytes 1))
       , produces "WEAK" "0" 64 2 (evaluated (mkWeakPtr evaluatedTable Nothing))
       , produces "PRIM" "0" 32 2 (evaluated (numbers >>= makeStableName))
       , "COMPACT_NFDATA" =: do
           region <- numbers >>= compact >>= evaluate
           confirm "COMPACT_NFDATA" "0" (Value region)
           rows <- capture region >>= census
           [(censusBytes row, censusCount row) | row <- rows, censusType row == "COMPACT_NFDATA"] `shouldBe` [heap (if ghcAtLeast [9, 0] then 80 else 72) 1]
           countOf defaultOptions "GHC.Types.:" (Value region) `shouldReturn` 1000
           exact <$> (evaluate (getCompact region) >>= measure) `shouldReturn` heap 40000 2000
       , "MUT_PRIM" =: do
           variable <- newTVarIO False >>= evaluate
           waiter <- blockedThread (atomically (readTVar variable >>= (`unless` retry)))
           confirm "MUT_PRIM" "01" (Value variable)
           countOf defaultOptions "TVAR_WATCH_QUEUE" (Value variable) `shouldReturn` 1
           killThread waiter
       ]

indirections :: [Test]
indirections =
  [ produces "PAP" "" 48 2 (int 1000 >>= partialOf)
  , produces "THUNK_SELECTOR" "" 64 3 (int 1000 >>= selectorOf >>= \(_, selector) -> pure selector)
  , produces "BLACKHOLE" "" 32 2 (int 1000 >>= \v -> unsafeInterleaveIO (pure v) >>= \thunk -> Value thunk <$ (opaque thunk >>= evaluate))
  , "IND" =: do
      gate <- newEmptyMVar :: IO (MVar ())
      waiters <- replicateM 3 (blockedThread (takeMVar gate))
      performMinorGC
      -- The queue entry of a killed waiter becomes an indirection.
      killThread (waiters !! 1)
      confirm "IND" "000" (Value gate)
      mapM (\name -> countOf now name (Value gate)) ["IND", "MVAR_TSO_QUEUE", "TSO", "STACK"] `shouldReturn` [1, 2, 2, 0]
      mapM_ killThread waiters
  , "a thunk under evaluation, and BLOCKING_QUEUE" =: do
      gate <- newEmptyMVar :: IO (MVar ())
      thunk <- unsafeInterleaveIO (takeMVar gate)
      let check owner = do
            confirm owner "0" (Value thunk)
            size <- measure thunk
            (exact size, sizeThunks size, sizeSkipCount SkipThread size) `shouldBe` (heap 16 1, 1, 1)
      owner <- blockedThread (evaluate thunk)
      check "TSO"
      waiter <- blockedThread (evaluate thunk)
      check "BLOCKING_QUEUE"
      when canPause $
        mapM (\name -> countOf entering name (Value thunk)) ["BLOCKING_QUEUE", "MSG_BLACKHOLE", "STACK"] `shouldReturn` [1, 1, 2]
      mapM_ killThread [waiter, owner]
  ]

-- | Starts evaluating a thunk that blocks, and kills the thread.
interrupt :: (MVar () -> [Int] -> IO Value) -> IO Value
interrupt build = do
  gate <- newEmptyMVar
  value@(Value thunk) <- numbers >>= build gate >>= evaluate
  blockedThread (evaluate thunk) >>= killThread
  value <$ isEmptyMVar gate <* performMajorGC

-- | The value has such a frame, reaches all of a list, and frees what it measures.
holdsList :: String -> IO Value -> IO Size
holdsList frame build = do
  held <- hold build
  withHeld held (confirm frame "")
  withHeld held (countOf defaultOptions "GHC.Types.:") `shouldReturn` 1000
  size <- withHeld held (measureValue defaultOptions)
  bytes <- evaluate (sizeBytes size)
  when hasOracle (freedBy held `shouldReturn` bytes)
  pure size

suspended :: [Test]
suspended =
  [ "AP_STACK" =: do
      size <- holdsList "AP_STACK" (interrupt (\gate -> pure . waitHolding gate))
      (sizeObjects size, sizeThunks size) `shouldBe` (2002, 1)
      unless profiled (sizeBytes size `shouldBe` 40096)
  , "RET_SMALL" =: void (holdsList "RET_SMALL" (interrupt (\gate -> pure . waitHolding gate)))
  , "RET_BIG" =: void (holdsList "RET_BIG" (interrupt wideHolding))
  , "RET_FUN" =: void (holdsList "RET_FUN" preempted)
  ]
    ++ ["CONTINUATION" =: void (holdsList "CONTINUATION" ((numbers >>= build) <* performMajorGC)) | Just build <- [continuationHolding]]
  where
    preempted = do
      value@(Value thunk) <- numbers >>= spinHolding
      thread <- forkOn 0 (void (evaluate thunk))
      let waitForStart = yield >> hasType "BLACKHOLE" "" value >>= (`unless` waitForStart)
      value <$ (waitForStart >> killThread thread >> performMajorGC)

-- | A blocked thread has these parts, and killing it frees what it measures.
blocked :: String -> [String] -> Int -> (MVar () -> [Int] -> IO a) -> Test
blocked name parts count body = name =: do
  let start = hold (newEmptyMVar >>= \gate -> evaluated (numbersFrom 1000 count >>= blockedThread . body gate))
  -- The first death evaluates CAFs, which then stay alive.
  _ <- start >>= freedWith kill
  held <- start
  forM_ parts (withHeld held . (`confirm` "0"))
  withHeld held (countOf entering "GHC.Types.I#") >>= (`shouldSatisfy` (`elem` [count, count + 1]))
  bytes <- withHeld held (measureValue entering) >>= evaluate . fst . exact
  if hasOracle then freedWith kill held `shouldReturn` bytes else withHeld held kill
  where
    kill (Value found) = killThread (unsafeCoerce found) >> waitForEnd (unsafeCoerce found)
    waitForEnd thread = threadStatus thread >>= \status -> when (status == ThreadRunning) (yield >> waitForEnd thread)

threads :: [Test]
threads =
  [ blocked "a thread's own frames" ["TSO", "STACK", "STOP_FRAME", "CATCH_FRAME"] 1000 $ \gate xs ->
      takeMVar gate `catch` \(ErrorCall _) -> void (evaluate (use xs))
  , blocked "UPDATE_FRAME" ["UPDATE_FRAME"] 1000 $ \gate xs -> case waitHolding gate xs of Value thunk -> void (evaluate thunk)
  , blocked "100,000 frames" ["UNDERFLOW_FRAME"] 100000 waitDeep
  , "a transaction's log is wider under -threaded" =: do
      (gate, variable) <- (,) <$> newEmptyMVar <*> newTVarIO ()
      thread <- blockedThread (atomically (readTVar variable >> unsafeIOToSTM (takeMVar gate))) >>= evaluate
      rows <- captureWith entering [root thread] >>= census
      [(censusBytes row, censusCount row) | row <- rows, censusType row == "TREC_CHUNK"]
        `shouldBe` [heap (24 + 16 * if rtsSupportsBoundThreads then 32 else 24) 1]
      putMVar gate ()
  , blocked "a transaction" ["ATOMICALLY_FRAME", "CATCH_RETRY_FRAME", "CATCH_STM_FRAME", "TREC_CHUNK"] 1000 $ \gate xs -> do
      variables <- replicateM 40 (newTVarIO [])
      -- Only the transaction's log holds the list, in the last of three chunks.
      slot <- newIORef xs
      atomically . (`orElse` retry) . (`catchSTM` \(ErrorCall _) -> retry) $ do
        mapM_ readTVar variables
        unsafeIOToSTM (readIORef slot <* writeIORef slot []) >>= writeTVar (last variables)
        unsafeIOToSTM (takeMVar gate)
  ]

bytecode :: [Test]
bytecode = if interpreted then [withBytecode "BCO" (const (collected (pure twice))) 0, withBytecode "AP" suspend 1000, frame] else []
  where
    twice :: [Int] -> Int
    twice xs = use xs + use xs

    suspend xs = pure (Value (twice xs))

    frame = withBytecode "RET_BCO" (const (interrupt (\gate xs -> pure (Value (case waitHolding gate [] of Value first -> first `seq` use xs))))) 1000

    withBytecode wanted build count = wanted =: do
      value <- numbers >>= build >>= evaluate
      confirm wanted "" value
      countOf defaultOptions {optSkipFields = [("BCO", "pointers")]} "GHC.Types.:" value `shouldReturn` count
      countOf defaultOptions "BCO" value >>= (`shouldSatisfy` (> 0))

-- | A WHITEHOLE lasts a few instructions, so no test can hold one to show it.
coverage :: Test
coverage = "every type was produced" =: do
  missing <- words <$> (probeMissing >>= peekCString)
  sort missing `shouldBe` sort ("WHITEHOLE" : (if interpreted then [] else onlyInGhci) ++ (if canPause then [] else onlyInStacks))
  where
    onlyInGhci = ["BCO", "AP", "RET_BCO"]
    onlyInStacks = words "STACK TREC_CHUNK UPDATE_FRAME CATCH_FRAME UNDERFLOW_FRAME STOP_FRAME ATOMICALLY_FRAME CATCH_RETRY_FRAME CATCH_STM_FRAME"
