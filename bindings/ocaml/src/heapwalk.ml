let () = Stubs.start ()

type size = Stubs.size
type root = Stubs.root
type options = Stubs.options

let root ?(name = "root") value : root = (name, Obj.repr value)

let natural (name : string) (number : int) : int =
  if number < 0 then invalid_arg ("Heapwalk: " ^ name ^ " is negative") else number

let nanoseconds (seconds : float) : int =
  if seconds >= 0. then int_of_float (Float.min seconds 1e9 *. 1e9) else -1

let make_options ?(enter_statics = false) ?(follow_weak = false) ?(skip_values = []) ?(skip_types = [])
    ?(skip_fields = []) ?(labels = []) ?max_objects ?max_seconds ?max_scratch_bytes ?(excerpt_bytes = 0)
    ?(system_calls = false) () : options =
  let budget name = Option.fold ~none:(-1) ~some:(natural name) in
  let parts (type_name, fields) =
    List.map (fun (name, field) -> (type_name, name, min (natural "a field" field) 0x7fff_ffff)) fields
  in
  {
    enter_statics;
    follow_weak;
    system_calls;
    max_objects = budget "max_objects" max_objects;
    max_nanoseconds = budget "max_seconds" (Option.map nanoseconds max_seconds);
    max_scratch_bytes = budget "max_scratch_bytes" max_scratch_bytes;
    excerpt_bytes = natural "excerpt_bytes" excerpt_bytes;
    skip_values;
    skip_types;
    skip_fields = List.map (fun (name, field) -> (name, string_of_int field)) skip_fields;
    labels = List.concat_map parts labels;
  }

type whole_heap = unit ref

let whole_heap : whole_heap = ref ()
let is_whole_heap ((_, value) : root) : bool = value == Obj.repr whole_heap

let request (options : options option) (roots : root list) : Stubs.request =
  if List.exists is_whole_heap roots then
    let roots = List.filter (Fun.negate is_whole_heap) roots in
    let given = match options with Some given -> given | None -> make_options () in
    let options = Some { given with enter_statics = true; skip_values = Allocations.tables () @ given.skip_values } in
    { options; roots; units = Some (Names.units ()); names = None }
  else { options; roots; units = None; names = None }

let named_request options roots : Stubs.request = { (request options roots) with names = Some (Names.now ()) }

(* Programs compare the names in a graph, so those of a value stay plain unless they ask. *)
let graph_request options roots : Stubs.request =
  (if List.exists is_whole_heap roots then named_request else request) options roots

let capture (request : Stubs.request) : Stubs.graph = Stubs.capture request (Obj.repr ())
let named_graph options value : Stubs.graph = capture (named_request options [ root value ])
let measure_all ?options (roots : root list) : size = Stubs.measure (request options roots)
let measure value : size = measure_all [ root value ]

let retained ?options ~(besides : root list) value : size =
  if is_whole_heap (root value) then invalid_arg "Heapwalk: the whole heap can only be among the other roots";
  Stubs.retained (request options besides) (root value)

let bytes (size : size) : int = size.bytes
let objects (size : size) : int = size.objects
let is_complete (size : size) : bool = size.gaps = []
let external_bytes (size : size) : int = size.external_bytes
let unsized_externals (size : size) : int = size.unsized_externals
let static_bytes (size : size) : int = size.static_bytes
let lazy_values (size : size) : int = size.lazy_values
let static_skips (size : size) : int = size.static_skips
let weak_skips (size : size) : int = size.weak_skips
let gaps (size : size) : string list = size.gaps
let skips (size : size) : string list = size.skips
let to_string (size : size) : string = size.size_text

module Shape = Shape
module Allocations = Allocations

let describe ?name ?shape value : unit = Names.describe ?name ?shape (Obj.repr value)

exception Too_large of string

let () = Printexc.register_printer (function Too_large message -> Some message | _ -> None)

let fail_if_any (message : string) : unit = if message <> "" then raise (Too_large message)

let assert_size ?options ?(name = "value") ~(at_most : int) value : unit =
  let at_most = natural "at_most" at_most and size = measure_all ?options [ root value ] in
  if bytes size > at_most || not (is_complete size) then
    fail_if_any (Stubs.check_size (named_graph options value) name at_most)

(* For what compares paths over time. A container gets its name as it grows, and a closure's changes with the build. *)
let plain_graph options value : Stubs.graph = capture (request options [ root value ])

let assert_no_growth ?options ?(name = "value") ?(warm_up = 1000) ?(steps = 15 * max 1000 warm_up) value
    (step : int -> unit) : unit =
  let growth = Stubs.growth name (natural "warm_up" warm_up) (natural "steps" steps) and more = ref 0 in
  let rec from (first : int) : unit =
    fail_if_any (Stubs.growth_add growth (plain_graph options value) more);
    for number = first to first + !more - 1 do
      step number
    done;
    if !more > 0 then from (first + !more)
  in
  from 0

type tolerance = Up_to of int | Within of int

let assert_baseline ?options ?(name = "value") ?(tolerance = Up_to 0) ~(path : string) value : unit =
  let percent, is_tight = match tolerance with Up_to percent -> (percent, false) | Within percent -> (percent, true) in
  let percent = min (natural "the tolerance" percent) 0xffff_ffff in
  fail_if_any (Stubs.check_baseline (plain_graph options value) name path percent is_tight)

module Node = struct
  type t = Stubs.graph * Stubs.node

  let type_name ((_, node) : t) : string = node.name
  let bytes ((_, node) : t) : int = node.own
  let retained_bytes ((_, node) : t) : int = node.retained
  let external_bytes ((_, node) : t) : int = node.outside
  let location ((_, node) : t) : (string * int) option = node.location
  let allocated_at ((_, node) : t) : (string * int) option = node.allocation
  let is_static ((_, node) : t) : bool = node.is_static
  let label ((_, node) : t) : string option = if node.own_label = "" then None else Some node.own_label
end

module Path = struct
  type t = Stubs.graph * Stubs.path
  type step = Stubs.graph * Stubs.step

  let steps ((graph, path) : t) : step list = List.map (fun step -> (graph, step)) path.steps
  let omitted ((_, path) : t) : int = path.omitted
  let label ((_, step) : step) : string = step.label
  let node ((graph, step) : step) : Node.t = (graph, step.node)
  let times ((_, step) : step) : int = step.times
  let is_weak ((_, step) : step) : bool = step.is_weak
  let to_string ((_, path) : t) : string = path.path_text
end

module Row = struct
  type t = Stubs.row

  let type_name (row : t) : string = row.row_name
  let count (row : t) : int = row.count
  let bytes (row : t) : int = row.row_bytes
  let retained_bytes (row : t) : int = row.row_retained
  let location (row : t) : (string * int) option = row.row_location
end

module Graph = struct
  type t = Stubs.graph

  let capture_with_names ?options (roots : root list) : t = capture (named_request options roots)
  let capture ?options (roots : root list) : t = capture (graph_request options roots)
  let size : t -> size = Stubs.graph_size
  let census : t -> Row.t list = Stubs.census

  let top ~(by_retained : bool) (graph : t) ~(limit : int) : Node.t list =
    List.rev (List.rev_map (fun node -> (graph, node)) (Stubs.top graph ~by_retained (natural "limit" limit)))

  let largest = top ~by_retained:false
  let top_retainers = top ~by_retained:true
  let path ((graph, node) : Node.t) : Path.t = (graph, Stubs.path graph node.id)
  let append (graph : t) ~(path : string) : unit = Stubs.write graph ~as_picture:false path
  let draw (graph : t) ~(path : string) : unit = Stubs.write graph ~as_picture:true path
end

let snapshot ?options (path : string) value : unit =
  Graph.append (named_graph options value) ~path

let plan ?(name = "") ?deadline ?keep ?every ?(signal = 0) ?memory_limit (path : string) : Stubs.plan =
  if String.contains (path ^ name) '\000' then invalid_arg "Heapwalk: a path or a name holds a NUL";
  let positive (what : string) : int option -> int =
    Option.fold ~none:0 ~some:(fun number -> if number > 0 then number else invalid_arg ("Heapwalk: " ^ what ^ " is not above 0"))
  in
  let milliseconds = Option.map (fun seconds -> if seconds > 0. then int_of_float (ceil (Float.min seconds 1e15 *. 1e3)) else 0) in
  {
    file = path;
    title = name;
    deadline = positive "deadline" (milliseconds deadline);
    keep = min (positive "keep" keep) 0x7fff_ffff;
    signal;
    every = positive "every" (milliseconds every);
    memory_limit = positive "memory_limit" memory_limit;
  }

module Background = struct
  type t = Stubs.background

  let wait : t -> unit = Stubs.wait
  let is_finished : t -> bool = Stubs.is_finished
end

let snapshot_in_background ?options ?name ?deadline ?keep (path : string) value : Background.t =
  Stubs.snapshot_in_background (named_request options [ root value ]) (plan ?name ?deadline ?keep path)

module Schedule = struct
  type t = Stubs.schedule

  let create ?every ?signal ?memory_limit (path : string) : t = Stubs.schedule (plan ?every ?signal ?memory_limit path)
  let is_due : t -> bool = Stubs.is_due
end

let flame_graph ?options (path : string) value : unit =
  Graph.draw (named_graph options value) ~path

exception Incomplete of string

let path_to ?(options = make_options ~enter_statics:true ()) ~(from : root list) value :
    Path.t option =
  let graph = Stubs.capture (graph_request (Some options) from) (Obj.repr value) in
  match (Stubs.wanted graph, Graph.size graph) with
  | 0, size when is_complete size -> None
  | 0, size -> raise (Incomplete (to_string size))
  | id, _ -> Some (graph, Stubs.path graph id)
