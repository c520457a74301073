let passed = ref 0
let failed = ref 0

let equal show name expected found =
  if expected = found then incr passed
  else (
    incr failed;
    Printf.printf "FAILED %s: %s, not %s\n%!" name (show found) (show expected))

let int = equal string_of_int
let bool = equal string_of_bool
let string = equal (Printf.sprintf "%S")

let contains name part text =
  let rec from index =
    index + String.length part <= String.length text
    && (String.sub text index (String.length part) = part || from (index + 1))
  in
  string name (if from 0 then text else "something with " ^ part) text

(* On the heap, and complete. *)
let words name expected value =
  let size = Heapwalk.measure value in
  int name (8 * expected) (Heapwalk.bytes size);
  string (name ^ ", gaps") "" (String.concat "\n" (Heapwalk.gaps size))

let is_ocaml_4 = Sys.ocaml_version < "5"
let n = Sys.opaque_identity 7
let cells count = List.init count (fun index -> index + n)

let report () =
  Printf.printf "%d passed, %d failed\n" !passed !failed;
  exit (min !failed 1)
