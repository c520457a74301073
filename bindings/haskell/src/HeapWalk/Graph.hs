-- | What a value is made of, and what keeps each part alive.
--
-- > graph <- capture cache
-- > census graph >>= mapM_ print . take 5
-- > [biggest] <- largest 1 graph
-- > pathTo graph biggest >>= print
--
-- Only capturing holds up the collector. The questions do not.
module HeapWalk.Graph
  ( -- * Capturing
    Graph
  , capture
  , captureWith
  , captureHeap
  , freeGraph

    -- * Files
  , snapshot
  , appendGraph
  , flameGraph
  , drawGraph

    -- * Questions
  , graphSize
  , census
  , largest
  , topRetainers
  , findThunks
  , pathTo
  , retainers

    -- * Answers
  , Node
  , nodeId
  , nodeType
  , nodeBinding
  , nodeKind
  , nodeStatic
  , nodeBytes
  , nodeRetainedBytes
  , nodeLocation
  , nodeLabel
  , Kind (..)
  , Location
  , locationFile
  , locationLine
  , CensusRow
  , censusType
  , censusBinding
  , censusLocation
  , censusCount
  , censusBytes
  , censusRetainedBytes
  , Path
  , pathEdges
  , pathOmitted
  , Edge
  , edgeSource
  , edgeLabel
  , edgeTarget
  , edgeCount
  , edgeWeak
  ) where

import Control.Concurrent.MVar (MVar, modifyMVar_, newMVar, withMVar)
import Control.Exception (bracket, mask_, throwIO)
import Control.Monad (when, (>=>))
import Data.Unique (hashUnique, newUnique)
import Foreign
import Foreign.C
import qualified GHC.Foreign
import GHC.IO.Encoding (getFileSystemEncoding)
import HeapWalk.Internal.Options
import HeapWalk.Internal.Peek
import HeapWalk.Internal.Size
import HeapWalk.Internal.Types
import HeapWalk.Internal.Walk

type Question a = Ptr (Ptr a) -> IO Int32

foreign import ccall safe "heapwalk_graph_size" c_size :: Ptr CGraph -> Question Size
foreign import ccall safe "heapwalk_graph_census" c_census :: Ptr CGraph -> Question [CensusRow]
foreign import ccall safe "heapwalk_graph_largest" c_largest :: Ptr CGraph -> CSize -> Question [Node]
foreign import ccall safe "heapwalk_graph_top_retainers" c_top_retainers :: Ptr CGraph -> CSize -> Question [Node]
foreign import ccall safe "heapwalk_graph_find_kind" c_find_kind :: Ptr CGraph -> Word32 -> CSize -> Question [Node]
foreign import ccall safe "heapwalk_graph_path" c_path :: Ptr CGraph -> Word64 -> Question Path
foreign import ccall safe "heapwalk_graph_retainers" c_retainers :: Ptr CGraph -> Word64 -> CSize -> Question Path
foreign import ccall safe "heapwalk_hs_append" c_append :: Ptr CGraph -> CString -> IO CString
foreign import ccall safe "heapwalk_hs_draw" c_draw :: Ptr CGraph -> CString -> IO CString
foreign import ccall unsafe "heapwalk_census_free" c_census_free :: Ptr [CensusRow] -> IO ()
foreign import ccall unsafe "heapwalk_nodes_free" c_nodes_free :: Ptr [Node] -> IO ()
foreign import ccall unsafe "heapwalk_edges_free" c_edges_free :: Ptr Path -> IO ()

-- | A copy of a heap's structure. It keeps no Haskell value alive, and lies
-- outside the Haskell heap.
data Graph = Graph
  { graphIdentity :: !Int
  , graphUnevaluatedRoots :: !Int
  , graphSlot :: !(MVar (Maybe (ForeignPtr CGraph)))
  }

-- | The graph of one value, after a major collection.
capture :: a -> IO Graph
capture value = captureWith defaultOptions [root value]

-- | The graph of all that the roots reach.
captureWith :: Options -> [Root] -> IO Graph
captureWith options = walkGraph options >=> uncurry newGraph

-- | The graph of everything alive, from the runtime's own roots: threads,
-- stable pointers and weak pointers. It pauses all threads, and waits for each
-- to allocate. Statics, code, threads and weak pointers are followed whatever
-- the options say, and it runs at least a minor collection first.
--
-- A program that ends waits for the call. That fails in GHCi, with @-dynamic@, or
-- if the program has its own exit hook: let the call end before @main@ returns there.
--
-- Throws t'HeapWalk.HeapWalkError' before GHC 9.2, without @-threaded@, and once
-- the runtime is shutting down.
captureHeap :: Options -> IO Graph
captureHeap = walkWholeHeap >=> newGraph 0

newGraph :: Int -> ForeignPtr CGraph -> IO Graph
newGraph unevaluated graph = (`Graph` unevaluated) . hashUnique <$> newUnique <*> newMVar (Just graph)

-- | For people to read, so with the names that the program's symbols give.
withNamedGraph :: a -> (Graph -> IO ()) -> IO ()
withNamedGraph value = bracket (captureWith defaultOptions {optLocations = True} [root value]) freeGraph

-- | Frees a graph now. The collector would do so in time, but does not know how
-- large it is. Later questions throw t'HeapWalk.HeapWalkError'.
freeGraph :: Graph -> IO ()
freeGraph graph = mask_ (modifyMVar_ (graphSlot graph) (\found -> Nothing <$ mapM_ finalizeForeignPtr found))

-- | Adds the graph of a value to a @.heapwalk@ file, for the @heapwalk@ command.
-- If the disk fills up or the process dies, only this snapshot is lost.
--
-- Throws t'HeapWalk.HeapWalkError' if the file cannot be written, or is of another format.
snapshot :: FilePath -> a -> IO ()
snapshot path value = withNamedGraph value (appendGraph path)

-- | As 'snapshot', for any graph.
appendGraph :: FilePath -> Graph -> IO ()
appendGraph = writeWith c_append

-- | Writes a flame graph of what retains what in a value, as one SVG.
--
-- Throws t'HeapWalk.HeapWalkError' if the file cannot be written.
flameGraph :: FilePath -> a -> IO ()
flameGraph path value = withNamedGraph value (drawGraph path)

-- | As 'flameGraph', for any graph.
drawGraph :: FilePath -> Graph -> IO ()
drawGraph = writeWith c_draw

writeWith :: (Ptr CGraph -> CString -> IO CString) -> FilePath -> Graph -> IO ()
writeWith write path graph = do
  when ('\0' `elem` path) (refuse "a path holds a NUL")
  encoding <- getFileSystemEncoding
  withGraph graph (GHC.Foreign.withCString encoding path . write) >>= checkMessage

-- | The totals, gaps and skips of the walk that made it.
graphSize :: Graph -> IO Size
graphSize graph = mask_ (ask graph c_size >>= ownSize (graphUnevaluatedRoots graph))

-- | A row for each type on the heap, the one with the most bytes first.
census :: Graph -> IO [CensusRow]
census graph = bracket (ask graph c_census) c_census_free peekCensus

-- | So many of the nodes with the most bytes of their own, largest first.
largest :: Int -> Graph -> IO [Node]
largest limit graph = askNodes graph (`c_largest` count limit)

-- | So many of the nodes that retain the most, largest first.
topRetainers :: Int -> Graph -> IO [Node]
topRetainers limit graph = askNodes graph (`c_top_retainers` count limit)

-- | So many of the unevaluated closures.
findThunks :: Int -> Graph -> IO [Node]
findThunks limit graph = askNodes graph (\found -> c_find_kind found (count (fromEnum KindThunk)) (count limit))

-- | A shortest path from a root to one of this graph's nodes.
pathTo :: Graph -> Node -> IO Path
pathTo graph node = askEdges graph node c_path

-- | So many of the pointers to one of this graph's nodes.
retainers :: Int -> Graph -> Node -> IO [Edge]
retainers limit graph node = pathEdges <$> askEdges graph node (\found number -> c_retainers found number (count limit))

askNodes :: Graph -> (Ptr CGraph -> Question [Node]) -> IO [Node]
askNodes graph question = bracket (ask graph question) c_nodes_free (peekNodes (graphIdentity graph))

askEdges :: Graph -> Node -> (Ptr CGraph -> Word64 -> Question Path) -> IO Path
askEdges graph node question = do
  when (nodeGraph node /= graphIdentity graph) (refuse "the node is not of this graph")
  bracket (ask graph (`question` count (nodeId node))) c_edges_free (peekPath (graphIdentity graph))

ask :: Graph -> (Ptr CGraph -> Question a) -> IO (Ptr a)
ask graph question = withGraph graph answer
  where
    answer found = alloca $ \out -> do
      status <- question found out
      case status of
        0 -> peek out
        5 -> refuse "the graph has no such node"
        _ -> refuse "out of memory for the analysis of a graph"

withGraph :: Graph -> (Ptr CGraph -> IO a) -> IO a
withGraph graph use = withMVar (graphSlot graph) (maybe (refuse "the graph has been freed") (`withForeignPtr` use))

refuse :: String -> IO a
refuse = throwIO . HeapWalkError
