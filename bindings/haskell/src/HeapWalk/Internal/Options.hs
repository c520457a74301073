{-# LANGUAGE ExistentialQuantification #-}

-- | What a walk starts from, and how it behaves.
module HeapWalk.Internal.Options where

-- | A value to start from. Making one does not evaluate the value.
data Root = forall a. Root (Maybe String) a

-- | A root whose paths begin with @root@.
root :: a -> Root
root = Root Nothing

-- | A root whose paths begin with this name.
namedRoot :: String -> a -> Root
namedRoot = Root . Just

-- | What a walk does at a static closure: a top-level constant, or one that
-- the optimiser made. A static root is always entered, and so is every static
-- that it reaches through statics alone.
data Statics
  = -- | Count its own bytes in 'HeapWalk.sizeStaticBytes', and go no further.
    StopAtStatics
  | -- | Go on, into the value of an evaluated CAF for example.
    EnterStatics
  | -- | Also follow what the code of any function or thunk refers to. That is
    -- all that the collector would keep alive.
    EnterStaticsAndCode
  deriving (Eq, Ord, Show, Enum, Bounded)

-- | Change the fields of 'defaultOptions'. No skip rule applies to a root. A
-- budget that runs out ends the walk with one gap.
data Options = Options
  { optCollectFirst :: Bool
  -- ^ Run a major collection first, so that numbers repeat. It waits for every
  -- other thread to allocate. On by default.
  , optStatics :: Statics
  -- ^ 'StopAtStatics' by default.
  , optFollowWeak :: Bool
  -- ^ Follow the key, value and finalizer of weak pointers.
  , optEnterThreads :: Bool
  -- ^ Pause all threads, and enter the stacks of those that are reached. It
  -- waits for every other thread to allocate. With @-threaded@ it needs GHC 9.2,
  -- and what 'HeapWalk.Graph.captureHeap' says of a program that ends holds here too.
  , optSkipValues :: [Root]
  -- ^ Closures to leave out, with all that is reached only through them.
  -- Without 'optCollectFirst', a thunk and its result are two closures.
  , optSkipTypes :: [String]
  -- ^ Constructors or types of closure to leave out. Leading modules may be
  -- left off: @Bin@ matches @Data.Map.Internal.Bin@.
  , optSkipFields :: [(String, String)]
  -- ^ Pointers to leave out: a constructor, and a field as paths show it. A
  -- constructor's pointers are numbered from 0; unboxed fields do not count.
  -- After 'HeapWalk.nameFields', a field's name will do too.
  , optLabels :: [(String, [(String, Int)])]
  -- ^ Fields to show in a graph, each with a name. @[("Connection", [("tenant", 0)])]@
  -- gives @Connection(~ tenant=7 ~)@. Fields count from 0 as they lie in memory: the
  -- pointers, and then the unboxed words, which show as 'Int's. A pointer shows a number,
  -- a character, a 'String' or its constructor's name. A thunk is not forced, and shows as @_@.
  , optMaxObjects :: Maybe Int
  -- ^ The most heap closures to visit.
  , optMaxSeconds :: Maybe Double
  -- ^ The longest that the walk may hold up the collector.
  , optMaxScratchBytes :: Maybe Int
  -- ^ The most memory that the walk may take, outside the Haskell heap.
  , optLocations :: Bool
  -- ^ Give the nodes of a graph their source locations, in modules built with
  -- @-finfo-table-map@ or @-g@, and their bindings, from the program's symbols.
  -- 'HeapWalk.Graph.snapshot', watchers and 'HeapWalk.assertSize' have it on.
  , optExcerptBytes :: Int
  -- ^ How many bytes of each byte array a graph keeps, at most 1,024. By default
  -- none, so that a snapshot holds none of the program's data.
  , optSystemCalls :: Bool
  -- ^ Read memory through system calls, and install no signal handler. Slower.
  }

-- | Collects first, stops at statics, and has no rule and no budget.
defaultOptions :: Options
defaultOptions =
  Options
    { optCollectFirst = True
    , optStatics = StopAtStatics
    , optFollowWeak = False
    , optEnterThreads = False
    , optSkipValues = []
    , optSkipTypes = []
    , optSkipFields = []
    , optLabels = []
    , optMaxObjects = Nothing
    , optMaxSeconds = Nothing
    , optMaxScratchBytes = Nothing
    , optLocations = False
    , optExcerptBytes = 0
    , optSystemCalls = False
    }
