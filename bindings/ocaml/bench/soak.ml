(* Two domains walk and allocate for so many seconds. With a file's name after that,
   a watcher takes snapshots of the whole heap instead. scripts/soak runs it. *)

module Table = Map.Make (Int)

let busy : string list Table.t Atomic.t = Atomic.make Table.empty

let change (number : int) : unit =
  Atomic.set busy (Table.add (number mod 5000) (List.init 10 string_of_int) (Atomic.get busy))

let change_slowly (finish : float) () : unit =
  let number = ref 0 in
  while Unix.gettimeofday () < finish do
    change !number;
    incr number;
    Unix.sleepf 0.002
  done

let run (finish : float) () : int =
  let still = List.init 10_000 Sys.opaque_identity and walks = ref 0 in
  while Unix.gettimeofday () < finish do
    for number = !walks to !walks + 2000 do
      change number
    done;
    assert (Heapwalk.(bytes (measure still)) = 240_000);
    assert (Heapwalk.(is_complete (retained ~besides:[ root still ] (Atomic.get busy))));
    assert (Heapwalk.(Graph.census (Graph.capture [ root busy ])) <> []);
    walks := !walks + 3
  done;
  !walks

let () =
  let finish = Unix.gettimeofday () +. float_of_string Sys.argv.(1) in
  match Sys.argv with
  | [| _; _; file |] ->
      let watcher = Heapwalk_watch.start ~every:1. file Heapwalk.whole_heap in
      let other = Domain.spawn (change_slowly finish) in
      change_slowly finish ();
      Domain.join other;
      Heapwalk_watch.stop watcher
  | _ ->
      let other = Domain.spawn (run finish) in
      let walks = run finish () in
      Printf.printf "%d walks\n" (walks + Domain.join other)
