(* Snapshots in the background, and watchers. *)

let path = "watching.heapwalk"
let fresh () = if Sys.file_exists path then Sys.remove path

(* The bytes of each whole snapshot, by the layout in docs/format.md. *)
let totals ?(path = path) () : int list =
  let file = open_in_bin path and text = Buffer.create 4096 in
  (try Buffer.add_channel text file 10_000_000 with End_of_file -> close_in file);
  let text = Buffer.to_bytes text in
  let rec from offset =
    if offset + 64 > Bytes.length text || Bytes.sub_string text offset 4 <> "SNAP" then []
    else
      let number at = Int64.to_int (Bytes.get_int64_le text (offset + at)) in
      number 24 :: from (offset + 64 + number 8 + 116)
  in
  from 16

let shown numbers = String.concat " " (List.map string_of_int numbers)
let bytes_of value = Heapwalk.bytes (Heapwalk.measure value)
let failure work = match work () with _ -> "nothing" | exception problem -> Printexc.to_string problem

(* The number of tries only catches a hang. *)
let reaches name expected =
  let rec wait tries = if totals () <> expected && tries > 0 then (Thread.delay 0.01; wait (tries - 1)) in
  wait 12_000;
  Check.equal shown name expected (totals ())

let in_the_background () =
  fresh ();
  let state = ref (Check.cells 10_000) in
  let bytes = bytes_of state in
  Heapwalk.snapshot path state;
  let background = Heapwalk.snapshot_in_background ~name:"one" path state in
  state := [];
  Gc.compact ();
  Check.contains "no child to wait for" "ECHILD" (failure Unix.wait);
  Heapwalk.Background.wait background;
  Check.bool "finished" true (Heapwalk.Background.is_finished background);
  Check.equal shown "as the blocking one" [ bytes; bytes ] (totals ())

let failures () =
  let check name part work = Check.contains name part (failure work) in
  check "a bad file" "Sys_error(\"/: Is a directory" (fun () -> Heapwalk.(Background.wait (snapshot_in_background "/" [ Check.n ])));
  check "a watcher's bad file" "Sys_error" (fun () -> Heapwalk_watch.start "/" ());
  check "too few kept" "Invalid_argument(\"Heapwalk: a file keeps" (fun () -> Heapwalk_watch.start ~keep:1 path ());
  check "no interval" "every is not above 0" (fun () -> Heapwalk_watch.start ~every:0. path ());
  check "a NUL" "NUL" (fun () -> Heapwalk.snapshot_in_background "a\000b" ())

let watcher () =
  fresh ();
  let state = ref (Check.cells 10) in
  let first = bytes_of state in
  let watcher = Heapwalk_watch.start ~every:infinity ~signal:Sys.sigusr2 ~keep:2 path state in
  reaches "one at once" [ first ];
  [ 20; 30 ]
  |> List.iter (fun count ->
         state := Check.cells count;
         Unix.kill (Unix.getpid ()) Sys.sigusr2;
         reaches "the first and the last" [ first; bytes_of state ]);
  Heapwalk_watch.stop watcher

let run () =
  in_the_background ();
  failures ();
  watcher ()
