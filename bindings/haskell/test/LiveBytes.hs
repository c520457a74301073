-- Optimised in every way, so that it allocates nothing that it would then count.
{-# OPTIONS_GHC -fobject-code -O #-}

-- | The independent oracle: what the collector itself finds alive.
module LiveBytes (Held, hold, withHeld, liveBytes, freedBy, freedWith, hasOracle) where

import Compiled (opaque)
import Control.Exception (evaluate)
import Foreign.StablePtr
import GHC.Stats
import Harness
import System.Mem (performMajorGC)

-- | The only reference to a value.
newtype Held = Held (StablePtr ())

hold :: IO Value -> IO Held
hold build = build >>= \(Value value) -> Held . castPtrToStablePtr . castStablePtrToPtr <$> newStablePtr value
{-# NOINLINE hold #-}

withHeld :: Held -> (Value -> IO a) -> IO a
withHeld (Held pointer) use = deRefStablePtr pointer >>= use . Value
{-# NOINLINE withHeld #-}

-- | The nonmoving collector only estimates its live bytes.
hasOracle :: Bool
hasOracle = not nonmoving

liveBytes :: IO Int
liveBytes = do
  performMajorGC
  performMajorGC
  stats <- getRTSStats
  pure $! fromIntegral (gcdetails_live_bytes (gc stats))
{-# NOINLINE liveBytes #-}

-- | Drops the reference, and gives the bytes that this frees.
freedBy :: Held -> IO Int
freedBy = freedWith idle

idle :: Value -> IO ()
idle _ = pure ()

-- | The same, after doing something to the value, such as killing its thread.
freedWith :: (Value -> IO ()) -> Held -> IO Int
freedWith finish held = do
  let ofNothing = hold (pure (Value ())) >>= difference idle
  -- The first round lets earlier results die, and evaluates our own CAFs.
  nothing <- ofNothing >> ofNothing
  subtract nothing <$> difference finish held

difference :: (Value -> IO ()) -> Held -> IO Int
difference finish held@(Held pointer) = do
  _ <- evaluate finish
  _ <- evaluate pointer
  before <- liveBytes
  withHeld held finish
  freeStablePtr pointer
  after <- liveBytes
  -- Our own arguments must not die between the two counts.
  _ <- opaque finish
  _ <- opaque held
  pure $! before - after
{-# NOINLINE difference #-}
