-- | Shows a tree of closures in something close to Haskell's own syntax.
module HeapWalk.Internal.Render (renderClosure) where

import Data.Bits (shiftL, (.|.))
import Data.Char (chr, isAlphaNum, isUpper, toLower)
import Data.Int (Int16, Int32, Int64, Int8)
import Data.List (intersperse)
import Data.Word (Word16, Word32, Word64, Word8)
import GHC.Float (castWord32ToFloat, castWord64ToDouble)
import HeapWalk.Internal.Types

-- | The closure as an expression on one line, as far as it was copied.
--
-- * @_thunk@, @_fun@, @_mvar@ and the like stand for what has no syntax, and
--   are applied to what they hold.
-- * Unboxed fields follow the others, as words: @Bin 1 \'a\' Tip Tip 1#@.
-- * @x1\@(...)@ names a closure that is shown again as @x1@.
-- * @...@ is where the copy ends.
renderClosure :: Closure -> String
renderClosure top = target 0 (Nested top) ""
  where
    closures :: [Closure]
    closures = descendants top []

    -- One without pointers is shown again in full.
    leaves :: [(Int, Closure)]
    leaves = [(closureId closure, closure) | closure <- closures, null (closureFields closure)]

    names :: [(Int, String)]
    names = zip (filter (`elem` repeated) [closureId closure | closure <- closures, not (null (closureFields closure))]) variables
      where
        repeated = [number | closure <- closures, (_, SeenBefore number) <- closureFields closure]
        variables = ['x' : show number | number <- [1 :: Int ..]]

    -- The closure behind a field, unless it must be shown by its name.
    anonymous :: Target -> Maybe Closure
    anonymous (SeenBefore number) = lookup number leaves
    anonymous (Nested closure) = case (lookup (closureId closure) names, closureKind closure, closureFields closure) of
      (Just _, _, _) -> Nothing
      (_, KindIndirection, [(_, value)]) -> anonymous value
      _ -> Just closure
    anonymous _ = Nothing

    target :: Int -> Target -> ShowS
    target precedence field = case field of
      Nested closure -> case lookup (closureId closure) names of
        Just name -> showString name . showChar '@' . expression 11 closure
        Nothing -> expression precedence closure
      SeenBefore number -> maybe (maybe id showString (lookup number names)) (expression precedence) (lookup number leaves)
      NotFollowed _ -> showChar '_'
      Unreadable gap -> showChar '<' . showString (gapText gap) . showChar '>'
      Cut -> showString "..."

    expression :: Int -> Closure -> ShowS
    expression precedence closure = case (closureKind closure, unqualified (closureType closure), fields) of
      (KindIndirection, _, [value]) -> target precedence value
      (KindRecord, ":", [first, rest]) -> list precedence [first] rest
      (KindRecord, name, []) | Just literal <- boxed name (payloadWords closure) -> literal precedence
      (KindRecord, '(' : ',' : _, _) -> enclosed "(" ")" fields
      (KindRecord, name, _) -> application (prefixForm name) (map (target 11) fields ++ unboxed closure)
      (KindArray, _, _) -> enclosed "[|" "|]" fields
      (KindBytes, _, _) -> application "_bytes" [shows (closurePayloadBytes closure), excerpt closure]
      (KindThunk, _, _) -> application "_thunk" (map (target 11) fields)
      (KindVariable, name, _) -> application ('_' : map toLower name) [target 11 value | ("value", value) <- closureFields closure]
      (_, name, _) -> application ('_' : map toLower name) (map (target 11) fields)
      where
        fields = map snd (closureFields closure)
        application function arguments =
          showParen (precedence > 10 && not (null arguments)) (separated " " (showString function : arguments))

    -- Takes the elements so far, last first, and the tail.
    list :: Int -> [Target] -> Target -> ShowS
    list precedence before rest = case fmap (\cell -> (unqualified (closureType cell), map snd (closureFields cell))) (anonymous rest) of
      Just (":", [next, after]) -> list precedence (next : before) after
      Just ("[]", []) -> maybe (enclosed "[" "]" elements) shows (mapM character elements)
      _ -> showParen (precedence > 5) (separated " : " (map (target 6) elements ++ [target 5 rest]))
      where
        elements = reverse before

    character :: Target -> Maybe Char
    character field = case fmap (\closure -> (closureType closure, payloadWords closure)) (anonymous field) of
      Just (name, [word]) | unqualified name == "C#" -> toChar word
      _ -> Nothing

    enclosed :: String -> String -> [Target] -> ShowS
    enclosed open close fields = showString open . separated "," (map (target 0) fields) . showString close

descendants :: Closure -> [Closure] -> [Closure]
descendants closure rest = closure : foldr descendants rest [child | (_, Nested child) <- closureFields closure]

separated :: String -> [ShowS] -> ShowS
separated separator = foldr (.) id . intersperse (showString separator)

unqualified :: String -> String
unqualified name = case span (\c -> isAlphaNum c || c `elem` "_'") name of
  (first : _, '.' : rest@(_ : _)) | isUpper first -> unqualified rest
  _ -> name

prefixForm :: String -> String
prefixForm name@(':' : _) = "(" ++ name ++ ")"
prefixForm name = name

payloadWords :: Closure -> [Word64]
payloadWords = go . closurePayload
  where
    go :: [Word8] -> [Word64]
    go [] = []
    go bytes = foldr (\byte word -> word `shiftL` 8 .|. fromIntegral byte) 0 (take 8 bytes) : go (drop 8 bytes)

-- | A static constructor without pointers is taken to have no field: those
-- that have none are padded with a word that means nothing.
unboxed :: Closure -> [ShowS]
unboxed closure
  | closureStatic closure && null (closureFields closure) && closurePayloadBytes closure == 8 = []
  | otherwise = [showsPrec 11 (fromIntegral word :: Int64) . showChar '#' | word <- payloadWords closure] ++ [showString "..." | isCut closure]

excerpt :: Closure -> ShowS
excerpt closure = shows (map (chr . fromIntegral) (closurePayload closure)) . showString (if isCut closure then "..." else "")

isCut :: Closure -> Bool
isCut closure = closurePayloadBytes closure > length (closurePayload closure)

toChar :: Word64 -> Maybe Char
toChar word = if point <= 0x10ffff then Just (chr (fromIntegral point)) else Nothing
  where
    point = fromIntegral word :: Word32

-- | The literal for a box around one machine value, given a precedence.
boxed :: String -> [Word64] -> Maybe (Int -> ShowS)
boxed name [word] = case name of
  "C#" -> literal <$> toChar word
  "D#" -> Just (literal (castWord64ToDouble word))
  "F#" -> Just (literal (castWord32ToFloat (fromIntegral word)))
  "I8#" -> Just (literal (fromIntegral word :: Int8))
  "I16#" -> Just (literal (fromIntegral word :: Int16))
  "I32#" -> Just (literal (fromIntegral word :: Int32))
  "W8#" -> Just (literal (fromIntegral word :: Word8))
  "W16#" -> Just (literal (fromIntegral word :: Word16))
  "W32#" -> Just (literal (fromIntegral word :: Word32))
  _
    | name `elem` ["I#", "I64#", "IS", "S#"] -> Just (literal (fromIntegral word :: Int64))
    | name `elem` ["W#", "W64#", "NS", "NatS#"] -> Just (literal word)
    | otherwise -> Nothing
  where
    literal :: Show a => a -> Int -> ShowS
    literal = flip showsPrec
boxed _ _ = Nothing
