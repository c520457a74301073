-- | Assertions for test suites. They throw, so they fit any framework.
module HeapWalk.Internal.Assert
  ( HeapAssertionFailed (..)
  , Thunks (..)
  , assertSize
  , assertSizeWith
  , assertNoThunks
  , assertNoThunksWith
  , rejectThunks
  , entering
  , failIfAny
  ) where

import Control.Exception (Exception, throwIO)
import Control.Monad (unless)
import Data.List (intercalate, isPrefixOf)
import Foreign (Ptr, Word64)
import Foreign.C (CString)
import GHC.Stack (HasCallStack, callStack, prettyCallStack, withFrozenCallStack)
import HeapWalk.Internal.Options
import HeapWalk.Internal.Size
import HeapWalk.Internal.Walk

foreign import ccall safe "heapwalk_hs_check_size" c_check_size :: Ptr CGraph -> Word64 -> Ptr CString -> IO CString

-- | What a failed assertion throws. 'show' gives the whole explanation.
newtype HeapAssertionFailed = HeapAssertionFailed String

instance Show HeapAssertionFailed where
  show (HeapAssertionFailed message) = message

instance Exception HeapAssertionFailed

-- | Whether a value may still have unevaluated parts.
data Thunks = RejectThunks | AllowThunks
  deriving (Eq, Show)

-- | Fails unless the value takes at most this many heap bytes, and names the
-- heaviest places, each with the type that is there.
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
  size <- walkSize (entering options) [root value]
  tooLarge <- if sizeComplete size && sizeBytes size <= limit then pure [] else pure <$> explainSize options limit value size
  lazy <- if thunks == RejectThunks && sizeComplete size then explainThunks (Just "assertSizeWith") options value size else pure []
  failWith size (lazy ++ tooLarge)

-- | Fails if anything that the value reaches is unevaluated, and names the
-- three places that have the most thunks. It enters evaluated CAFs.
assertNoThunks :: HasCallStack => a -> IO ()
assertNoThunks value = withFrozenCallStack (assertNoThunksWith defaultOptions value)

-- | 'assertNoThunks' with options, whose skip rules can excuse what is lazy on purpose.
assertNoThunksWith :: HasCallStack => Options -> a -> IO ()
assertNoThunksWith = rejectThunks Nothing

-- | It takes the name of the assertion that could allow them, if there is one.
rejectThunks :: HasCallStack => Maybe String -> Options -> a -> IO ()
rejectThunks assertion options value = do
  size <- walkSize (entering options) [root value]
  problems <- if sizeComplete size then explainThunks assertion options value size else pure <$> explainSize options maxBound value size
  failWith size problems

-- | Why a size is incomplete or above the limit.
explainSize :: Options -> Int -> a -> Size -> IO String
explainSize options limit value size
  | limit < 0 && sizeComplete size = pure (inShort ("no size meets the limit of " ++ show limit) size)
  | otherwise = do
      text <- checkGraph (explaining options) value (\graph -> c_check_size graph (count limit))
      -- A graph needs more memory than a size, and another thread may have changed the value.
      let verdict = if sizeComplete size then "the limit is at most " ++ show limit ++ " bytes" else "it could not be measured whole"
          agrees = not (null text) && ("`root` takes" `isPrefixOf` text) == sizeComplete size
      pure (if agrees then text else inShort verdict size)

-- | Where the thunks of a complete size are, if it has any.
explainThunks :: Maybe String -> Options -> a -> Size -> IO [String]
explainThunks assertion options value size
  | sizeThunks size == 0 = pure []
  | otherwise = do
      text <- checkNoThunks (explaining options) value
      pure $
        (if "`root` has" `isPrefixOf` text then text else inShort "it has unevaluated thunks" size)
          : ["Pass AllowThunks to " ++ name ++ " if thunks are meant to be there." | Just name <- [assertion]]

inShort :: String -> Size -> String
inShort problem size = "`root` takes " ++ sizeText size ++ "\nand " ++ problem

entering :: Options -> Options
entering options = options {optStatics = max EnterStatics (optStatics options)}

-- | For a second walk, right after the one that failed.
explaining :: Options -> Options
explaining options = (entering options) {optCollectFirst = False, optLocations = True}

failWith :: HasCallStack => Size -> [String] -> IO ()
failWith size problems = unless (null problems) (failIfAny (intercalate "\n" (rootWarning size ++ problems)))

-- | Throws what a check found, if it found anything.
failIfAny :: HasCallStack => String -> IO ()
failIfAny problem = unless (null problem) (throwIO (HeapAssertionFailed (problem ++ "\n" ++ prettyCallStack callStack)))
