module Stacks = Map.Make (struct
  type t = Printexc.raw_backtrace_entry array

  let compare = compare
end)

(* The runtime keeps this beside each sampled block, where samples.c knows it by its upper half. *)
let marked (stack : int) : int = (0x6865617 lsl 32) lor stack
let is_on = Atomic.make false

(* How many stacks have been seen, and the number of each, from 1. Any domain may add one. *)
let known : (int * int Stacks.t) Atomic.t = Atomic.make (0, Stacks.empty)

let tables () : Stubs.root list = if Atomic.get is_on then [ ("stacks", Obj.repr known) ] else []

let rec number_of (entries : Stacks.key) : int =
  let ((count, stacks) as before) = Atomic.get known in
  match Stacks.find_opt entries stacks with
  | Some stack -> stack
  | None ->
      let stack = count + 1 in
      if Atomic.compare_and_set known before (stack, Stacks.add entries stack stacks) then stack else number_of entries

let start ?(sampling_rate = 1e-3) ?(depth = 16) () : unit =
  if not (sampling_rate > 0. && sampling_rate <= 1.) then invalid_arg "Heapwalk: sampling_rate is not above 0 and at most 1";
  if depth < 1 then invalid_arg "Heapwalk: depth is not above 0";
  if Sys.ocaml_version >= "5" && Sys.ocaml_version < "5.3" then failwith "Heapwalk: OCaml 5.0 to 5.2 have no Gc.Memprof";
  let sampled (block : Gc.Memprof.allocation) = Some (marked (number_of (Printexc.raw_backtrace_entries block.callstack))) in
  let tracker = { Gc.Memprof.null_tracker with alloc_minor = sampled; alloc_major = sampled; promote = Option.some } in
  ignore (Gc.Memprof.start ~sampling_rate ~callstack_size:depth tracker);
  Atomic.set is_on true

let stop () : unit =
  if Atomic.exchange is_on false then (
    Gc.Memprof.stop ();
    (* OCaml 5 keeps the samples, so no number may come again. *)
    Atomic.set known (fst (Atomic.get known), Stacks.empty))

let calls_of ((entries, stack) : Stacks.key * int) : Stubs.call list =
  let call (slot : Printexc.backtrace_slot) : Stubs.call =
    let source, line =
      match Printexc.Slot.location slot with Some at -> (at.filename, at.line_number) | None -> ("", 0)
    in
    { caller = Option.value (Printexc.Slot.name slot) ~default:""; source; stack; line }
  in
  let slots entry = Option.fold ~none:[] ~some:Array.to_list (Printexc.backtrace_slots_of_raw_entry entry) in
  List.rev_map call (List.concat_map slots (Array.to_list entries))

let calls () : Stubs.call list =
  let stacks = if Atomic.get is_on then Stacks.bindings (snd (Atomic.get known)) else [] in
  List.concat_map calls_of (List.sort (fun (_, one) (_, other) -> compare one other) stacks)
