-- | Snapshots in the background, and watchers.
module Watching (tests) where

import Control.Concurrent
import Control.Exception
import Control.Monad
import qualified Data.ByteString as Bytes
import qualified Data.ByteString.Char8 as Text
import Data.IORef
import Foreign.C (CInt (..))
import Harness
import HeapWalk
import HeapWalk.Graph
import HeapWalk.Watch
import Sizes (numberMap)
import System.IO (hClose, openTempFile)
import System.Mem (performMajorGC)
import System.Posix.Internals (c_unlink, withFilePath)

foreign import ccall unsafe "raise" raiseSignal :: CInt -> IO CInt

-- | The bytes and the gaps of each whole snapshot, by the layout in docs/format.md.
totals :: FilePath -> IO [(Int, Int)]
totals path = from . Bytes.drop 16 <$> Bytes.readFile path
  where
    from rest
      | Text.pack "SNAP" `Bytes.isPrefixOf` rest = (number 24, number 48) : from (Bytes.drop (64 + number 8 + 116) rest)
      | otherwise = []
      where
        number offset = Bytes.foldr (\byte higher -> fromIntegral byte + 256 * higher) 0 (Bytes.take 8 (Bytes.drop offset rest))

withSeries :: (FilePath -> IO a) -> IO a
withSeries = bracket (openTempFile "/tmp" "watch.heapwalk" >>= \(path, file) -> path <$ hClose file) (`withFilePath` c_unlink)

-- | Gives up after two minutes.
eventually :: IO Bool -> IO ()
eventually holds = foldr (\_ later -> holds >>= (`unless` (threadDelay 10000 >> later))) (error "it never happened") [1 .. 12000 :: Int]

tests :: [Test]
tests =
  [ "in the background, beside collections" =: withSeries $ \path -> do
      value <- numberMap 20000
      snapshot path value
      alongside [performMajorGC, void (numberMap 1000)] $
        replicateM 10 (snapshotInBackground (snapshotsTo path) {planName = "größe"} value) >>= mapM_ waitForSnapshot
      size <- measure value
      totals path `shouldReturn` replicate 11 (sizeBytes size, 0)
  , "a failure in the background" =: do
      background <- snapshotInBackground (snapshotsTo "/") ()
      replicateM_ 2 (throws libraryError ["Is a directory"] (waitForSnapshot background))
      isSnapshotFinished background `shouldReturn` True
  , "bad plans" =: withSeries $ \path ->
      forM_
        [ ((snapshotsTo path) {planKeep = Just 0}, "from 2 to 1,000")
        , ((snapshotsTo path) {planEvery = Just 0}, "not above 0")
        , ((snapshotsTo path) {planSignal = Just 9}, "cannot be caught")
        , (snapshotsTo "a\0b", "NUL")
        , (snapshotsTo "/", "Is a directory")
        ]
        $ \(plan, message) -> throws libraryError [message] (watch plan ())
  , "a watcher answers a signal, and keeps the first" =: withSeries $ \path -> do
      state <- numberMap 1000 >>= newIORef
      first <- sizeBytes <$> measure state
      watcher <- watch (snapshotsTo path) {planEvery = Nothing, planSignal = Just 12, planKeep = Just 2} state
      eventually (not . null <$> totals path)
      forM_ [2000, 3000] $ \count -> do
        numberMap count >>= writeIORef state
        latest <- sizeBytes <$> measure state
        _ <- raiseSignal 12
        eventually ((== [(first, 0), (latest, 0)]) <$> totals path)
      stopWatching watcher
  , "the whole heap in the background" =: withSeries $ \path ->
      if ghcAtLeast [9, 2] && rtsSupportsBoundThreads
        then do
          value <- numberMap 100000
          watchHeap (snapshotsTo path) >>= stopWatching
          size <- measure value
          totals path >>= (`shouldSatisfy` (== [True]) . map (\(bytes, gaps) -> bytes > sizeBytes size && gaps == 0))
        else throws libraryError ["whole heap needs"] (snapshotHeapInBackground (snapshotsTo path))
  ]
