{-# LANGUAGE CPP #-}
{-# LANGUAGE TemplateHaskell #-}
{-# OPTIONS_GHC -fobject-code #-}

-- | Carries the C library, if @configure@ has built it, as one object file. GHC merges that
-- with this module's own. So it is in every form of the package, static, shared or profiled,
-- and neither the linker nor GHCi has another file to find.
module HeapWalk.Internal.Engine () where

{- HLINT ignore "Unused LANGUAGE pragma" -}

#ifdef HEAPWALK_ENGINE
import Language.Haskell.TH.Syntax (ForeignSrcLang (RawObject), addDependentFile, addForeignFilePath)

[] <$ (addDependentFile HEAPWALK_ENGINE >> addForeignFilePath RawObject HEAPWALK_ENGINE)
#endif
