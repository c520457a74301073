open Check

type _ Effect.t += Pause : unit Effect.t

(* Runs `body` up to its first pause. *)
let paused (body : unit -> unit) : (unit, unit) Effect.Deep.continuation =
  let saved = ref None in
  let effc (type a) (performed : a Effect.t) : ((a, unit) Effect.Deep.continuation -> unit) option =
    match performed with
    | Pause -> Some (fun (continuation : (unit, unit) Effect.Deep.continuation) -> saved := Some continuation)
    | _ -> None
  in
  Effect.Deep.try_with body () { effc };
  Option.get !saved

(* Each of its frames holds so many bytes. Every tenth begins a stack of its own, and has an exception handler. *)
let rec descend (depth : int) (bytes : int) : unit =
  let own = Bytes.create bytes in
  let deeper () = descend (depth - 1) bytes in
  if depth = 1 then Effect.perform Pause
  else if depth mod 10 = 0 then try Effect.Deep.try_with deeper () { effc = (fun _ -> None) } with Exit -> ()
  else deeper ();
  ignore (Sys.opaque_identity own)

let continuations () =
  let open Heapwalk in
  let before = Runtime_roots.live_bytes () in
  let small = paused (fun () -> descend 100 7) in
  let between = Runtime_roots.live_bytes () in
  let large = paused (fun () -> descend 100 1007) in
  let by_collector = Runtime_roots.live_bytes () - between - (between - before) in
  let size = measure large in
  string "a continuation's gaps" "" (String.concat "\n" (gaps size));
  int "what its frames hold" 100_000 (bytes size - bytes (measure small));
  int "by the collector" by_collector 100_000;
  bool "its eleven stacks" true (external_bytes size > 11 * 256);
  let path = Graph.(path (List.hd (largest (capture_with_names [ root large ]) ~limit:1))) in
  if Runtime_roots.is_native then
    string "a frame's function" "root -> continuation\n(in Effects.descend) -> string" (Path.to_string path);
  List.iter (fun continuation -> Effect.Deep.continue continuation ()) [ small; large ];
  words "one that was resumed" 3 large

(* Another domain resumes each continuation, and frees its stacks, while this one reads them. *)
let resumed_meanwhile () =
  let shared = Atomic.make (paused (fun () -> descend 30 7)) and is_over = Atomic.make false in
  let resume () =
    while not (Atomic.get is_over) do
      Effect.Deep.continue (Atomic.exchange shared (paused (fun () -> descend 30 7))) ()
    done
  in
  let whole = Heapwalk.(bytes (measure (Atomic.get shared))) and resumer = Domain.spawn resume in
  let is_honest _ =
    let size = Heapwalk.measure (Atomic.get shared) in
    Heapwalk.((not (is_complete size)) || bytes size = 24 || bytes size = whole)
  in
  bool "all of a stack, none of it, or a gap" true (List.for_all is_honest (List.init 5000 Fun.id));
  Atomic.set is_over true;
  Domain.join resumer

let domains () =
  let is_over = Atomic.make false and changing = ref [] in
  let churn () =
    while not (Atomic.get is_over) do
      changing := cells 1000
    done
  in
  let walk () =
    List.init 300 (fun _ ->
        let own = Heapwalk.measure (cells 1000) and other = Heapwalk.measure changing in
        let graph = Heapwalk.(Graph.capture [ root changing ]) in
        Heapwalk.(bytes own = 24_000 && is_complete other && bytes other <= 24_016 && Graph.census graph <> []))
    |> List.for_all Fun.id
  in
  let churner = Domain.spawn churn and walker = Domain.spawn walk in
  bool "walks beside a busy domain" true (walk ());
  bool "and from another" true (Domain.join walker);
  Atomic.set is_over true;
  Domain.join churner

let run () =
  continuations ();
  resumed_meanwhile ();
  if Runtime_roots.is_native then domains ();
  Runtime_roots.beside "domains" (fun work ->
      let domain = Domain.spawn work in
      fun () -> Domain.join domain);
  if Runtime_roots.is_native then Sampling.run ~elsewhere:(fun work -> Domain.join (Domain.spawn work))
