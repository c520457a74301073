(* Times Heapwalk.measure beside Obj.reachable_words and one major collection, on
   the heap that the arguments name, such as `Map scattered` or `Map built`.
   Each heap gets a process of its own. *)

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

(* A ring in this order, with two more edges from each node to any. *)
let graph (order : int array) : node =
  let count = Array.length order in
  let rec blank = { a = blank; b = blank; c = blank } in
  let nodes = Array.init count (fun _ -> { blank with a = blank }) in
  order
  |> Array.iteri (fun place index ->
         nodes.(index).a <- nodes.(order.((place + 1) mod count));
         nodes.(index).b <- nodes.(Random.int count);
         nodes.(index).c <- nodes.(Random.int count));
  nodes.(0)

let closures (key : int) : (int -> int) * (int -> int) =
  let rec even n = if n = 0 then key else odd (n - 1) and odd n = if n = 0 then -key else even (n - 1) in
  (even, odd)

(* `order` gives the keys, and so the order in which the blocks are made. *)
let heap (order : int -> int array) : string -> Obj.t =
  let map_of make = Obj.repr (Array.fold_left (fun map key -> Int_map.add key (make key) map) Int_map.empty (order 1_000_000)) in
  function
  | "list" -> Obj.repr (List.init 5_000_000 Fun.id)
  | "Map" -> map_of Fun.id
  | "strings" -> map_of string_of_int
  | "closures" -> map_of closures
  | "Hashtbl" ->
      let table = Hashtbl.create 16 in
      Array.iter (fun key -> Hashtbl.add table key key) (order 1_000_000);
      Obj.repr table
  | "graph" -> Obj.repr (graph (order 2_000_000))
  | other -> invalid_arg other

let seconds (work : unit -> 'a) : float =
  let start = Unix.gettimeofday () in
  ignore (Sys.opaque_identity (work ()));
  Unix.gettimeofday () -. start

let () =
  Gc.set { (Gc.get ()) with max_overhead = 1_000_000 };
  let value = heap (if Sys.argv.(2) = "scattered" then scattered else fun count -> Array.init count Fun.id) Sys.argv.(1) in
  Gc.full_major ();
  assert (Heapwalk.bytes (Heapwalk.measure value) = 8 * Obj.reachable_words value);
  let rounds =
    List.init 5 (fun _ ->
        let theirs = seconds (fun () -> Obj.reachable_words value) in
        let ours = seconds (fun () -> Heapwalk.measure value) in
        Gc.major ();
        (ours, theirs, seconds Gc.major))
  in
  let least figure = List.fold_left Float.min infinity (List.map figure rounds) in
  let ours = least (fun (ours, _, _) -> ours) in
  Printf.printf "OCaml %-8s%-9s%-10s%6.1f ns an object, %4.1f times as fast as reachable_words, %.2f major collections\n"
    Sys.ocaml_version Sys.argv.(1) Sys.argv.(2)
    (ours *. 1e9 /. float (Heapwalk.objects (Heapwalk.measure value)))
    (least (fun (_, theirs, _) -> theirs) /. ours)
    (ours /. least (fun (_, _, major) -> major))
