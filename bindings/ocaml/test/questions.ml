open Check
open Heapwalk

let with_options () =
  let short = cells 10 in
  let value = (short, cells 100, Bytes.create 1000) in
  let measured options = measure_all ~options [ root value ] in
  let whole = bytes (measure value) in
  int "a skipped value" (whole - 240) (bytes (measured (make_options ~skip_values:[ root short; root 1 ] ())));
  let f, g = Sizes.mutual n in
  int "a skipped infix pointer" 24 (bytes (measure_all ~options:(make_options ~skip_values:[ root g ] ()) [ root (f, g) ]));
  int "a skipped type" (whole - 1016) (bytes (measured (make_options ~skip_types:[ "string" ] ())));
  int "a skipped field" (whole - 2400) (bytes (measured (make_options ~skip_fields:[ ("block(tag 0, size 3)", 1) ] ())));
  int "system calls" whole (bytes (measured (make_options ~system_calls:true ())));
  contains "objects" "object budget" (to_string (measured (make_options ~max_objects:5 ())));
  contains "time" "time budget" (to_string (measured (make_options ~max_seconds:0. ())));
  contains "scratch" "scratch memory" (to_string (measured (make_options ~max_scratch_bytes:0 ())));
  bool "ample budgets" true (is_complete (measured (make_options ~max_seconds:infinity ~max_objects:max_int ())));
  string "a negative one" "Heapwalk: max_seconds is negative"
    (try to_string (measured (make_options ~max_seconds:nan ())) with Invalid_argument message -> message);
  contains "a name that is not text" "not UTF-8"
    (try to_string (measured (make_options ~skip_types:[ "\xff" ] ())) with Failure message -> message)

(* The oracle is the collector. *)
let retained_sizes () =
  let live_bytes () =
    Gc.full_major ();
    Gc.full_major ();
    8 * (Gc.stat ()).live_words
  in
  let shared = cells 100 in
  let holder = ref [] in
  let[@inline never] fill () = holder := List.rev_append (cells 1000) shared in
  fill ();
  let[@inline never] predict () = bytes (retained ~besides:[ root shared ] !holder) in
  let predicted = predict () in
  let before = live_bytes () in
  holder := [];
  int "what dropping frees" (before - live_bytes ()) predicted;
  int "a thousand cells" 24_000 predicted;
  ignore (Sys.opaque_identity (shared, holder));
  let f, g = Sizes.mutual n in
  int "through an infix pointer" 56 (bytes (retained ~besides:[ root (ref f) ] g));
  int "of an int" 0 (bytes (retained ~besides:[] n))

let graphs () =
  let table = Hashtbl.create 64 and needle = Bytes.create 5000 in
  Hashtbl.add table 0 (List.init 100 (fun index -> if index = 50 then needle else Bytes.create 1));
  let graph = Graph.capture [ root ~name:"table" table; root n ] in
  Gc.compact ();
  int "its size" (bytes (measure table)) (bytes (Graph.size graph));
  let row = List.hd (Graph.census graph) in
  string "the census" "string 100 6600 6600"
    Row.(Printf.sprintf "%s %d %d %d" (type_name row) (count row) (bytes row) (retained_bytes row));
  int "the top retainer" (bytes (measure table)) (Node.retained_bytes (List.hd (Graph.top_retainers graph ~limit:1)));
  let path = Graph.path (List.hd (Graph.largest graph ~limit:3)) in
  let expected =
    Printf.sprintf
      "table -> block(tag 0, size 4)\n1 -> array\n[%d] -> block(tag 0, size 3)\n\
       1 -> block(tag 0, size 2) (51 times)\n0 -> string"
      (Hashtbl.hash 0 land 63)
  in
  string "a path" expected (Path.to_string path);
  let run = List.nth (Path.steps path) 3 in
  string "a step" "1 51 24 false false 0"
    Path.(
      Printf.sprintf "%s %d %d %b %b %d" (label run) (times run) (Node.bytes (node run)) (is_weak run)
        (Node.is_static (node run)) (omitted path));
  let path_text from value = Option.fold ~none:"none" ~some:Path.to_string (path_to ~from value) in
  string "to a value" expected (path_text [ root ~name:"table" table ] needle);
  string "to one that is not held" "none" (path_text [ root table ] (cells 1));
  string "through a module" "root -> block(tag 0, size 2)\n1 -> block(tag 0, size 2)\n1 -> block(tag 0, size 2)"
    (path_text [ root (n, (module Unit_with_list : Sizes.With_list)) ] Unit_with_list.list);
  contains "to one behind a gap" "object budget"
    (try ignore (path_to ~options:(make_options ~max_objects:3 ()) ~from:[ root table ] needle); ""
     with Incomplete message -> message);
  string "to an int" "none" (path_text [ root table ] n);
  let _, g = Sizes.mutual n in
  string "to an infix pointer" "root -> block(tag 0, size 1)\n0 -> closure" (path_text [ root (ref g) ] g);
  string "custom blocks" "bigarray int64"
    (Graph.census (Graph.capture [ root (Int64.of_int n); root Bigarray.(Array1.create char c_layout 1) ])
    |> List.map Row.type_name |> String.concat " ")

let assertions () =
  let outcome at_most value =
    try assert_size ~name:"cache" ~at_most value; "passed" with error -> Printexc.to_string error
  in
  let value = (cells 100, Bytes.create 100) in
  string "within the limit" "passed" (outcome 2536 value);
  string "an int" "passed" (outcome 0 n);
  contains "over it" "`cache` takes 2,536 bytes, and the limit is at most 2,535 bytes" (outcome 2535 value);
  contains "the heaviest path" "2,376  .0.next: list" (outcome 2535 value);
  contains "the way to accept it" "to accept: change the limit to 2536" (outcome 2535 value);
  contains "and a gap" "to accept: leave that field out with `make_options ~skip_fields`"
    (try assert_size ~options:(make_options ~max_objects:1 ()) ~at_most:max_int value; "" with Too_large message -> message)

type account = { id : int; name : bytes; limit : int }

(* Blocks of one tag and size need not be of one type. *)
let unrelated_blocks () =
  let failure value = try assert_size ~at_most:0 value; "passed" with error -> Printexc.to_string error in
  let handler size =
    let account = Sys.opaque_identity { id = n; name = Bytes.create size; limit = n } in
    Sys.opaque_identity (fun () -> account.id + account.limit + Bytes.length account.name)
  in
  (* Both are in one bucket, whose cells have three fields too. The first comes second. *)
  let table = Hashtbl.create 1 in
  List.iter (fun size -> Hashtbl.add table n (handler size)) [ 9_991; 991 ];
  let message = failure table in
  contains "through a second cell" "10,000  .*[].next.value.2.1: string" message;
  contains "through the first" "1,000  .*[].value.2.1: string" message;
  contains "the record has its own row" "32  .*[].next.value.2: block(tag 0, size 3)" message;
  contains "nested pairs are no list" "1,000  .1.1.1.1: string" (failure (n, (n, (n, (n, Bytes.create 991)))));
  contains "a list of lists" "24,000  .next[].next: list" (failure (List.init 11 (fun _ -> cells 101)))

(* OCaml 4 needs its own handler for SIGSEGV to raise it. *)
let stack_overflow () =
  let rec deepen depth = 1 + deepen (depth + 1) in
  for _ = 1 to 3 do
    words "a walk" 30 (cells 10);
    bool "Stack_overflow after it" true (try deepen 0 < 0 with Stack_overflow -> true)
  done

let many_small_results () =
  let value = cells 10 in
  let is_right _ = Row.bytes (List.hd (Graph.census (Graph.capture [ root value ]))) = bytes (measure value) in
  bool "results survive collections" true (List.for_all is_right (List.init 20_000 Fun.id))

(* The analyzer's suite reads this file. *)
let snapshots () =
  let path = "ocaml.heapwalk" and log = ref [] in
  if Sys.file_exists path then Sys.remove path;
  for _ = 1 to 3 do
    log := List.init 100 (fun _ -> String.make 100 'x') @ !log;
    snapshot ~options:(make_options ~excerpt_bytes:3 ()) path (Bytes.create 1_000_000, log)
  done;
  contains "a file of another format" "no .heapwalk file"
    (let other = Filename.temp_file "heapwalk" "" in
     let channel = open_out other in
     output_string channel "something else";
     close_out channel;
     at_exit (fun () -> Sys.remove other);
     try snapshot other log; "" with Sys_error message -> message)

(* And this one. *)
let snapshots_of_bigarrays () =
  let path = "bigarrays.heapwalk" and images = ref [] and names = Queue.create () in
  if Sys.file_exists path then Sys.remove path;
  for _ = 1 to 3 do
    images := List.init 10 (fun _ -> Bigarray.(Array1.create char c_layout 100_000)) @ !images;
    Queue.add (String.make 10_000 'x') names;
    snapshot path (images, names)
  done;
  Check.int "their data" 3_000_000 (external_bytes (measure images));
  Check.int "that of a node" 100_000 (Node.external_bytes (List.hd (Graph.largest (Graph.capture [ root (List.hd !images) ]) ~limit:1)))

let labels_and_flame_graphs () =
  let later = lazy (n + 1) in
  let value = (-n, String.make 3 'x', float n, Int64.of_int n, later, Bytes.create 1000) in
  let fields = [ ("a", 0); ("b", 1); ("c", 2); ("d", 3); ("e", 4); ("f", 6) ] in
  let options = make_options ~labels:[ ("block(tag 0, size 6)", fields) ] () in
  let top = List.hd (Graph.top_retainers (Graph.capture ~options [ root value ]) ~limit:1) in
  string "a label" "a=-7, b=xxx, c=7, d=7, e=lazy, f=?" (Option.get (Node.label top));
  bool "nothing is forced" false (Lazy.is_val later);
  flame_graph ~options "ocaml.svg" value;
  let channel = open_in "ocaml.svg" in
  contains "a flame graph" "block(tag 0, size 6)(~ a=-7, b=xxx" (really_input_string channel (in_channel_length channel));
  close_in channel

let run () =
  List.iter (fun test -> test ())
    [ with_options; retained_sizes; graphs; assertions; unrelated_blocks; stack_overflow; many_small_results; snapshots;
      snapshots_of_bigarrays; labels_and_flame_graphs ]
