{-# LANGUAGE ConstraintKinds #-}
{-# LANGUAGE DataKinds #-}
{-# LANGUAGE FlexibleContexts #-}
{-# LANGUAGE FlexibleInstances #-}
{-# LANGUAGE KindSignatures #-}
{-# LANGUAGE ScopedTypeVariables #-}
{-# LANGUAGE TypeOperators #-}

-- | The names of a record's fields, from its 'Generic' instance. GHC keeps none in the heap.
module HeapWalk.Internal.Fields (nameFields, HasFields) where

#include <heapwalk_packages.h>

import Control.Monad (forM_)
import Data.Char (isDigit)
import Data.Kind (Type)
import Data.List (dropWhileEnd)
import Data.Maybe (fromMaybe)
import Data.Typeable
import Foreign
import Foreign.C
import GHC.Generics
import HeapWalk.Internal.Walk

foreign import ccall unsafe "heapwalk_ghc_name_fields" c_name_fields :: Ptr CWalker -> CString -> Ptr Field -> CSize -> IO Int32

-- | Holds for a type that derives 'Generic'. Any type variable in it must be 'Typeable'.
type HasFields a = (Generic a, Declared (Rep a))

-- | From now on, paths show the fields of this type by name, and 'HeapWalk.optSkipFields'
-- takes those names. Call it once for each record, for example at the start of @main@.
--
-- > data Server = Server {sessions :: TVar (Map Int Session), port :: !Int} deriving Generic
-- >
-- > nameFields (Proxy :: Proxy Server)
--
-- A strict field that GHC has unpacked may have left any number of pointers in the record.
-- That number is known for the usual types. Between two fields of other types, a
-- pointer that could belong to more than one field keeps its number.
nameFields :: forall a proxy. HasFields a => proxy a -> IO ()
nameFields _ = changeBaseWalker $ \walker ->
  forM_ (records (Proxy :: Proxy (Rep a))) $ \(constructor, fields) ->
    withText constructor $ \name -> withFields fields $ \array ->
      c_name_fields walker name array (count (length fields)) >>= checkStatus

-- | A name, and how many of its closure's pointers the field has, if that is known.
data Field = Field String (Maybe Int32)

withFields :: [Field] -> (Ptr Field -> IO a) -> IO a
withFields fields use =
  withMany withText [name | Field name _ <- fields] $ \names -> allocaBytes (length fields * size) $ \array -> do
    forM_ (zip3 [0 ..] names fields) $ \(index, name, Field _ pointers) -> do
      let field = array `plusPtr` (index * size)
      (#poke heapwalk_ghc_field, struct_size) field (count size :: CSize)
      (#poke heapwalk_ghc_field, name) field name
      (#poke heapwalk_ghc_field, pointers) field (fromMaybe (-1) pointers)
    use array
  where
    size :: Int
    size = #size heapwalk_ghc_field

class Declared (rep :: Type -> Type) where
  -- | Each constructor that has named fields, spelled as in its info table.
  records :: Proxy rep -> [(String, [Field])]

instance (Datatype meta, Constructors rep) => Declared (D1 meta rep) where
  records _ =
    [ (packageName datatype ++ ":" ++ moduleName datatype ++ "." ++ name, fields)
    | (name, fields) <- constructors (Proxy :: Proxy rep)
    ]
    where
      datatype = About :: About meta rep ()

-- | Stands for a type's metadata, whose classes want a value that they never look at.
data About (meta :: Meta) (rep :: Type -> Type) a = About

class Constructors (rep :: Type -> Type) where
  constructors :: Proxy rep -> [(String, [Field])]

instance Constructors V1 where
  constructors _ = []

instance (Constructors left, Constructors right) => Constructors (left :+: right) where
  constructors _ = constructors (Proxy :: Proxy left) ++ constructors (Proxy :: Proxy right)

instance (Constructor meta, Fields rep) => Constructors (C1 meta rep) where
  constructors _ = [(conName constructor, fieldsOf (Proxy :: Proxy rep)) | conIsRecord constructor]
    where
      constructor = About :: About meta rep ()

class Fields (rep :: Type -> Type) where
  fieldsOf :: Proxy rep -> [Field]

instance Fields U1 where
  fieldsOf _ = []

instance (Fields left, Fields right) => Fields (left :*: right) where
  fieldsOf _ = fieldsOf (Proxy :: Proxy left) ++ fieldsOf (Proxy :: Proxy right)

instance (Selector meta, Typeable a) => Fields (S1 meta (K1 tag a)) where
  fieldsOf _ = [Field (selName selector) pointers]
    where
      selector = About :: About meta (K1 tag a) ()
      pointers = case selDecidedStrictness selector of
        DecidedUnpack -> unpackedPointers (typeRepTyCon (typeRep (Proxy :: Proxy a)))
        _ -> Just 1

-- | A machine word, such as an @Int##@.
instance Selector meta => Fields (S1 meta (URec a)) where
  fieldsOf _ = [Field (selName (About :: About meta (URec a) ())) (Just 0)]

-- | How many pointers are left of a standard type once it is unpacked.
unpackedPointers :: TyCon -> Maybe Int32
unpackedPointers found
  | dropWhileEnd (== '-') (takeWhile (not . isDigit) (tyConPackage found)) `notElem` standard = Nothing
  | tyConName found `elem` numbers = Just 0
  | tyConName found `elem` boxes = Just 1
  -- The lazy types of these names have several constructors.
  | tyConModule found `elem` ["Data.Text.Internal", "Data.ByteString.Internal", "Data.ByteString.Internal.Type"] =
      if tyConName found `elem` ["Text", "ByteString"] then Just 1 else Nothing
  | otherwise = Nothing
  where
    standard, numbers, boxes :: [String]
    standard = ["ghc-prim", "base", "ghc-internal", "bytestring", "text"]
    numbers = words "Int Int8 Int16 Int32 Int64 Word Word8 Word16 Word32 Word64 Char Double Float Ptr FunPtr CInt Fd"
    boxes = words "IORef STRef MVar TVar ThreadId Weak ForeignPtr ByteArray ShortByteString"
