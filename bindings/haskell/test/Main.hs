module Main (main) where

import qualified ClosureTypes
import GHC.IO.Encoding (setLocaleEncoding, utf8)
import Harness (runTests)
import qualified Interface
import qualified RandomHeaps
import qualified Reports
import qualified Sizes
import qualified WholeHeap

main :: IO ()
main = do
  setLocaleEncoding utf8
  runTests (concat [Sizes.tests, ClosureTypes.tests, RandomHeaps.tests, Interface.tests, WholeHeap.tests, Reports.tests])
