-- | Snapshots that do not stop the program, and a watcher that takes them.
--
-- > _ <- watch (snapshotsTo "app.heapwalk") state
--
-- The collector is held up only for a fork. The child walks its copy of the heap and
-- writes the file. Until it is done, each major collection copies pages that
-- the two would otherwise share, so the heap can take twice its memory.
module HeapWalk.Watch
  ( -- * Plans
    Plan
  , snapshotsTo
  , planName
  , planOptions
  , planDeadline
  , planKeep
  , planEvery
  , planSignal
  , planMemoryLimit

    -- * One snapshot
  , Background
  , snapshotInBackground
  , snapshotHeapInBackground
  , waitForSnapshot
  , isSnapshotFinished

    -- * Watchers
  , Watcher
  , watch
  , watchHeap
  , watchWith
  , stopWatching
  ) where

import Control.Applicative ((<|>))
import Control.Concurrent
import Control.Exception
import Control.Monad (join, unless, when)
import Data.Either (isLeft)
import Data.Maybe (fromMaybe)
import Foreign
import Foreign.C
import qualified Foreign.Concurrent
import qualified GHC.Foreign
import GHC.IO.Encoding (getFileSystemEncoding, utf8)
import HeapWalk.Internal.Options
import HeapWalk.Internal.Types
import HeapWalk.Internal.Walk
import System.IO (hPutStrLn, stderr)

data CSchedule

foreign import ccall unsafe "heapwalk_hs_plan" c_plan :: CString -> CString -> Word64 -> Word32 -> CInt -> Word64 -> Word64 -> IO (Ptr CPlan)
foreign import ccall safe "heapwalk_hs_wait" c_wait :: Ptr CBackground -> IO CString
foreign import ccall unsafe "heapwalk_background_is_finished" c_is_finished :: Ptr CBackground -> Ptr CBool -> IO Int32
foreign import ccall unsafe "heapwalk_background_free" c_background_free :: Ptr CBackground -> IO ()
foreign import ccall safe "heapwalk_hs_schedule_new" c_schedule_new :: Ptr CPlan -> Ptr (Ptr CSchedule) -> IO CString
foreign import ccall safe "heapwalk_hs_await" c_await :: Ptr CSchedule -> Ptr CBool -> IO CBool
foreign import ccall safe "realpath" c_realpath :: CString -> CString -> IO CString
foreign import ccall unsafe "heapwalk_schedule_free" c_schedule_free :: Ptr CSchedule -> IO ()

-- | Where snapshots go, and for a watcher when they are due. Change the fields of 'snapshotsTo'.
data Plan = Plan
  { planPath :: FilePath
  , planName :: String
  -- ^ At most 64 bytes of UTF-8, which @heapwalk summary@ shows.
  , planOptions :: Options
  -- ^ For the walk. By default it runs no collection first, and has 'HeapWalk.optLocations' on.
  , planDeadline :: Double
  -- ^ Seconds until the child is killed. By default 600.
  , planKeep :: Maybe Int
  -- ^ The file keeps at most so many, from 2 to 1,000: the first and the last of each run, and
  -- others evenly between. By default a watcher keeps 20, and other snapshots always stay.
  , planEvery :: Maybe Double
  -- ^ Seconds between a watcher's snapshots. By default 600.
  , planSignal :: Maybe CInt
  -- ^ A watcher takes one on this signal, such as @sigUSR2@. The program must have no handler for it.
  , planMemoryLimit :: Maybe Int
  -- ^ A watcher takes one as the resident set passes 50, 60, 70, 80 and 90% of so many
  -- bytes. It does so for the limit of the process's cgroup without being asked.
  }

-- | They are added to this @.heapwalk@ file.
snapshotsTo :: FilePath -> Plan
snapshotsTo path = Plan path "" defaultOptions {optCollectFirst = False, optLocations = True} 600 Nothing (Just 600) Nothing Nothing

withPlan :: Plan -> (Ptr CPlan -> IO a) -> IO a
withPlan plan use = do
  when ('\0' `elem` planPath plan ++ planName plan) (refuse "a path or a name holds a NUL")
  unless (all (> 0) (planDeadline plan : maybe [] pure (planEvery plan))) (refuse "a deadline or an interval is not above 0")
  unless (all (> 0) (planMemoryLimit plan)) (refuse "the limit on memory is not above 0")
  encoding <- getFileSystemEncoding
  GHC.Foreign.withCString encoding (planPath plan) $ \path ->
    GHC.Foreign.withCString utf8 (planName plan) $ \name ->
      bracket (c_plan path name (milliseconds (planDeadline plan)) keep signal every limit) free use
  where
    milliseconds :: Double -> Word64
    milliseconds seconds = ceiling (min 1e18 (seconds * 1e3))

    -- The library refuses 1, and takes 0 for no limit.
    keep :: Word32
    keep = maybe 0 (fromMaybe 1 . toIntegralSized . max 1) (planKeep plan)

    signal :: CInt
    signal = fromMaybe 0 (planSignal plan)

    every, limit :: Word64
    every = maybe maxBound milliseconds (planEvery plan)
    limit = maybe 0 count (planMemoryLimit plan)

-- | A snapshot that is being taken. It goes on whether or not anybody waits for it.
newtype Background = Background (ForeignPtr CBackground)

-- | Forks, and returns as soon as the child is on its own. The snapshot is of the value as it is now.
--
-- Throws t'HeapWalk.HeapWalkError' if the plan is bad, or no child could be started.
snapshotInBackground :: Plan -> a -> IO Background
snapshotInBackground plan value = withPlan plan $ \found -> walkInBackground ownBackground found (planOptions plan) [root value]

-- | Likewise, for all that 'HeapWalk.Graph.captureHeap' sees. It has the same needs.
snapshotHeapInBackground :: Plan -> IO Background
snapshotHeapInBackground plan = withPlan plan $ \found -> walkWholeHeapInBackground ownBackground found (planOptions plan)

-- | A C finalizer would run at exit, even while another thread waits.
ownBackground :: Ptr CBackground -> IO Background
ownBackground found = Background <$> Foreign.Concurrent.newForeignPtr found (c_background_free found)

-- | Waits until the snapshot is in the file, while other threads run.
--
-- Throws t'HeapWalk.HeapWalkError' if it failed. The file then has all that it had.
waitForSnapshot :: Background -> IO ()
waitForSnapshot background@(Background found) = do
  isFinished <- isSnapshotFinished background
  if isFinished then withForeignPtr found c_wait >>= checkMessage else threadDelay 10000 >> waitForSnapshot background

-- | Whether 'waitForSnapshot' would return at once.
isSnapshotFinished :: Background -> IO Bool
isSnapshotFinished (Background found) = withForeignPtr found $ \snapshot -> with 0 $ \out -> c_is_finished snapshot out >> toBool <$> peek out

-- | A thread that takes snapshots: one at once, and then whenever one is due. It
-- writes a failure to standard error, unless the last try failed too.
data Watcher = Watcher (IO ()) (MVar (Either SomeException ()))

-- | Watches a value, and keeps it alive. Give it the program's @IORef@, @MVar@ or @TVar@, and not what that holds now.
--
-- Throws t'HeapWalk.HeapWalkError' if the plan is bad, or its file cannot be added to.
watch :: Plan -> a -> IO Watcher
watch plan value = watchWith plan (`snapshotInBackground` value)

-- | Watches the whole heap, with 'snapshotHeapInBackground'.
watchHeap :: Plan -> IO Watcher
watchHeap plan = watchWith plan snapshotHeapInBackground

-- | A watcher that calls this function for each snapshot.
watchWith :: Plan -> (Plan -> IO Background) -> IO Watcher
watchWith plan snapshot = mask_ $ do
  found <- withPlan plan (result . c_schedule_new)
  schedule <- Foreign.Concurrent.newForeignPtr found (c_schedule_free found)
  -- The program may change its folder. The schedule has made the file.
  path <- absolute (planPath plan)
  isStopped <- mallocForeignPtr
  withForeignPtr isStopped (`poke` 0)
  ended <- newEmptyMVar
  let takeOne :: IO ()
      takeOne = snapshot plan {planPath = path, planKeep = planKeep plan <|> Just 20} >>= waitForSnapshot

      loop :: Either SomeException () -> Either SomeException () -> IO (Either SomeException ())
      loop first latest = do
        isDue <- toBool <$> withForeignPtr schedule (withForeignPtr isStopped . c_await)
        outcome <- if isDue then try takeOne else latest <$ threadDelay 50000
        unless (isLeft latest) (either (hPutStrLn stderr . displayException) pure outcome)
        isOver <- toBool <$> withForeignPtr isStopped peek
        if isOver then pure (first >> outcome) else (loop $! first >> outcome) outcome
  _ <- forkIOWithUnmask $ \unmask -> try (unmask (loop (Right ()) (Right ()))) >>= putMVar ended . join
  pure (Watcher (withForeignPtr isStopped (`poke` 1)) ended)

absolute :: FilePath -> IO FilePath
absolute path = do
  encoding <- getFileSystemEncoding
  let resolve = GHC.Foreign.withCString encoding path (throwErrnoPathIfNull "realpath" path . (`c_realpath` nullPtr))
  bracket resolve free (GHC.Foreign.peekCString encoding)

-- | Waits for a snapshot that is being taken, and takes no more. Throws the first failure that it met.
stopWatching :: Watcher -> IO ()
stopWatching (Watcher stop ended) = stop >> readMVar ended >>= either throwIO pure

refuse :: String -> IO a
refuse = throwIO . HeapWalkError
