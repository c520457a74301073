-- Optimised in every way, so that it allocates nothing that it would then count.
{-# OPTIONS_GHC -fobject-code -O #-}

-- | The independent oracle: what the collector itself finds alive.
module LiveBytes (Held, hold, withHeld, liveBytes, freedBy, freedWith, hasOracle) where

import Compiled (opaque)
import Control.Concurrent (rtsSupportsBoundThreads, yield)
import Control.Exception (evaluate)
import Foreign.StablePtr
import Harness
import System.Mem (performMajorGC)

-- Not @getRTSStats@, whose pinned buffer can change the count by a block.
foreign import ccall unsafe "probe_live_bytes" probeLiveBytes :: IO Int

-- | The only reference to a value.
newtype Held = Held (StablePtr ())

hold :: IO Value -> IO Held
hold build = build >>= \(Value value) -> Held . castPtrToStablePtr . castStablePtrToPtr <$> newStablePtr value
{-# NOINLINE hold #-}

withHeld :: Held -> (Value -> IO a) -> IO a
withHeld (Held pointer) use = deRefStablePtr pointer >>= use . Value
{-# NOINLINE withHeld #-}

-- | Whether the count is right to the byte. The threaded runtime has threads of
-- its own, and stale links of its scheduler keep finished ones alive.
hasOracle :: Bool
hasOracle = not rtsSupportsBoundThreads

liveBytes :: IO Int
liveBytes = performMajorGC >> performMajorGC >> probeLiveBytes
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
  -- Lets earlier results die and their finalizers end, and evaluates our own CAFs.
  _ <- ofNothing
  yield >> yield
  nothing <- ofNothing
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
