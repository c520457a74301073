(* The C files know these records by the order of their fields. *)

type root = string * Obj.t

(* A budget of -1 is none. *)
type options = {
  enter_statics : bool;
  follow_weak : bool;
  system_calls : bool;
  max_objects : int;
  max_nanoseconds : int;
  max_scratch_bytes : int;
  excerpt_bytes : int;
  skip_values : root list;
  skip_types : string list;
  skip_fields : (string * string) list;
  labels : (string * string * int) list;
}

type field = { type_name : string; field_name : string; shape : int; tag : int; target : int }
type call = { caller : string; source : string; stack : int; line : int }

(* A value has a name, and the number of its shape. *)
type names = { fields : field list; values : (string * Obj.t * int) list; calls : call list }

(* With [units], the names of the modules, the runtime's roots are added. *)
type request = { options : options option; roots : root list; units : string array option; names : names option }

type size = {
  bytes : int;
  objects : int;
  lazy_values : int;
  static_bytes : int;
  external_bytes : int;
  unsized_externals : int;
  static_skips : int;
  weak_skips : int;
  gaps : string list;
  skips : string list;
  size_text : string;
}

(* Times are in milliseconds, and 0 is the default. *)
type plan = { file : string; title : string; deadline : int; keep : int; signal : int; every : int; memory_limit : int }

type background
type schedule
type graph
type growth
type location = (string * int) option

type node = {
  id : int;
  name : string;
  own : int;
  retained : int;
  is_static : bool;
  own_label : string;
  outside : int;
  location : location;
  allocation : location;
}

type step = { label : string; node : node; times : int; is_weak : bool }
type path = { steps : step list; omitted : int; path_text : string }
type row = { row_name : string; count : int; row_bytes : int; row_retained : int; row_location : location }

external start : unit -> unit = "heapwalk_ml_start"
external linked_units : unit -> string option = "heapwalk_ml_linked_units"
external measure : request -> size = "heapwalk_ml_measure"
external retained : request -> root -> size = "heapwalk_ml_retained"
external check_size : graph -> string -> int -> string = "heapwalk_ml_check_size"
external growth : string -> int -> int -> growth = "heapwalk_ml_growth"
external growth_add : growth -> graph -> int ref -> string = "heapwalk_ml_growth_add"
external check_baseline : graph -> string -> string -> int -> bool -> string = "heapwalk_ml_check_baseline"
external capture : request -> Obj.t -> graph = "heapwalk_ml_capture"
external graph_size : graph -> size = "heapwalk_ml_graph_size"
external census : graph -> row list = "heapwalk_ml_census"
external top : graph -> by_retained:bool -> int -> node list = "heapwalk_ml_top"
external wanted : graph -> int = "heapwalk_ml_wanted"
external path : graph -> int -> path = "heapwalk_ml_path"
external write : graph -> as_picture:bool -> string -> unit = "heapwalk_ml_write"
external snapshot_in_background : request -> plan -> background = "heapwalk_ml_snapshot_in_background"
external wait : background -> unit = "heapwalk_ml_wait"
external is_finished : background -> bool = "heapwalk_ml_is_finished"
external schedule : plan -> schedule = "heapwalk_ml_schedule"
external is_due : schedule -> bool = "heapwalk_ml_is_due"
