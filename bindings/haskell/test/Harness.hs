{-# LANGUAGE ExistentialQuantification #-}

-- | A test runner, and what it knows of the way this program was built.
module Harness where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (isInfixOf)
import Data.Version (makeVersion)
import Foreign.C (CBool (..), CInt (..))
import GHC.Conc (ThreadStatus (..), threadStatus)
import GHC.Stack (HasCallStack)
import HeapWalk
import System.Environment (lookupEnv)
import System.Exit (exitFailure)
import System.IO (hFlush, stdout)
import System.IO.Unsafe (unsafePerformIO)
import System.Info (compilerVersion)

foreign import ccall unsafe "rts_isProfiled" rtsIsProfiled :: CInt
foreign import ccall unsafe "probe_set_parallel_gc" setParallelGc :: CBool -> IO ()

type Test = (String, IO ())

(=:) :: String -> IO () -> Test
(=:) = (,)

infixr 0 =:

runTests :: [Test] -> IO ()
runTests tests = do
  -- Two threads of the collector can each copy an immutable closure, so a value
  -- with sharing has no fixed size under it. 'alongside' turns it on again.
  setParallelGc 0
  done <- newEmptyMVar
  _ <- forkOn 0 (mapM passes tests >>= putMVar done)
  outcomes <- takeMVar done
  let failed = length (filter not outcomes)
  putStrLn (show (length tests - failed) ++ " passed, " ++ show failed ++ " failed")
  when (failed > 0) exitFailure

passes :: Test -> IO Bool
passes (name, test) =
  (True <$ test) `catch` \problem ->
    False <$ (putStrLn ("FAILED: " ++ name ++ ": " ++ displayException (problem :: SomeException)) >> hFlush stdout)

shouldBe :: (HasCallStack, Eq a, Show a) => a -> a -> IO ()
found `shouldBe` expected = unless (found == expected) (error ("expected " ++ show expected ++ ", found " ++ show found))

shouldReturn :: (HasCallStack, Eq a, Show a) => IO a -> a -> IO ()
action `shouldReturn` expected = action >>= (`shouldBe` expected)

shouldSatisfy :: (HasCallStack, Show a) => a -> (a -> Bool) -> IO ()
found `shouldSatisfy` isRight = unless (isRight found) (error ("did not expect " ++ show found))

infix 1 `shouldBe`, `shouldReturn`, `shouldSatisfy`

-- | The action must throw an exception of the selector's type, with all these texts.
throws :: (HasCallStack, Exception e) => (e -> e) -> [String] -> IO a -> IO ()
throws selector texts action =
  try action >>= either (check . show . selector) (const (error ("no exception with " ++ show texts)))
  where
    check message = forM_ texts $ \text -> unless (text `isInfixOf` message) (error (show text ++ " is not in: " ++ message))

libraryError :: HeapWalkError -> HeapWalkError
libraryError = id

assertionFailure :: HeapAssertionFailed -> HeapAssertionFailed
assertionFailure = id

-- | Bytes and objects, of a result that must be complete.
exact :: HasCallStack => Size -> (Int, Int)
exact size
  | sizeComplete size = (sizeBytes size, sizeObjects size)
  | otherwise = error (show size)

-- | Bytes and objects in this way: profiling adds two words to each header.
heap :: Int -> Int -> (Int, Int)
heap bytes objects = (bytes + if profiled then 16 * objects else 0, objects)

-- | The same, for data behind a CAF. The nonmoving collector keeps the
-- indirection that evaluating the CAF left.
behindCaf :: Int -> Int -> (Int, Int)
behindCaf bytes objects = if nonmoving then heap (bytes + 16) (objects + 1) else heap bytes objects

-- | Holds anything, and evaluates nothing.
data Value = forall a. Value a

measureValue :: Options -> Value -> IO Size
measureValue options (Value value) = measureWith options [root value]

now, entering :: Options
now = defaultOptions {optCollectFirst = False}
entering = defaultOptions {optEnterThreads = True}

profiled, interpreted, nonmoving, canPause :: Bool
profiled = rtsIsProfiled /= 0
interpreted = way == Just "ghci"
nonmoving = way == Just "nonmoving"
canPause = not rtsSupportsBoundThreads || ghcAtLeast [9, 2]

-- | Set by the script @run@.
way :: Maybe String
way = unsafePerformIO (lookupEnv "HEAPWALK_WAY")
{-# NOINLINE way #-}

ghcAtLeast :: [Int] -> Bool
ghcAtLeast version = compilerVersion >= makeVersion version

-- | Starts a thread on the tests' own capability, and returns once it is blocked.
blockedThread :: IO a -> IO ThreadId
blockedThread action = do
  thread <- forkOn 0 (void action)
  let wait = threadStatus thread >>= \status -> when (status == ThreadRunning) (yield >> wait)
  thread <$ wait

-- | Runs actions over and over on the other capability, with the parallel collector.
alongside :: [IO ()] -> IO a -> IO a
alongside others action = bracket start (\threads -> mapM_ killThread threads >> setParallelGc 0) (const action)
  where
    start = setParallelGc 1 >> forM others (\other -> forkOnWithUnmask 1 (\unmask -> unmask (forever (other >> yield))))
