(* Two domains walk and allocate for so many seconds. scripts/soak runs it. *)

module Table = Map.Make (Int)

let busy : string list Table.t Atomic.t = Atomic.make Table.empty

let run (finish : float) () : int =
  let still = List.init 10_000 Sys.opaque_identity and walks = ref 0 in
  while Unix.gettimeofday () < finish do
    for number = !walks to !walks + 2000 do
      Atomic.set busy (Table.add (number mod 5000) (List.init 10 string_of_int) (Atomic.get busy))
    done;
    assert (Heapwalk.(bytes (measure still)) = 240_000);
    assert (Heapwalk.(is_complete (retained ~besides:[ root still ] (Atomic.get busy))));
    assert (Heapwalk.(Graph.census (Graph.capture [ root busy ])) <> []);
    walks := !walks + 3
  done;
  !walks

let () =
  let finish = Unix.gettimeofday () +. float_of_string Sys.argv.(1) in
  let other = Domain.spawn (run finish) in
  let walks = run finish () in
  Printf.printf "%d walks\n" (walks + Domain.join other)
