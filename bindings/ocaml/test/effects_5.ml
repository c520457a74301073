open Check

type _ Effect.t += Pause : unit Effect.t

let continuations () =
  let saved : (unit, unit) Effect.Deep.continuation option ref = ref None in
  let body () =
    let list = cells 1000 in
    Effect.perform Pause;
    ignore (Sys.opaque_identity list)
  in
  let effc (type a) (performed : a Effect.t) : ((a, unit) Effect.Deep.continuation -> unit) option =
    match performed with Pause -> Some (fun continuation -> saved := Some continuation) | _ -> None
  in
  Effect.Deep.try_with body () { effc };
  let continuation = Option.get !saved in
  let size = Heapwalk.measure continuation in
  int "a continuation" 24 (Heapwalk.bytes size);
  contains "its stack is a gap" "unknown size" (Heapwalk.to_string size);
  contains "which fails an assertion" "could not be measured whole"
    (try Heapwalk.assert_size ~at_most:1000 continuation; "" with Heapwalk.Too_large message -> message);
  Effect.Deep.continue continuation ();
  words "one that was resumed" 3 continuation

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
  domains ()
