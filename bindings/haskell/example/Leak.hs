{-# LANGUAGE DeriveGeneric #-}

-- | A server that never forgets a request, and a snapshot after each batch.
--
-- > cabal run -f example leak -- server.heapwalk
-- > heapwalk leaks server.heapwalk
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (forM_)
import qualified Data.ByteString.Short as Bytes
import Data.IORef (IORef, modifyIORef', newIORef)
import qualified Data.Map.Strict as Map
import Data.Proxy (Proxy (..))
import GHC.Generics (Generic)
import HeapWalk (nameFields)
import HeapWalk.Graph (snapshot)
import System.Environment (getArgs)

data Request = Request !Int !Bytes.ShortByteString

-- | The dictionary is large and innocent.
data Server = Server {dictionary :: !(Map.Map Int Int), seen :: !(IORef [Request])} deriving (Generic)

handle :: Server -> Int -> IO ()
handle server number = do
  request <- evaluate (Request number (Bytes.pack (replicate 500 (fromIntegral number))))
  modifyIORef' (seen server) (request :)

main :: IO ()
main = do
  nameFields (Proxy :: Proxy Server)
  path <- last . ("server.heapwalk" :) <$> getArgs
  server <- evaluate . Server (Map.fromList [(key, key) | key <- [length path .. 100000]]) =<< newIORef []
  forM_ [0 .. 3] $ \batch -> do
    forM_ [1 .. 500] (handle server . (+ 500 * batch))
    snapshot path server
