(* Words by hand, and where both agree on statics, by Obj.reachable_words too. *)

open Check

type floats = { x : float; y : float }

module type With_list = module type of Unit_with_list

let both name expected value =
  words name expected value;
  int (name ^ ", by the runtime") expected (Obj.reachable_words (Obj.repr value))

let blocks () =
  both "an int" 0 n;
  both "Some" 2 (Some n);
  both "a pair" 3 (n, n);
  both "a cyclic list" 3
    (let rec cycle = n :: cycle in
     cycle);
  both "a list" 3000 (cells 1000);
  both "a shared list" 33
    (let list = cells 10 in
     (list, list));
  both "7 bytes" 2 (Bytes.create 7);
  both "8 bytes" 3 (Bytes.create 8);
  both "an int64" 3 (Int64.of_int n);
  let f = Sys.opaque_identity (float n) in
  both "a float" 2 f;
  both "a float array" 11 (Array.make 10 f);
  both "a float record" 3 { x = f; y = f };
  both "a pair of floats" 7 (f +. 1., f +. 2.);
  both "six fields" 19 (Some n, Some n, Some n, Some n, Some n, Some n);
  both "a long array" 30_001 (Array.init 10_000 Option.some);
  both "a gibibyte" ((1 lsl 27) + 2) (Bytes.create (1 lsl 30))

let[@inline never] mutual k =
  let rec f x = if x = 0 then k else g (x - 1) and g x = if x = 0 then -k else f (x - 1) in
  (f, g)

let functions () =
  let k = Sys.opaque_identity n in
  both "a closure of arity 1" 4 (fun x -> x + k);
  both "a closure of arity 2" 5 (fun x y -> x + y + k);
  let f, g = mutual k in
  both "the first of two functions" 7 f;
  both "the second, an infix pointer" 7 g;
  both "both" 10 (f, g);
  both "both, the infix pointer first" 10 (g, f);
  let list = cells 10 in
  both "a closure's environment" 34 (fun () -> List.length list)

let lazy_values () =
  let k = Sys.opaque_identity n in
  let value = lazy (Some k) in
  let holder = Sys.opaque_identity (ref value) in
  both "a lazy value" 6 value;
  int "it is counted" 1 (Heapwalk.lazy_values (Heapwalk.measure value));
  bool "it is not forced" false (Lazy.is_val value);
  Gc.minor ();
  ignore (Lazy.force value);
  let forced, held = (Heapwalk.measure value, Heapwalk.measure holder) in
  int "a forced value" 32 (Heapwalk.bytes forced);
  int "a reference to it" 48 (Heapwalk.bytes held);
  Gc.minor ();
  let young = Sys.opaque_identity (ref (lazy (Some k))) in
  ignore (Lazy.force !young);
  Gc.full_major ();
  both "that, after a collection" 4 young;
  let rec running = lazy (Heapwalk.measure running) in
  int "one being forced" 1 (Heapwalk.lazy_values (Lazy.force running))

let statics () =
  let static name static_words value =
    words name 0 value;
    int (name ^ ", static") (8 * static_words) (Heapwalk.static_bytes (Heapwalk.measure value))
  in
  static "an empty array" 1 [||];
  static "a literal string" 2 "hello";
  static "a closed function" 3 (fun x -> x + 1);
  static "a literal list" 9 [ 1; 2; 3 ];
  words "a cell before a literal" 3 (n :: [ 1; 2; 3 ]);
  let unit = (module Unit_with_list : With_list) in
  words "a compilation unit as the root" 300_000 unit;
  words "a compilation unit in a field" 3 (n, unit);
  let size = Heapwalk.measure (n, unit) in
  int "that cut is counted" 1 (Heapwalk.static_skips size);
  contains "and listed" "from field 1 of block(tag 0, size 2)" (List.hd (Heapwalk.skips size));
  let options = Heapwalk.make_options ~enter_statics:true () in
  int "entered" (8 * 300_003) Heapwalk.(bytes (measure_all ~options [ root (n, unit) ]))

(* In OCaml 4, the collector blackens the heap as the compiler does constants. *)
let during_a_collection () =
  let list = cells 100_000 in
  for _ = 1 to 30 do
    ignore (Gc.major_slice 20_000);
    words "a list during a collection" 300_000 list
  done

let weak () =
  let array = Weak.create 3 and key = Some n and data = cells 1000 in
  both "a weak array" 6 array;
  Weak.set array 1 (Some data);
  let ephemeron = Obj.Ephemeron.create 1 in
  Obj.Ephemeron.set_key ephemeron 0 (Obj.repr key);
  Obj.Ephemeron.set_data ephemeron (Obj.repr data);
  both "a full weak array" 6 array;
  both "an ephemeron" 4 ephemeron;
  int "their skips" 3 (Heapwalk.weak_skips (Heapwalk.measure (array, ephemeron)));
  let options = Heapwalk.make_options ~follow_weak:true () in
  int "followed" (8 * 3006) Heapwalk.(bytes (measure_all ~options [ root ephemeron ]));
  string "a weak path" "root -> weak array or ephemeron\n[1] ~> block(tag 0, size 2)"
    Heapwalk.(Path.to_string (Option.get (path_to ~options ~from:[ root array ] data)));
  ignore (Sys.opaque_identity (key, data))

let bigarrays () =
  let open Bigarray in
  let int = Check.int in
  let external_bytes name expected value =
    let size = Heapwalk.measure value in
    int name expected (Heapwalk.external_bytes size);
    int (name ^ ", unsized") 0 (Heapwalk.unsized_externals size)
  in
  let array = Array1.create float64 c_layout 1000 in
  both "a Bigarray" 7 array;
  external_bytes "its data" 8000 array;
  external_bytes "a matrix" 24 (Array2.create int16_signed fortran_layout 3 4);
  let view = Array1.sub array 0 5 and tail = Array1.sub array 990 10 in
  external_bytes "a view and its base" 8000 (view, array, tail);
  external_bytes "in the other order" 8000 (array, tail, view);
  let held = Heapwalk.external_bytes (Heapwalk.measure view) in
  bool "a view alone keeps the buffer" true (8000 <= held && held < 8032);
  int "it retains none beside its base" 0 Heapwalk.(external_bytes (retained ~besides:[ root array ] view));
  let large = Array1.create char c_layout 50_000_000 in
  external_bytes "a buffer that malloc mapped" 50_000_000 (Array1.sub large 1 1, large);
  let name = Filename.temp_file "heapwalk" "" in
  let file = Unix.openfile name [ O_RDWR ] 0 in
  let mapped = array1_of_genarray (Unix.map_file file char c_layout true [| 10_000 |]) in
  Sys.remove name;
  external_bytes "a mapped file" 10_000 mapped;
  external_bytes "a view of it" 10_000 (Array1.sub mapped 5 5);
  int "a channel" 1 (Heapwalk.unsized_externals (Heapwalk.measure stdout))

external store : int ref -> int -> unit = "naked_store" [@@noalloc]
external lookalike : unit -> int = "naked_lookalike"
external abstract : unit -> Obj.t = "naked_abstract"

let naked_pointers () =
  let measure_holding address =
    let holder = Sys.opaque_identity (ref 0) in
    Gc.full_major ();
    store holder address;
    let size = Heapwalk.measure holder in
    store holder 1;
    size
  in
  let wild = measure_holding 0x1000 in
  int "a wild pointer" 16 (Heapwalk.bytes wild);
  if is_ocaml_4 then (
    bool "is no value" true (Heapwalk.is_complete wild);
    int "nor is memory that looks like one" 16 (Heapwalk.bytes (measure_holding (lookalike ()))))
  else contains "is a gap" "unreadable memory at 0x1000, from field 0" (Heapwalk.to_string wild);
  let options = Heapwalk.make_options ~follow_weak:true () in
  string "an abstract block is no ephemeron" "24 bytes in 1 object"
    Heapwalk.(to_string (measure_all ~options [ root (abstract ()) ]))

let random_graphs () =
  for seed = 1 to 50 do
    let random = Random.State.make [| seed |] in
    let nodes = Array.make 300 (Obj.repr 0) in
    let pick () = nodes.(Random.State.int random 300) in
    for index = 0 to 299 do
      let a = pick () and b = pick () and length = 1 + Random.State.int random 70 in
      nodes.(index) <-
        (match Random.State.int random 6 with
        | 0 -> Obj.repr (a, b)
        | 1 -> Obj.repr (Array.init length (fun _ -> Some (pick ())))
        | 2 -> Obj.repr (Bytes.create length)
        | 3 -> Obj.repr (fun () -> (a, b))
        | 4 -> Obj.repr (snd (mutual length))
        | _ -> Obj.repr (lazy (a, length)))
    done;
    words "a random graph" (Obj.reachable_words (Obj.repr nodes)) nodes
  done

let run () =
  List.iter
    (fun test -> test ())
    [ blocks; functions; lazy_values; statics; during_a_collection; weak; bigarrays; naked_pointers; random_graphs ]
