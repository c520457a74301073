-- | Assertions for test suites. They throw, so they fit any framework.
module HeapWalk.Internal.Assert
  ( HeapAssertionFailed (..)
  , Thunks (..)
  , assertSize
  , assertSizeWith
  , assertNoThunks
  , assertNoThunksWith
  , entering
  , failIfAny
  ) where

import Control.Exception (Exception, throwIO)
import Control.Monad (unless, when)
import Data.List (intercalate)
import GHC.Stack (HasCallStack, callStack, prettyCallStack, withFrozenCallStack)
import HeapWalk.Internal.Options
import HeapWalk.Internal.Walk (checkNoThunks, checkSize)

-- | What a failed assertion throws. 'show' gives the whole explanation.
newtype HeapAssertionFailed = HeapAssertionFailed String

instance Show HeapAssertionFailed where
  show (HeapAssertionFailed message) = message

instance Exception HeapAssertionFailed

-- | Whether a value may still have unevaluated parts.
data Thunks = RejectThunks | AllowThunks
  deriving (Eq, Show)

-- | Fails unless the value takes at most this many heap bytes, and names the
-- heaviest paths, each with the type at its end.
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
  when (thunks == RejectThunks) $
    checkNoThunks (entering options) value >>= failIfAny ["Pass AllowThunks to assertSizeWith if thunks are meant to be there."]
  -- One collection is enough.
  checkSize (entering options) {optCollectFirst = optCollectFirst options && thunks == AllowThunks} limit value >>= failIfAny []

-- | Fails if anything that the value reaches is unevaluated, and names the
-- paths to the first few thunks. It enters evaluated CAFs.
assertNoThunks :: HasCallStack => a -> IO ()
assertNoThunks value = withFrozenCallStack (assertNoThunksWith defaultOptions value)

-- | 'assertNoThunks' with options, whose skip rules can excuse what is lazy on purpose.
assertNoThunksWith :: HasCallStack => Options -> a -> IO ()
assertNoThunksWith options value = checkNoThunks (entering options) value >>= failIfAny []

entering :: Options -> Options
entering options = options {optStatics = max EnterStatics (optStatics options)}

-- | Throws what a check found, if it found anything, with some lines of advice.
failIfAny :: HasCallStack => [String] -> String -> IO ()
failIfAny advice problem =
  unless (null problem) (throwIO (HeapAssertionFailed (intercalate "\n" (problem : advice ++ [prettyCallStack callStack]))))
