-- | Calls the C library while the collector is held still.
module HeapWalk.Internal.Walk
  ( CWalker
  , CGraph
  , CPlan
  , CBackground
  , walkSize
  , walkRetained
  , walkGraph
  , walkWholeHeap
  , walkInBackground
  , walkWholeHeapInBackground
  , walkTree
  , checkGraph
  , checkNoThunks
  , result
  , takeText
  , ownSize
  , count
  , checkMessage
  , checkStatus
  , changeBaseWalker
  , withText
  ) where

import Control.Concurrent.MVar (MVar, newMVar, withMVarMasked)
import Control.Exception (bracket, evaluate, finally, mask_, throwIO)
import Control.Monad (forM_, unless, when, (>=>))
import Data.IORef (IORef, atomicModifyIORef', newIORef, readIORef)
import Data.Maybe (fromMaybe, isNothing)
import Foreign
import Foreign.C
import qualified Foreign.Concurrent
import qualified GHC.Foreign
import GHC.IO.Encoding (utf8)
import HeapWalk.Internal.Options
import HeapWalk.Internal.Peek
import HeapWalk.Internal.Size
import HeapWalk.Internal.Types
import System.IO.Unsafe (unsafePerformIO)
import System.Mem (performMajorGC, performMinorGC)

data CWalker

data CGraph

data CPlan

data CBackground

-- | Null, or why a call failed.
type Message = CString

type Walk a = Ptr CWalker -> CInt -> Ptr CPlan -> Ptr (Ptr ()) -> Ptr CString -> CSize -> CSize -> Ptr CSize -> Ptr (Ptr a) -> IO Message

foreign import ccall unsafe "heapwalk_hs_walk" c_walk :: Walk a
foreign import ccall safe "heapwalk_hs_walk_paused" c_walk_paused :: Walk a
foreign import ccall safe "heapwalk_hs_capture_heap" c_capture_heap :: Ptr CWalker -> Ptr CPlan -> Ptr (Ptr ()) -> CSize -> Ptr (Ptr a) -> IO Message
foreign import ccall unsafe "heapwalk_hs_view" c_view :: Ptr CWalker -> StablePtr a -> CSize -> CSize -> Ptr (Ptr Target) -> IO Message
foreign import ccall safe "heapwalk_hs_walker_new" c_walker_new :: Ptr (Ptr CWalker) -> IO Message
foreign import ccall unsafe "heapwalk_hs_enable_locations" c_enable_locations :: Ptr CWalker -> IO Message
foreign import ccall unsafe "heapwalk_walker_clone" c_clone :: Ptr CWalker -> Ptr (Ptr CWalker) -> IO Int32
foreign import ccall unsafe "heapwalk_walker_free" c_walker_free :: Ptr CWalker -> IO ()
foreign import ccall unsafe "heapwalk_walker_set" c_set :: Ptr CWalker -> Word32 -> Word64 -> IO Int32
foreign import ccall unsafe "heapwalk_walker_skip_type" c_skip_type :: Ptr CWalker -> CString -> IO Int32
foreign import ccall unsafe "heapwalk_walker_skip_field" c_skip_field :: Ptr CWalker -> CString -> CString -> IO Int32
foreign import ccall unsafe "heapwalk_walker_label_field" c_label_field :: Ptr CWalker -> CString -> CString -> Word32 -> IO Int32
foreign import ccall unsafe "heapwalk_tree_free" c_tree_free :: Ptr Target -> IO ()
foreign import ccall unsafe "&heapwalk_size_free" c_size_free :: FinalizerPtr Size
foreign import ccall safe "heapwalk_graph_free" c_graph_free :: Ptr CGraph -> IO ()

-- | In the order of @enum heapwalk_hs_job@.
data Job = Measure | Retained | Capture | Background | CheckNoThunks deriving (Enum)

-- | In the order of @HEAPWALK_OPTION_@.
data Option = Statics | FollowWeak | MaxObjects | MaxNanoseconds | MaxScratchBytes | SystemCalls | Paused | ExcerptBytes
  deriving (Enum)

walkSize :: Options -> [Root] -> IO Size
walkSize = walk Measure nullPtr ownSize . withoutNames

walkRetained :: Options -> a -> [Root] -> IO Size
walkRetained options value others = walk Retained nullPtr ownSize (withoutNames options) (root value : others)

-- | A size has no use for them.
withoutNames :: Options -> Options
withoutNames options = options {optLocations = False}

-- | Also how many of the roots were thunks.
walkGraph :: Options -> [Root] -> IO (Int, ForeignPtr CGraph)
walkGraph = walk Capture nullPtr (\unevaluated graph -> (,) unevaluated <$> ownGraph graph)

-- | What a check says of the value's graph. Empty if that passes.
checkGraph :: Options -> a -> (Ptr CGraph -> Ptr CString -> IO Message) -> IO String
checkGraph options value check =
  bracket (snd <$> walkGraph options [root value]) finalizeForeignPtr $ \graph ->
    withForeignPtr graph (result . check) >>= takeText

-- | Why the value is incomplete or has a thunk. Empty if it is neither.
checkNoThunks :: Options -> a -> IO String
checkNoThunks options value = walk CheckNoThunks nullPtr (const takeText) options [root value]

walkWholeHeap :: Options -> IO (ForeignPtr CGraph)
walkWholeHeap = wholeHeap ownGraph nullPtr

walkInBackground :: (Ptr CBackground -> IO a) -> Ptr CPlan -> Options -> [Root] -> IO a
walkInBackground own plan = walk Background plan (const own)

walkWholeHeapInBackground :: (Ptr CBackground -> IO a) -> Ptr CPlan -> Options -> IO a
walkWholeHeapInBackground = wholeHeap

wholeHeap :: (Ptr a -> IO b) -> Ptr CPlan -> Options -> IO b
wholeHeap own plan options =
  withWalker options {optStatics = EnterStaticsAndCode, optFollowWeak = True, optEnterThreads = True} $ \walker ->
    withValues (optSkipValues options) $ \skipped -> do
      -- New weak pointers join the lists that we can see only at a collection.
      if optCollectFirst options then performMajorGC else performMinorGC
      pausing (result (c_capture_heap walker plan skipped (count (length (optSkipValues options)))) >>= own)

walkTree :: Int -> Int -> a -> IO Target
walkTree depth branches value =
  withBaseWalker $ \walker -> bracket (newStablePtr value) freeStablePtr $ \pointer ->
    bracket (result (c_view walker pointer (count depth) (count branches))) c_tree_free peekTree

-- | It takes the number of roots that were thunks.
ownSize :: Int -> Ptr Size -> IO Size
ownSize unevaluated = newForeignPtr c_size_free >=> peekSize unevaluated

-- | A C finalizer would run at exit, even during another thread's safe call.
ownGraph :: Ptr CGraph -> IO (ForeignPtr CGraph)
ownGraph graph = Foreign.Concurrent.newForeignPtr graph (c_graph_free graph)

-- | One pause at a time, as @pause.c@ needs. The others wait where they can be interrupted.
pausing :: IO a -> IO a
pausing = withMVarMasked pauseLock . const

pauseLock :: MVar ()
pauseLock = unsafePerformIO (newMVar ())
{-# NOINLINE pauseLock #-}

-- | A negative count is none.
count :: Num a => Int -> a
count = fromIntegral . max 0

-- | The result's owner is also told how many of the roots were thunks.
walk :: Job -> Ptr CPlan -> (Int -> Ptr a -> IO b) -> Options -> [Root] -> IO b
walk job plan own options roots =
  withWalker options $ \walker ->
    withNames roots $ \names ->
      withValues (roots ++ optSkipValues options) $ \values -> alloca $ \unevaluated -> do
        when (optCollectFirst options) performMajorGC
        let run call = do
              found <- result (call walker (code job) plan values names (count (length roots)) (count (length (optSkipValues options))) unevaluated)
              peek unevaluated >>= \thunks -> own (fromIntegral thunks) found
        if optEnterThreads options then pausing (run c_walk_paused) else mask_ (run c_walk)

-- | The layout is read once. Walks with the default options share this walker.
baseWalker :: IORef (ForeignPtr CWalker)
baseWalker = unsafePerformIO (result c_walker_new >>= ownWalker >>= newIORef)
{-# NOINLINE baseWalker #-}

-- | As for 'ownGraph', the finalizer is not C's.
ownWalker :: Ptr CWalker -> IO (ForeignPtr CWalker)
ownWalker walker = Foreign.Concurrent.newForeignPtr walker (c_walker_free walker)

withBaseWalker :: (Ptr CWalker -> IO a) -> IO a
withBaseWalker use = readIORef baseWalker >>= (`withForeignPtr` use)

-- | For all later walks. It changes a copy, since others may be under way, and begins again if another change came first.
changeBaseWalker :: (Ptr CWalker -> IO ()) -> IO ()
changeBaseWalker change = do
  old <- readIORef baseWalker
  copy <- mask_ (withForeignPtr old clone >>= ownWalker)
  withForeignPtr copy change
  isDone <- atomicModifyIORef' baseWalker (\current -> if current == old then (copy, True) else (current, False))
  unless isDone (changeBaseWalker change)

clone :: Ptr CWalker -> IO (Ptr CWalker)
clone walker = alloca $ \out -> (c_clone walker out >>= checkStatus) >> peek out

withWalker :: Options -> (Ptr CWalker -> IO a) -> IO a
withWalker options use = withBaseWalker $ \base ->
  if null changes && null (optSkipValues options)
    then use base
    else bracket (clone base) c_walker_free (\walker -> mapM_ ($ walker) changes >> use walker)
  where
    changes :: [Ptr CWalker -> IO ()]
    changes = settings options

-- | What makes the base walker follow these options.
settings :: Options -> [Ptr CWalker -> IO ()]
settings options =
  [set Statics (code (optStatics options)) | optStatics options /= StopAtStatics]
    ++ [set FollowWeak 1 | optFollowWeak options]
    ++ [set Paused 1 | optEnterThreads options]
    ++ [set SystemCalls 1 | optSystemCalls options]
    ++ [set ExcerptBytes (count (optExcerptBytes options)) | optExcerptBytes options > 0]
    ++ [set MaxObjects (count objects) | Just objects <- [optMaxObjects options]]
    ++ [set MaxScratchBytes (count bytes) | Just bytes <- [optMaxScratchBytes options]]
    ++ [set MaxNanoseconds (nanoseconds seconds) | Just seconds <- [optMaxSeconds options]]
    ++ [c_enable_locations >=> checkMessage | optLocations options]
    ++ [\walker -> withText name (c_skip_type walker) >>= checkStatus | name <- optSkipTypes options]
    ++ [ \walker -> withText name (withText field . c_skip_field walker) >>= checkStatus
       | (name, field) <- optSkipFields options
       ]
    ++ [ \walker -> withText constructor (withText name . label walker number) >>= checkStatus
       | (constructor, fields) <- optLabels options
       , (name, number) <- fields
       ]
  where
    set :: Option -> Word64 -> Ptr CWalker -> IO ()
    set option value walker = c_set walker (code option) value >>= checkStatus

    -- No constructor has a field with the greatest number.
    label :: Ptr CWalker -> Int -> CString -> CString -> IO Int32
    label walker number constructor name = c_label_field walker constructor name (fromMaybe maxBound (toIntegralSized number))

    nanoseconds :: Double -> Word64
    nanoseconds seconds = if seconds > 0 then round (min 1e19 (seconds * 1e9)) else 0

withValues :: [Root] -> (Ptr (Ptr ()) -> IO a) -> IO a
withValues roots use = do
  -- Evaluating the list may throw, which must not strand a stable pointer.
  forM_ roots evaluate
  bracket (mapM pin roots) (mapM_ (freeStablePtr . castPtrToStablePtr)) (`withArray` use)
  where
    pin :: Root -> IO (Ptr ())
    pin (Root _ value) = castStablePtrToPtr <$> newStablePtr value

withNames :: [Root] -> (Ptr CString -> IO a) -> IO a
withNames roots use
  | all isNothing names = use nullPtr
  | otherwise = withMany (maybeWith withText) names (`withArray` use)
  where
    names :: [Maybe String]
    names = [name | Root name _ <- roots]

withText :: String -> (CString -> IO a) -> IO a
withText = GHC.Foreign.withCString utf8

code :: (Enum a, Num b) => a -> b
code = fromIntegral . fromEnum

result :: (Ptr (Ptr a) -> IO Message) -> IO (Ptr a)
result call = with nullPtr $ \out -> do
  call out >>= checkMessage
  found <- peek out
  when (found == nullPtr) (throwIO (HeapWalkError "out of memory"))
  pure found

checkMessage :: Message -> IO ()
checkMessage message = unless (message == nullPtr) (takeText message >>= throwIO . HeapWalkError)

-- | Frees it too.
takeText :: CString -> IO String
takeText text = peekText text `finally` free text

checkStatus :: Int32 -> IO ()
checkStatus 0 = pure ()
checkStatus 4 = throwIO (HeapWalkError "out of memory")
checkStatus status = throwIO (HeapWalkError ("the C library refused an option, with status " ++ show status))
