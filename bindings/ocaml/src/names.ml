type described = { value : Obj.t Weak.t; name : string; shape : Shape.t }

(* The latest first, and how many more may come before the dead are dropped. *)
let registry : (described list * int) Atomic.t = Atomic.make ([], 0)

let rec register (entry : described) : unit =
  let ((entries, room) as before) = Atomic.get registry in
  let after =
    if room > 0 then (entry :: entries, room - 1)
    else
      let alive = List.filter (fun entry -> Weak.check entry.value 0) entries in
      (entry :: alive, List.length alive)
  in
  if not (Atomic.compare_and_set registry before after) then register entry

let describe ?(name = "") ?(shape = Shape.any) (block : Obj.t) : unit =
  if Obj.is_int block then invalid_arg "Heapwalk: the value is no block, so describe what holds it";
  if not (Shape.fits shape block) then
    Printf.ksprintf invalid_arg "Heapwalk: the shape has no constructor with the value's tag %d and size %d"
      (Obj.tag block) (Obj.size block);
  let value = Weak.create 1 in
  Weak.set value 0 (Some block);
  register { value; name; shape }

let now () : Stubs.names =
  let entries = fst (Atomic.get registry) in
  let fields, number = Shape.table (List.rev_map (fun entry -> entry.shape) entries) in
  let alive entry = Option.map (fun block -> (entry.name, block, number entry.shape)) (Weak.get entry.value 0) in
  { fields; values = List.filter_map alive entries; calls = Allocations.calls () }

let units () : string array =
  match Stubs.linked_units () with
  | None -> [||]
  | Some marshalled ->
      let linked : (string * Obj.t * Obj.t * string list) list = Marshal.from_string marshalled 0 in
      Array.of_list (List.concat_map (fun (_, _, _, defined) -> defined) linked)
