(* The whole heap. The collector is the oracle. *)

open Check
open Heapwalk

let is_native = Sys.backend_type = Native
let kept : bytes list ref = ref []

let live_bytes () : int =
  Gc.full_major ();
  Gc.full_major ();
  8 * (Gc.stat ()).live_words

(* The name of the root that keeps a weak array's value alive. *)
let holder (weak : bytes Weak.t) : string =
  match path_to ~from:[ root whole_heap ] (Option.get (Weak.get weak 0)) with
  | Some path -> Path.label (List.hd (Path.steps path))
  | None -> "nothing"

let[@inline never] given_to (keep : bytes -> unit) : bytes Weak.t =
  let weak = Weak.create 1 and value = Bytes.create 100_000 in
  Weak.set weak 0 (Some value);
  keep value;
  weak

let totals () =
  let change work =
    let ours = bytes (measure whole_heap) and theirs = live_bytes () in
    work ();
    (bytes (measure whole_heap) - ours, live_bytes () - theirs)
  in
  ignore (change ignore);
  let ours, theirs = change (fun () -> kept := List.init 1000 (fun _ -> Bytes.create 999)) in
  int "what the heap gained" (1000 * (24 + 1008)) ours;
  int "by the collector" theirs ours;
  int "retained against all roots" ours (bytes (retained ~besides:[ root whole_heap ] !kept));
  let live = live_bytes () and size = measure whole_heap in
  string "no gaps" "" (String.concat "\n" (gaps size));
  (* The runtime keeps a few tables of its own on the heap, and the call has its arguments. *)
  bool (Printf.sprintf "%d bytes, of %d live" (bytes size) live) true (abs (live - bytes size) < 8192);
  kept := []

let roots () =
  string "a module" (if is_native then "Runtime_roots" else "globals") (holder (given_to (fun value -> kept := [ value ])));
  describe ~name:"kept" kept;
  let path = Path.to_string (Option.get (path_to ~from:[ root whole_heap ] (List.hd !kept))) in
  contains "a global's name" (if is_native then "Runtime_roots -> module Runtime_roots\nkept -> " else "\nkept -> ") path;
  kept := [];
  (* A bytecode stack has the arguments of the call. *)
  if is_native then (
    string "C" "<C root>" (holder (given_to (Callback.register "kept")));
    Callback.register "kept" ();
    string "a finaliser" "<finaliser>" (holder (given_to (fun value -> Gc.finalise (fun _ -> ignore (Sys.opaque_identity value)) kept)));
    let local = Sys.opaque_identity (ref Bytes.empty) in
    let weak = given_to (( := ) local) in
    string "the stack" "<stack>" (holder weak);
    ignore (Sys.opaque_identity local);
    let unheld = Bytes.create n in
    bool "garbage" true (Option.is_none (path_to ~from:[ root whole_heap ] unheld)))

(* `spawn` runs its argument elsewhere, and gives the way to wait for that. *)
let beside (name : string) (spawn : (unit -> unit) -> unit -> unit) : unit =
  let ready = Atomic.make 0 and is_over = Atomic.make false and before = bytes (measure whole_heap) in
  let hold (pass_time : unit -> unit) () =
    let own = Bytes.create 10_000_000 in
    Atomic.incr ready;
    while not (Atomic.get is_over) do
      pass_time ()
    done;
    ignore (Sys.opaque_identity own)
  in
  let busy () = ignore (Sys.opaque_identity (cells 100)); Thread.yield () in
  let asking () = ignore (measure whole_heap); Thread.delay 0.001 in
  let joins = List.map (fun work -> spawn (hold work)) [ busy; asking; (fun () -> Thread.delay 0.01) ] in
  while Atomic.get ready < 3 do
    Thread.delay 0.001
  done;
  let has_all _ =
    let size = Graph.size (Graph.capture [ root whole_heap ]) in
    is_complete size && (bytes size - before + 5_000_000) / 10_000_000 = 3
  in
  bool ("the stacks of " ^ name) true (List.for_all has_all (List.init 20 Fun.id));
  let path = Filename.temp_file "heap" ".heapwalk" in
  Background.wait (snapshot_in_background path whole_heap);
  bool ("a snapshot in the background beside " ^ name) true (List.hd (Watching.totals ~path ()) > 30_000_000);
  Sys.remove path;
  Atomic.set is_over true;
  List.iter (fun join -> join ()) joins

let run () =
  totals ();
  roots ();
  beside "threads" (fun work ->
      let thread = Thread.create work () in
      fun () -> Thread.join thread)
