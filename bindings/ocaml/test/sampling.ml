(* Allocation sites. The compiler's own __LINE__ is the oracle. Bytecode with its runtime linked in has no lines. *)

open Check
open Heapwalk

let[@inline never] pair key = (Obj.repr (Sys.opaque_identity (key, key)), __LINE__)
let[@inline never] large key = (Obj.repr (Sys.opaque_identity (Array.make 1000 key)), __LINE__)

let site (value : Obj.t) : string =
  match Node.allocated_at (List.hd (Graph.largest (Graph.capture_with_names [ root value ]) ~limit:1)) with
  | Some (file, line) -> Printf.sprintf "%s:%d" (Filename.basename file) line
  | None -> "none"

let has_site (name : string) ((value, line) : Obj.t * int) : unit =
  string name (Printf.sprintf "sampling.ml:%d" line) (site value)

(* `elsewhere` runs a function on another thread or domain. *)
let run ~(elsewhere : (unit -> Obj.t * int) -> Obj.t * int) : unit =
  let early, _ = pair n in
  Allocations.start ~sampling_rate:1. ~depth:2 ();
  let young = pair n and major = large n and foreign = elsewhere (fun () -> pair n) in
  has_site "a young block" young;
  Gc.compact ();
  has_site "once it has moved" young;
  has_site "a large one" major;
  has_site "one from elsewhere" foreign;
  string "one from before" "none" (site early);
  Allocations.stop ();
  string "after the end" "none" (site (fst young));
  contains "a bad rate" "sampling_rate" (try Allocations.start ~sampling_rate:0. (); "" with Invalid_argument message -> message)
