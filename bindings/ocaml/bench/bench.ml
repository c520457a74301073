(* Times Heapwalk.measure beside Obj.reachable_words and one major collection, on
   the heap that the argument names. Each heap gets a process of its own. *)

module Int_map = Map.Make (Int)

type node = { mutable a : node; mutable b : node; mutable c : node }

let scattered (count : int) : int array =
  let order = Array.init count Fun.id in
  for index = count - 1 downto 1 do
    let other = Random.int (index + 1) and own = order.(index) in
    order.(index) <- order.(other);
    order.(other) <- own
  done;
  order

(* A ring in a scattered order, with two more edges from each node to any. *)
let graph (count : int) : node =
  let rec blank = { a = blank; b = blank; c = blank } in
  let nodes = Array.init count (fun _ -> { blank with a = blank }) and order = scattered count in
  order
  |> Array.iteri (fun place index ->
         nodes.(index).a <- nodes.(order.((place + 1) mod count));
         nodes.(index).b <- nodes.(Random.int count);
         nodes.(index).c <- nodes.(Random.int count));
  nodes.(0)

let heap : string -> Obj.t = function
  | "list" -> Obj.repr (List.init 5_000_000 Fun.id)
  | "Map" -> Obj.repr (Array.fold_left (fun map key -> Int_map.add key key map) Int_map.empty (scattered 1_000_000))
  | "Hashtbl" ->
      let table = Hashtbl.create 16 in
      Array.iter (fun key -> Hashtbl.add table key key) (scattered 1_000_000);
      Obj.repr table
  | "graph" -> Obj.repr (graph 2_000_000)
  | other -> invalid_arg other

let seconds (work : unit -> 'a) : float =
  let start = Unix.gettimeofday () in
  ignore (Sys.opaque_identity (work ()));
  Unix.gettimeofday () -. start

let () =
  Gc.set { (Gc.get ()) with max_overhead = 1_000_000 };
  let value = heap Sys.argv.(1) in
  Gc.full_major ();
  assert (Heapwalk.bytes (Heapwalk.measure value) = 8 * Obj.reachable_words value);
  let rounds =
    List.init 5 (fun _ ->
        let theirs = seconds (fun () -> Obj.reachable_words value) in
        let ours = seconds (fun () -> Heapwalk.measure value) in
        Gc.major ();
        (ours, theirs, seconds Gc.major))
  in
  let median figure = List.nth (List.sort compare (List.map figure rounds)) 2 in
  Printf.printf "OCaml %-8s%-9s%6.1f ns an object, %4.1f times as fast as reachable_words, %.2f major collections\n"
    Sys.ocaml_version Sys.argv.(1)
    (median (fun (ours, _, _) -> ours *. 1e9 /. float (Heapwalk.objects (Heapwalk.measure value))))
    (median (fun (ours, theirs, _) -> theirs /. ours))
    (median (fun (ours, _, major) -> ours /. major))
