(* The longest stall of a thread that wakes every millisecond, beside a snapshot of 1 GB. *)

let stall (work : unit -> unit) : float =
  let is_done = Atomic.make false and longest = ref 0. in
  let rec tick (last : float) : unit =
    Thread.delay 0.001;
    let now = Unix.gettimeofday () in
    longest := Float.max !longest (now -. last);
    if not (Atomic.get is_done) then tick now
  in
  let ticker = Thread.create (fun () -> tick (Unix.gettimeofday ())) () in
  Thread.delay 0.02;
  work ();
  Atomic.set is_done true;
  Thread.join ticker;
  !longest *. 1e3

let () =
  let cache = Array.init 8_000_000 (fun _ -> String.make 111 'x') and path = Filename.temp_file "pause" ".heapwalk" in
  Gc.full_major ();
  let ways =
    [
      ("fork", fun () -> if Unix.fork () = 0 then Unix._exit 0 else ignore (Unix.wait ()));
      ("blocking", fun () -> Heapwalk.snapshot path cache);
      ("background", fun () -> Heapwalk.(Background.wait (snapshot_in_background path cache)));
    ]
  in
  let rounds = List.init 5 (fun _ -> List.map (fun (_, work) -> let found = stall work in Gc.full_major (); found) ways) in
  let least = List.fold_left (List.map2 Float.min) (List.hd rounds) rounds in
  Printf.printf "OCaml %s: %s\n" Sys.ocaml_version
    (String.concat ", " (List.map2 (fun (name, _) -> Printf.sprintf "%s %.0f ms" name) ways least));
  Sys.remove path
