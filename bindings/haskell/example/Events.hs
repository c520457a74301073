{-# LANGUAGE DeriveGeneric #-}

-- | A service whose threads decode JSON events into STM state. It has two leaks: it keeps each event
-- of each account, and it never evaluates its total. It needs aeson and stm.
--
-- > ghc -O -threaded Events.hs && ./Events events.heapwalk
-- > heapwalk leaks events.heapwalk
module Main (main) where

import Control.Concurrent (forkIO)
import Control.Concurrent.STM
import Control.Exception (evaluate)
import Control.Monad (forM_, forever, replicateM_)
import Data.Aeson (FromJSON, Value, eitherDecode')
import qualified Data.ByteString.Lazy.Char8 as Bytes
import qualified Data.Map.Strict as Map
import Data.Proxy (Proxy (..))
import Data.Text (Text)
import GHC.Generics (Generic)
import HeapWalk (nameFields)
import HeapWalk.Graph (snapshot)
import System.Environment (getArgs)

data Event = Event {account :: !Text, amount :: !Int, details :: !Value} deriving (Generic)

instance FromJSON Event

data Account = Account {balance :: !Int, history :: ![Event]} deriving (Generic)

data Service = Service
  { inbox :: !(TBQueue Bytes.ByteString)
  , accounts :: !(TVar (Map.Map Text Account))
  , turnover :: !(TVar Integer)
  , handled :: !(TVar Int)
  }
  deriving (Generic)

book :: Event -> Maybe Account -> Account
book event = maybe (Account (amount event) [event]) (\old -> Account (balance old + amount event) (event : history old))

work :: Service -> IO ()
work service = forever $ do
  event <- atomically (readTBQueue (inbox service)) >>= either fail evaluate . eitherDecode'
  added <- evaluate (toInteger (amount event))
  atomically $ do
    modifyTVar' (accounts service) (Map.alter (Just . book event) (account event))
    modifyTVar (turnover service) (+ added)
    modifyTVar' (handled service) (+ 1)

request :: Int -> Bytes.ByteString
request number =
  Bytes.pack . concat $
    ["{\"account\": \"a", show (number `mod` 10), "\", \"amount\": ", show (1000 + number), ", \"details\": {\"tags\": [\"web\", 7]}}"]

main :: IO ()
main = do
  nameFields (Proxy :: Proxy Service)
  nameFields (Proxy :: Proxy Account)
  nameFields (Proxy :: Proxy Event)
  [path] <- getArgs
  service <- evaluate =<< Service <$> newTBQueueIO 16 <*> newTVarIO Map.empty <*> newTVarIO 0 <*> newTVarIO 0
  replicateM_ 2 (forkIO (work service))
  forM_ [500, 1000 .. 2000] $ \sent -> do
    forM_ [sent - 499 .. sent] (atomically . writeTBQueue (inbox service) . request)
    atomically (readTVar (handled service) >>= check . (== sent))
    snapshot path service
