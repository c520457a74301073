(* Names in graphs. The compiler's own __LINE__ is the oracle for lines, and the standard library for containers. *)

open Check
open Heapwalk
module Ints = Map.Make (Int)
module Int_set = Set.Make (Int)

let rows value : Row.t list = Graph.census (Graph.capture_with_names [ root value ])

let census value : string =
  List.map (fun row -> Printf.sprintf "%d %s" (Row.count row) (Row.type_name row)) (rows value)
  |> List.sort compare |> String.concat ", "

(* The path to the largest block. *)
let path value : string =
  Path.to_string (Graph.path (List.hd (Graph.largest (Graph.capture_with_names [ root value ]) ~limit:1)))

let large () = Bytes.create 5000
let refusal work = try work (); "no refusal" with Invalid_argument message -> message

(* Each gives a closure, and the line of its function. *)
let named captured = let greet__all () = captured + 1 in (Obj.repr greet__all, __LINE__)
let anonymous captured = (Obj.repr (fun one two -> captured + one + two), __LINE__)
let tupled captured = let add (one, two) = captured + one + two in (Obj.repr add, __LINE__)
let operator captured = let ( +| ) one = captured + one in (Obj.repr ( +| ), __LINE__)
let mutual captured = let rec even k = k = captured || odd (k - 1) and odd k = even (k - 1) in (Obj.repr odd, __LINE__)
let sum, line_of_sum = let sum one two three = one + two + three in (Sys.opaque_identity sum, __LINE__)

let closures () =
  [
    ("closure Naming.greet__all", named n);
    ("closure Naming.fun", anonymous n);
    ("closure Naming.add", tupled n);
    ("closure Naming.+|", operator n);
    ("closure Naming.even and others", mutual n);
    ("partial application of Naming.sum", (Obj.repr (sum n), line_of_sum));
    ("partial application of Naming.sum", (Obj.repr (Sys.opaque_identity (sum n) n), line_of_sum));
  ]
  |> List.iter (fun (name, (closure, line)) ->
         let shown row =
           let file, line = Option.value (Row.location row) ~default:("nowhere", 0) in
           Printf.sprintf "%s at %s:%d" (Row.type_name row) (Filename.basename file) line
         in
         string name (Printf.sprintf "%s at naming.ml:%d" name line) (String.concat ", " (List.map shown (rows closure))));
  string "a plain graph" "closure" (Row.type_name (List.hd (Graph.census (Graph.capture [ root (fst (named n)) ]))))

let containers () =
  let keys = cells 100 and table = Hashtbl.create 1 and queue = Queue.create () and buffer = Buffer.create 1 in
  string "an empty table" "1 Hashtbl buckets, 1 Hashtbl.t" (census table);
  List.iter (fun key -> Hashtbl.add table key key; Queue.add key queue; Buffer.add_char buffer 'x') keys;
  let whole = "1 Hashtbl buckets, 1 Hashtbl.t, 100 Hashtbl binding" in
  string "a table" whole (census table);
  Hashtbl.iter (fun key _ -> if key = n then string "one that is being traversed" whole (census table)) table;
  string "a queue" "1 Queue.t, 100 Queue cell" (census queue);
  contains "a buffer" "1 Buffer.t" (census buffer);
  string "a list" "100 list" (census keys);
  let map = List.fold_left (fun map key -> Ints.add key key map) Ints.empty keys in
  string "a map" "100 Map node" (census map);
  string "a set" "100 Set node" (census (Int_set.of_list keys));
  let table = Hashtbl.create 1 in
  Hashtbl.add table 0 (large ());
  string "through a table"
    (Printf.sprintf "root -> Hashtbl.t\n* -> Hashtbl buckets\n[%d] -> Hashtbl binding\nvalue -> string" (Hashtbl.hash 0 land 15))
    (path table);
  let random = Random.State.make [| 1 |] and changing = ref map in
  let is_named _ =
    let key = Random.State.int random 200 in
    changing := if Random.State.bool random then Ints.add key key !changing else Ints.remove key !changing;
    census !changing = Printf.sprintf "%d Map node" (Ints.cardinal !changing)
  in
  bool "a map through its rebalancing" true (List.for_all is_named (List.init 500 Fun.id))

let lookalikes () =
  let unnamed name value = bool name true (List.for_all (fun row -> String.sub (Row.type_name row) 0 5 = "block") (rows value)) in
  let zero = n - n in
  unnamed "a table whose count is wrong" (n, Array.make 16 zero, zero, 16);
  unnamed "a queue whose last cell is another" (3, cells 3, cells 1);
  let three = cells 3 in
  unnamed "one whose length is wrong" (4, three, List.tl (List.tl three));
  unnamed "a tree whose height is wrong" (((zero, n, zero, 1), n, zero, 2), n, zero, 4);
  unnamed "pairs within pairs" (n, (n, (n, zero)));
  unnamed "a chain that ends in a number" (List.fold_left (fun rest key -> Obj.repr (key, rest)) (Obj.repr n) (cells 20));
  unnamed "a ring" (let rec ring = n :: n :: n :: n :: n :: n :: n :: n :: n :: ring in ring)

type event = Idle | Typed of bytes | Moved of int * event
type session = { id : int; events : event list; mutable parent : session option }

let event = Shape.(recursive (fun event -> variant [ ("Idle", []); ("Typed", [ ("text", any) ]); ("Moved", [ ("by", any); ("after", event) ]) ]))
let session = Shape.(recursive (fun session -> record "session" [ ("id", any); ("events", list event); ("parent", option session) ]))

let descriptions () =
  let first = { id = n; events = [ Idle; Moved (n, Typed (large ())) ]; parent = None } in
  let stack = Stack.create () in
  Stack.push { first with events = []; parent = Some first } stack;
  let holder = (n, stack) and before = measure stack in
  describe ~name:"sessions" ~shape:(Shape.stack session) stack;
  Gc.compact ();
  string "a described value"
    "root -> block(tag 0, size 2)\nsessions -> Stack.t\n* -> list\n[] -> session\nparent -> Some\n* -> session\n\
     events -> list\nnext -> list\n[] -> Moved\nafter -> Typed\ntext -> string"
    (path holder);
  first.parent <- Some first;
  contains "in a cycle" "2 session" (census stack);
  int "the same size" (bytes before + 16) (bytes (Graph.size (Graph.capture_with_names [ root stack ])));
  string "a tuple of that size" "1 block(tag 0, size 3)" (census (n, first.id, n));
  let mixed = [| Obj.repr (n, n); Obj.repr (n, n, n) |] in
  describe ~shape:(Shape.array session) mixed;
  string "a part that does not fit" "1 array, 1 block(tag 0, size 2), 1 session" (census mixed);
  contains "a value that does not fit" "tag 0 and size 2" (refusal (fun () -> describe ~shape:session (n, n)));
  contains "no block" "no block" (refusal (fun () -> describe ~name:"none" []));
  let weak = Weak.create 1 in
  let[@inline never] fill () =
    let value = large () in
    describe ~name:"dropped" value;
    Weak.set weak 0 (Some value)
  in
  fill ();
  Gc.full_major ();
  bool "a description keeps nothing alive" false (Weak.check weak 0)

let run () =
  closures ();
  containers ();
  lookalikes ();
  descriptions ()
