-- | Assertions for test suites. They throw, so they fit any framework.
module HeapWalk.Internal.Assert
  ( HeapAssertionFailed (..)
  , Thunks (..)
  , assertSize
  , assertSizeWith
  , assertNoThunks
  , assertNoThunksWith
  ) where

import Control.Exception (Exception, bracket, throwIO)
import Control.Monad (unless, when)
import Data.List (intercalate)
import GHC.Stack (HasCallStack, callStack, prettyCallStack, withFrozenCallStack)
import HeapWalk.Graph
import HeapWalk.Internal.Options
import HeapWalk.Internal.Size
import HeapWalk.Internal.Walk (walkSize)

-- | What a failed assertion throws. 'show' gives the whole explanation.
newtype HeapAssertionFailed = HeapAssertionFailed String

instance Show HeapAssertionFailed where
  show (HeapAssertionFailed message) = message

instance Exception HeapAssertionFailed

-- | Whether a value may still have unevaluated parts.
data Thunks = RejectThunks | AllowThunks
  deriving (Eq, Show)

-- | Fails unless the value takes at most this many heap bytes, and names the
-- heaviest types and the path to the largest closure.
--
-- So that it cannot pass by accident, it also fails if a thunk remains or the
-- result is incomplete. It enters evaluated CAFs, because @-O@ turns a constant
-- into one. A literal that compiles to static data takes no heap bytes.
--
-- > index <- evaluate (force (buildIndex documents))
-- > assertSize 2000000 index
assertSize :: HasCallStack => Int -> a -> IO ()
assertSize limit value = withFrozenCallStack (assertSizeWith defaultOptions RejectThunks limit value)

-- | 'assertSize' with options. Statics are entered whatever they say.
assertSizeWith :: HasCallStack => Options -> Thunks -> Int -> a -> IO ()
assertSizeWith options thunks limit value = do
  size <- completeSize options value
  when (thunks == RejectThunks && sizeThunks size > 0) $
    failWith options value (explainThunks size "Evaluate it first, or pass AllowThunks to assertSizeWith.")
  when (sizeBytes size > limit) $
    failWith options value (explainSize limit size)

-- | Fails if anything that the value reaches is unevaluated, and names the
-- paths to the first few thunks. It enters evaluated CAFs.
assertNoThunks :: HasCallStack => a -> IO ()
assertNoThunks value = withFrozenCallStack (assertNoThunksWith defaultOptions value)

-- | 'assertNoThunks' with options, whose skip rules can excuse what is lazy on purpose.
assertNoThunksWith :: HasCallStack => Options -> a -> IO ()
assertNoThunksWith options value = do
  size <- completeSize options value
  when (sizeThunks size > 0) $
    failWith options value (explainThunks size "A skip rule in assertNoThunksWith can excuse one.")

entering :: Options -> Options
entering options = options {optStatics = max EnterStatics (optStatics options)}

completeSize :: HasCallStack => Options -> a -> IO Size
completeSize options value = do
  size <- walkSize (entering options) [root value]
  unless (sizeComplete size) (failure ("the value could not be measured whole:" : indent (show size)))
  pure size

failWith :: HasCallStack => Options -> a -> (Graph -> IO [String]) -> IO ()
failWith options value explain =
  bracket (captureWith (entering options) {optMaxScratchBytes = Nothing, optMaxSeconds = Nothing} [root value]) freeGraph explain
    >>= failure

failure :: HasCallStack => [String] -> IO ()
failure message = throwIO (HeapAssertionFailed (intercalate "\n" (message ++ [prettyCallStack callStack])))

explainThunks :: Size -> String -> Graph -> IO [String]
explainThunks size advice graph = do
  paths <- findThunks 3 graph >>= mapM (pathTo graph)
  pure $
    ("the value has " ++ counted (sizeThunks size) "unevaluated thunk" ++ ". " ++ advice)
      : concat ["Path to a thunk:" : indent (show path) | path <- paths]

explainSize :: Int -> Size -> Graph -> IO [String]
explainSize limit size graph = do
  rows <- take 5 <$> census graph
  heaviest <- take 1 . filter (not . nodeStatic) <$> largest 100 graph
  paths <- mapM (pathTo graph) heaviest
  pure $
    ("the value takes " ++ counted (sizeBytes size) "byte" ++ ", over the limit of " ++ counted limit "byte" ++ ".")
      : "Heaviest types:"
      : ["  " ++ counted (censusBytes row) "byte" ++ " in " ++ counted (censusCount row) "closure" ++ " of " ++ censusType row | row <- rows]
      ++ concat
        [ ("Path to the largest closure, of " ++ counted (nodeBytes node) "byte" ++ ":") : indent (show path)
        | (node, path) <- zip heaviest paths
        ]

indent :: String -> [String]
indent = map ("  " ++) . lines
