-- | Copies the result structs of @heapwalk.h@ into Haskell data.
module HeapWalk.Internal.Peek (peekText, peekSize, peekNodes, peekPath, peekCensus, peekTree) where

#include <heapwalk.h>

import Data.List (stripPrefix)
import Foreign
import Foreign.C
import qualified GHC.Foreign
import GHC.IO.Encoding (utf8)
import HeapWalk.Internal.Size
import HeapWalk.Internal.Types
import System.IO.Unsafe (unsafeInterleaveIO)

peekText :: CString -> IO String
peekText = GHC.Foreign.peekCString utf8

-- | A graph's types are spelled as in @THUNK of Main.render@, if they have a binding.
peekType :: CString -> IO (String, Maybe String)
peekType text = split <$> peekText text
  where
    split :: String -> (String, Maybe String)
    split name = case stripPrefix " of " <$> break (== ' ') name of
      (_, Nothing) -> (name, Nothing)
      both -> both

int :: Word64 -> Int
int = fromIntegral . min (fromIntegral (maxBound :: Int))

fromSize :: CSize -> Int
fromSize = fromIntegral

bool :: CBool -> Bool
bool = toBool

-- | A number that we do not know stands for the last constructor.
enum :: (Bounded a, Enum a) => Word32 -> a
enum number = found
  where
    found = toEnum (min (fromIntegral number) (fromEnum (maxBound `asTypeOf` found)))

rows :: (Ptr a -> IO b) -> IO CSize -> IO (Ptr (Ptr a)) -> IO [b]
rows peekRow peekCount peekItems = do
  count <- peekCount
  peekItems >>= peekArray (fromIntegral count) >>= mapM peekRow

-- | Most callers want only the totals, so the lists are copied on demand.
peekSize :: Int -> ForeignPtr Size -> IO Size
peekSize unevaluatedRoots owner = withForeignPtr owner $ \size ->
  Size unevaluatedRoots
    <$> (int <$> (#peek heapwalk_size, bytes) size)
    <*> (int <$> (#peek heapwalk_size, objects) size)
    <*> (int <$> (#peek heapwalk_size, static_bytes) size)
    <*> (int <$> (#peek heapwalk_size, thunks) size)
    <*> (bool <$> (#peek heapwalk_size, is_complete) size)
    <*> (int <$> (#peek heapwalk_size, unsized_externals) size)
    <*> later (rows peekGap ((#peek heapwalk_size, gap_count) size) ((#peek heapwalk_size, gaps) size))
    <*> later (rows peekSkip ((#peek heapwalk_size, skip_count) size) ((#peek heapwalk_size, skips) size))
    <*> later (byReason ((#peek heapwalk_size, gap_reason_count) size) ((#peek heapwalk_size, gaps_by_reason) size))
    <*> later (byReason ((#peek heapwalk_size, skip_reason_count) size) ((#peek heapwalk_size, skips_by_reason) size))
    <*> later ((#peek heapwalk_size, text) size >>= peekText)
  where
    later :: IO a -> IO a
    later = unsafeInterleaveIO . withForeignPtr owner . const

byReason :: (Bounded a, Enum a) => IO CSize -> IO (Ptr Word64) -> IO [(a, Int)]
byReason peekCount peekCounts = do
  count <- peekCount
  counts <- peekCounts >>= peekArray (fromIntegral count)
  pure [(enum reason, int n) | (reason, n) <- zip [0 ..] counts, n > 0]

peekReferrer :: Ptr Referrer -> IO Referrer
peekReferrer referrer =
  Referrer
    <$> ((#peek heapwalk_referrer, type_name) referrer >>= peekText)
    <*> ((#peek heapwalk_referrer, field) referrer >>= peekText)

peekGap :: Ptr Gap -> IO Gap
peekGap gap =
  Gap
    <$> (enum <$> (#peek heapwalk_gap, reason) gap)
    <*> (#peek heapwalk_gap, address) gap
    <*> ((#peek heapwalk_gap, referrer) gap >>= maybePeek peekReferrer)
    <*> ((#peek heapwalk_gap, text) gap >>= peekText)

peekSkip :: Ptr Skip -> IO Skip
peekSkip skip = do
  reason <- enum <$> (#peek heapwalk_skip, reason) skip
  name <- (#peek heapwalk_skip, type_name) skip >>= maybePeek peekText
  bytes <- int <$> (#peek heapwalk_skip, bytes) skip
  Skip reason name (bytes <$ name) <$> ((#peek heapwalk_skip, referrer) skip >>= maybePeek peekReferrer)

location :: IO CString -> IO Word32 -> IO (Maybe Location)
location peekFile peekLine = peekFile >>= maybePeek (\file -> Location <$> peekText file <*> (fromIntegral <$> peekLine))

-- | This and the next three take the number of the nodes' graph.
peekNode :: Int -> Ptr Node -> IO Node
peekNode graph node =
  uncurry . Node graph . int
    <$> (#peek heapwalk_node, id) node
    <*> ((#peek heapwalk_node, type_name) node >>= peekType)
    <*> (enum <$> (#peek heapwalk_node, kind) node)
    <*> (bool <$> (#peek heapwalk_node, is_static) node)
    <*> (int <$> (#peek heapwalk_node, bytes) node)
    <*> (int <$> (#peek heapwalk_node, retained_bytes) node)
    <*> location ((#peek heapwalk_node, file) node) ((#peek heapwalk_node, line) node)
    <*> ((#peek heapwalk_node, label) node >>= maybePeek peekText)

peekNodes :: Int -> Ptr [Node] -> IO [Node]
peekNodes graph nodes = rows (peekNode graph) ((#peek heapwalk_nodes, count) nodes) ((#peek heapwalk_nodes, items) nodes)

peekEdge :: Int -> Ptr Edge -> IO Edge
peekEdge graph edge =
  Edge
    <$> ((#peek heapwalk_edge, source) edge >>= maybePeek (peekNode graph))
    <*> ((#peek heapwalk_edge, label) edge >>= peekText)
    <*> ((#peek heapwalk_edge, target) edge >>= peekNode graph)
    <*> (int <$> (#peek heapwalk_edge, count) edge)
    <*> (bool <$> (#peek heapwalk_edge, is_weak) edge)

peekPath :: Int -> Ptr Path -> IO Path
peekPath graph edges =
  Path
    <$> rows (peekEdge graph) ((#peek heapwalk_edges, count) edges) ((#peek heapwalk_edges, items) edges)
    <*> (fromSize <$> (#peek heapwalk_edges, omitted) edges)
    <*> ((#peek heapwalk_edges, text) edges >>= peekText)

peekCensus :: Ptr [CensusRow] -> IO [CensusRow]
peekCensus census = rows peekRow ((#peek heapwalk_census, count) census) ((#peek heapwalk_census, items) census)
  where
    peekRow :: Ptr CensusRow -> IO CensusRow
    peekRow row =
      uncurry CensusRow
        <$> ((#peek heapwalk_census_row, type_name) row >>= peekType)
        <*> location ((#peek heapwalk_census_row, file) row) ((#peek heapwalk_census_row, line) row)
        <*> (int <$> (#peek heapwalk_census_row, count) row)
        <*> (int <$> (#peek heapwalk_census_row, bytes) row)
        <*> (int <$> (#peek heapwalk_census_row, retained_bytes) row)

-- | A branch's depth and label, and what it leads to given its id and fields.
type Branch = (Int, String, Int -> [(String, Target)] -> Target)

peekTree :: Ptr Target -> IO Target
peekTree tree = do
  branches <- rows peekBranch ((#peek heapwalk_tree, count) tree) ((#peek heapwalk_tree, items) tree)
  pure (foldr (const . snd) Cut (fst (nest 0 (zip [0 ..] branches))))

-- | Takes the branches of one depth, each with the deeper ones that follow it.
nest :: Int -> [(Int, Branch)] -> ([(String, Target)], [(Int, Branch)])
nest depth ((index, (found, label, target)) : rest)
  | found == depth =
      let (fields, afterFields) = nest (depth + 1) rest
          (siblings, afterSiblings) = nest depth afterFields
       in ((label, target index fields) : siblings, afterSiblings)
nest _ rest = ([], rest)

peekBranch :: Ptr Branch -> IO Branch
peekBranch branch = do
  depth <- fromSize <$> (#peek heapwalk_branch, depth) branch
  label <- (#peek heapwalk_branch, label) branch >>= peekText
  shown <- (#peek heapwalk_branch, shown) branch :: IO Word32
  (,,) depth label <$> case shown of
    (#const HEAPWALK_SHOWN_CLOSURE) -> closure
    (#const HEAPWALK_SHOWN_AGAIN) -> leaf . SeenBefore . fromSize <$> (#peek heapwalk_branch, again) branch
    (#const HEAPWALK_SHOWN_SKIPPED) -> leaf . NotFollowed . enum <$> (#peek heapwalk_branch, skip_reason) branch
    (#const HEAPWALK_SHOWN_GAP) -> leaf . Unreadable <$> ((#peek heapwalk_branch, gap) branch >>= peekGap)
    _ -> pure (leaf Cut)
  where
    leaf :: Target -> Int -> [(String, Target)] -> Target
    leaf target _ _ = target

    closure :: IO (Int -> [(String, Target)] -> Target)
    closure = do
      name <- (#peek heapwalk_branch, type_name) branch >>= peekText
      kind <- enum <$> (#peek heapwalk_branch, kind) branch
      isStatic <- bool <$> (#peek heapwalk_branch, is_static) branch
      bytes <- int <$> (#peek heapwalk_branch, bytes) branch
      payloadBytes <- int <$> (#peek heapwalk_branch, payload_length) branch
      excerptLength <- fromSize <$> (#peek heapwalk_branch, excerpt_length) branch
      excerpt <- (#peek heapwalk_branch, excerpt) branch >>= peekArray excerptLength
      pure (\index -> Nested . Closure index name kind isStatic bytes payloadBytes excerpt)
