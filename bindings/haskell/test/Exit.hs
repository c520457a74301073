-- | Ends while another thread pauses the runtime over and over. It must not hang.
-- Usage: ending MICROSECONDS heap|threads|fork
module Main (main) where

import Control.Concurrent (forkIO, rtsSupportsBoundThreads, threadDelay)
import Control.Exception (try)
import Control.Monad (forever, unless, void, when)
import Data.Version (makeVersion)
import HeapWalk
import HeapWalk.Graph
import System.Environment (getArgs)
import System.Exit (ExitCode (..), die)
import System.Info (compilerVersion)
import System.Posix.Process (ProcessStatus (..), forkProcess, getProcessStatus)

main :: IO ()
main = do
  [delay, what] <- getArgs
  unless rtsSupportsBoundThreads (die "this needs -threaded")
  let options = defaultOptions {optCollectFirst = False, optEnterThreads = True}
      pause
        | what == "heap" = captureHeap options >>= freeGraph
        | otherwise = void (measureWith options [root what])
  when (compilerVersion >= makeVersion [9, 2]) $ do
    _ <- forkIO (void (try (forever pause) :: IO (Either HeapWalkError ())))
    threadDelay (read delay)
    -- The child has no such thread, and must not wait for it as it ends.
    when (what == "fork") $ do
      status <- forkProcess (pure ()) >>= getProcessStatus True False
      unless (status == Just (Exited ExitSuccess)) (die (show status))
