module Stacks = Map.Make (struct
  type t = Printexc.raw_backtrace_entry array

  let compare = compare
end)

(* The runtime keeps one of these beside each sampled block, where samples.c finds it by its mark. *)
type sample = { mark : int; stack : int }

let mark = 0x68656170
let is_on = Atomic.make false

(* How many stacks have been seen, and what stands for each. Any domain may add one. *)
let known : (int * sample Stacks.t) Atomic.t = Atomic.make (0, Stacks.empty)

let rec sample_of (entries : Stacks.key) : sample =
  let ((count, stacks) as before) = Atomic.get known in
  match Stacks.find_opt entries stacks with
  | Some sample -> sample
  | None ->
      let sample = { mark; stack = count + 1 } in
      if Atomic.compare_and_set known before (sample.stack, Stacks.add entries sample stacks) then sample
      else sample_of entries

let start ?(sampling_rate = 1e-3) ?(depth = 16) () : unit =
  if not (sampling_rate > 0. && sampling_rate <= 1.) then invalid_arg "Heapwalk: sampling_rate is not above 0 and at most 1";
  if depth < 1 then invalid_arg "Heapwalk: depth is not above 0";
  if Sys.ocaml_version >= "5" && Sys.ocaml_version < "5.3" then failwith "Heapwalk: OCaml 5.0 to 5.2 have no Gc.Memprof";
  let sampled (block : Gc.Memprof.allocation) = Some (sample_of (Printexc.raw_backtrace_entries block.callstack)) in
  let tracker = { Gc.Memprof.null_tracker with alloc_minor = sampled; alloc_major = sampled; promote = Option.some } in
  ignore (Gc.Memprof.start ~sampling_rate ~callstack_size:depth tracker);
  Atomic.set is_on true

let stop () : unit = if Atomic.exchange is_on false then Gc.Memprof.stop ()

let calls_of ((entries, sample) : Stacks.key * sample) : Stubs.call list =
  let call (slot : Printexc.backtrace_slot) : Stubs.call =
    let source, line =
      match Printexc.Slot.location slot with Some at -> (at.filename, at.line_number) | None -> ("", 0)
    in
    { caller = Option.value (Printexc.Slot.name slot) ~default:""; source; stack = sample.stack; line }
  in
  let slots entry = Option.fold ~none:[] ~some:Array.to_list (Printexc.backtrace_slots_of_raw_entry entry) in
  List.rev_map call (List.concat_map slots (Array.to_list entries))

let calls () : Stubs.call list =
  let stacks = if Atomic.get is_on then Stacks.bindings (snd (Atomic.get known)) else [] in
  List.concat_map calls_of (List.sort (fun (_, one) (_, other) -> compare one.stack other.stack) stacks)
