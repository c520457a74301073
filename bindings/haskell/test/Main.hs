module Main (main) where

import qualified ClosureTypes
import Control.Concurrent (forkIO, rtsSupportsBoundThreads, threadDelay)
import Control.Monad (forever, when)
import GHC.IO.Encoding (setLocaleEncoding, utf8)
import Harness (interpreted, runTests)
import HeapWalk.Graph (capture, census)
import qualified Interface
import qualified Names
import qualified RandomHeaps
import qualified Reports
import qualified Sizes
import qualified Trends
import qualified Watching
import qualified WholeHeap

main :: IO ()
main = do
  setLocaleEncoding utf8
  -- The threads of the I/O manager start by themselves, and change the live bytes.
  threadDelay 200000
  runTests (concat [Sizes.tests, ClosureTypes.tests, RandomHeaps.tests, Interface.tests, Names.tests, Trends.tests, WholeHeap.tests, Reports.tests, Watching.tests])
  exitDuringQuestions

-- | The program must end cleanly while another thread is inside the C library.
exitDuringQuestions :: IO ()
exitDuringQuestions = when (rtsSupportsBoundThreads && not interpreted) $ do
  graph <- Sizes.numberMap 200000 >>= capture
  _ <- forkIO (forever (census graph))
  threadDelay 10000
