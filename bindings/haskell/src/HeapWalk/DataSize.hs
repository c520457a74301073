-- | The functions of the package ghc-datasize, with its types and totals:
-- import this in place of @GHC.DataSize@.
--
-- They count static closures too, and go through them. Where something could
-- not be read, they throw t'HeapWalk.HeapWalkError'.
module HeapWalk.DataSize (closureSize, recursiveSize, recursiveSizeNF) where

import Control.DeepSeq (NFData, force)
import Control.Exception (evaluate, throwIO)
import Control.Monad (unless)
import HeapWalk
import HeapWalk.Closure
import HeapWalk.Internal.Types (HeapWalkError (..))

-- | The bytes of one closure, without what it points at.
closureSize :: a -> IO Word
closureSize value = fromIntegral . closureBytes <$> viewTree 0 0 value

-- | The bytes of all closures that the value reaches, after a major collection.
-- It is not evaluated, so a lazy list is one small thunk: 'sizeThunks' tells.
recursiveSize :: a -> IO Word
recursiveSize value = do
  size <- measureWith defaultOptions {optStatics = EnterStatics} [root value]
  unless (sizeComplete size) (throwIO (HeapWalkError (show size)))
  pure (fromIntegral (sizeBytes size + sizeStaticBytes size))

-- | 'recursiveSize' of the value's normal form.
recursiveSizeNF :: NFData a => a -> IO Word
recursiveSizeNF value = evaluate (force value) >>= recursiveSize
