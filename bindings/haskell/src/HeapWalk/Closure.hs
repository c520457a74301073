-- | A look at how a value lies in memory. Nothing here evaluates it, collects,
-- or copies more than 64 bytes of a payload.
--
-- > ghci> let numbers = map (* 1000) [1 ..] :: [Int]
-- > ghci> take 2 numbers
-- > [1000,2000]
-- > ghci> printClosure numbers
-- > 1000 : 2000 : _thunk ...
module HeapWalk.Closure
  ( printClosure
  , viewClosure
  , viewTree
  , renderClosure
  , Closure
  , closureId
  , closureType
  , closureKind
  , closureStatic
  , closureBytes
  , closurePayloadBytes
  , closurePayload
  , closureFields
  , Target (..)
  , Kind (..)
  ) where

import Control.Exception (throwIO)
import Control.Monad ((>=>))
import HeapWalk.Internal.Render
import HeapWalk.Internal.Types
import HeapWalk.Internal.Walk (walkTree)

-- | Prints a value as it is now, down to 20 levels and up to 200 pointers.
printClosure :: a -> IO ()
printClosure = viewTree 20 200 >=> putStrLn . renderClosure

-- | One closure, and the first 1,000 that it points at.
viewClosure :: a -> IO Closure
viewClosure = viewTree 1 1000

-- | A closure and those below it, down to a depth and up to a number of
-- pointers in all. Throws t'HeapWalk.HeapWalkError' if the first cannot be read.
viewTree :: Int -> Int -> a -> IO Closure
viewTree depth pointers value = do
  top <- walkTree depth pointers value
  case top of
    Nested closure -> pure closure
    Unreadable gap -> throwIO (HeapWalkError (gapText gap))
    _ -> throwIO (HeapWalkError "the C library gave no closure")
