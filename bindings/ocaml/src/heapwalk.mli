(** How big a value is, and what keeps it alive.

    {[
      let size = Heapwalk.measure cache in
      Printf.printf "%d bytes\n" (Heapwalk.bytes size)
    ]}

    Nothing here forces a lazy value or runs a collection. No collection can
    start during a walk, so other domains stall once their minor heaps are full.
    If they change the value meanwhile, the result is inexact but safe.

    Where nothing else is said, a function raises [Failure] or [Out_of_memory] only if
    memory runs out, or if it is given a name that is not UTF-8. *)

(** {1 Sizes} *)

type size

val measure : 'a -> size
(** All that the value reaches on the heap, each block once. It stops at static
    data: constants and modules, in native code. A static value is itself entered,
    with the statics that it reaches through statics alone. *)

val bytes : size -> int
(** With each block's header. *)

val objects : size -> int

val is_complete : size -> bool
(** Whether there was no gap, so that the numbers are exact. *)

val external_bytes : size -> int
(** The data of Bigarrays, and the stacks of continuations. A view counts all the buffer that it keeps alive, and
    a buffer counts once. *)

val unsized_externals : size -> int
(** How many custom blocks own memory of unknown size, as channels do. *)

val static_bytes : size -> int

val lazy_values : size -> int
(** How many are not yet forced. *)

val static_skips : size -> int
(** How many statics were not entered. A module among them can hide any amount of heap. *)

val weak_skips : size -> int
(** How many keys and data of weak arrays and ephemerons were not followed. *)

val gaps : size -> string list
(** The first things that could not be read or sized, for people. *)

val skips : size -> string list
(** The largest things that were left out on purpose, for people. *)

val to_string : size -> string

(** {1 Roots and options} *)

type root

val root : ?name:string -> 'a -> root
(** A value to start from. Its paths begin with [name], by default ["root"]. *)

type whole_heap

val whole_heap : whole_heap
(** Stands for all that the runtime keeps alive, wherever a value or a root is asked for:
    [snapshot path whole_heap], or [path_to ~from:[ root whole_heap ] value].

    Its roots are the modules, each by its name, and then ["<stack>"], ["<C root>"],
    ["<finaliser>"] and ["<profiler>"], which explain only what nothing else reaches. In bytecode
    one root, ["globals"], has all modules. Statics are entered. The call waits until every
    domain can stop, as a collection does, and they stay stopped for the walk or the fork. *)

type options

val make_options :
  ?enter_statics:bool ->
  ?follow_weak:bool ->
  ?skip_values:root list ->
  ?skip_types:string list ->
  ?skip_fields:(string * int) list ->
  ?labels:(string * (string * int) list) list ->
  ?max_objects:int ->
  ?max_seconds:float ->
  ?max_scratch_bytes:int ->
  ?excerpt_bytes:int ->
  ?system_calls:bool ->
  unit ->
  options
(** Types go by their plain names (see {!Node.type_name}), and fields count from 0, in
    blocks of up to 32. No skip rule applies to a root. A budget that runs out ends the walk with one
    gap. A graph keeps [excerpt_bytes] of each string and other
    block without pointers, by default none. With [system_calls], memory is read through the kernel, which is slower.

    [labels] are the fields to show in a graph, each with a name. With
    [("block(tag 0, size 3)", [("tenant", 0)])], all such blocks get a label such as
    [tenant=7]. A field shows its number or string, or else its type. Nothing is forced.

    @raise Invalid_argument if a budget or a label's field is negative. *)

val measure_all : ?options:options -> root list -> size
(** What several reach counts once. *)

val retained : ?options:options -> besides:root list -> 'a -> size
(** What would be freed if every reference to the value vanished, while the other
    roots lived on. If some roots are missing, it is an upper bound. A forced lazy
    value and its result are the same value here. With [~besides:[ root whole_heap ]], none is missing.

    @raise Invalid_argument if the value itself is {!whole_heap}. *)

(** {1 Names}

    Snapshots, flame graphs, the whole heap, and a failure of {!assert_size} name what they can:
    a closure by its function and line, the standard containers, and
    all that the program has described. {!measure} does none of that work. *)

(** The layout of a type, with its names.

    {[
      type session = { id : int; history : string list }

      let session = Shape.(record "session" [ ("id", any); ("history", list any) ])
    ]} *)
module Shape : sig
  type t

  val any : t
  (** Says nothing. *)

  val record : string -> (string * t) list -> t
  (** A record or a tuple: its name, and all its fields in the order of their declaration.
      A block with another number of fields does not get the names. *)

  val variant : (string * (string * t) list) list -> t
  (** All constructors in the order of their declaration, each with its arguments.
      It is not for polymorphic or extensible variants. *)

  val recursive : (t -> t) -> t
  (** For a type that holds itself: [recursive (fun tree -> record "tree" [ ("children", list tree) ])]. *)

  val ref : t -> t
  val option : t -> t
  val array : t -> t
  val list : t -> t
  val queue : t -> t
  val stack : t -> t
  val set : t -> t
  val hashtbl : key:t -> t -> t
  val map : key:t -> t -> t
end

val describe : ?name:string -> ?shape:Shape.t -> 'a -> unit
(** Says what a value is called, and the shape of it and of all that it holds, for as long as it
    lives. That does not keep it alive. The name stands in paths where a field's number would.

    @raise Invalid_argument if the value is no block, as [[]] is not, or does not fit the shape. *)

(** Records where blocks are allocated, so that a graph with names can tell. *)
module Allocations : sig
  val start : ?sampling_rate:float -> ?depth:int -> unit -> unit
  (** Samples each allocated word with this chance, by default 0.001, and keeps [depth] calls of its
      stack, by default 16. It covers the calling domain and those that it spawns later. A graph with
      names then stops every domain, as {!whole_heap} does.

      @raise Failure on OCaml 5.0 to 5.2, which lack [Gc.Memprof], or if that is already in use.
      @raise Invalid_argument if a setting cannot be used. *)

  val stop : unit -> unit
  (** Call it in the domain that called {!start}. Later graphs have no stacks. *)
end

(** {1 Assertions} *)

exception Too_large of string
(** The message has the size, the limit and the heaviest paths. *)

val assert_size : ?options:options -> ?name:string -> at_most:int -> 'a -> unit
(** @raise Too_large
      if the value takes more bytes, or could not be measured whole.
    @raise Invalid_argument if the limit is negative. *)

val assert_no_growth :
  ?options:options -> ?name:string -> ?warm_up:int -> ?steps:int -> 'a -> (int -> unit) -> unit
(** [assert_no_growth value step] repeats [step], which gets its own number and may change
    [value]. It runs [warm_up] times (by default 1,000) and then [steps] times more (15
    times as many, and at least 15,000). Noise and a single resize pass.
    @raise Too_large with the paths that kept growing, or if there was a gap.
    @raise Invalid_argument if [warm_up] is negative, or there are fewer than 8 [steps]. *)

(** How far a size may be from its baseline, in percent of the smaller. *)
type tolerance =
  | Up_to of int  (** It may be so much larger, and any smaller. *)
  | Within of int  (** It also fails once the baseline is that much larger, and so too loose. *)

val assert_baseline : ?options:options -> ?name:string -> ?tolerance:tolerance -> path:string -> 'a -> unit
(** Compares a value with the size in a file. With [HEAPWALK_UPDATE=1] the file is written
    instead, unless [CI] is set. The default is [Up_to 0].
    @raise Too_large with the paths that grew, or if there was a gap or no readable file.
    @raise Invalid_argument if the tolerance is negative. *)

(** {1 Graphs} *)

module Node : sig
  type t
  (** One block of a graph. *)

  val type_name : t -> string
  (** OCaml keeps no types at run time, so a plain name is one such as ["string"], ["closure"] or
      ["block(tag 0, size 2)"]. A graph with names also has ["closure Server.reply"] or ["Hashtbl.t"]. *)

  val location : t -> (string * int) option
  (** The file and line of a closure's function, in a graph with names. *)

  val allocated_at : t -> (string * int) option
  (** The innermost known line of the stack that allocated it, in a graph with names, if {!Allocations} sampled it. *)

  val bytes : t -> int

  val retained_bytes : t -> int
  (** The heap bytes that the roots reach only through it, its own among them. *)

  val external_bytes : t -> int
  (** The memory outside the heap that it owns. What several share goes to the nearest block that retains them all. *)

  val is_static : t -> bool

  val label : t -> string option
  (** What tells it from others of its type. See {!make_options}. *)
end

module Path : sig
  type t
  (** A shortest way from a root to a block. It has a weak edge only if all have. *)

  type step
  (** One edge, or a long run of edges with one label to blocks of one type. *)

  val steps : t -> step list
  (** The root's first. At most 1,000 from each end. *)

  val omitted : t -> int
  (** How many more steps lie in the middle. *)

  val label : step -> string
  (** A field's number or name, an index such as ["[3]"], or the root's name. *)

  val node : step -> Node.t
  val times : step -> int
  val is_weak : step -> bool
  val to_string : t -> string
end

module Row : sig
  type t
  (** All blocks of one type. *)

  val type_name : t -> string

  val location : t -> (string * int) option
  (** As {!Node.location}. Each has a row of its own. *)

  val count : t -> int
  val bytes : t -> int

  val retained_bytes : t -> int
  (** What one or another of them retains, each byte once. *)
end

module Graph : sig
  type t
  (** A copy of a heap's structure, outside the OCaml heap. It keeps no value alive,
      and other threads run while it is analysed. *)

  val capture : ?options:options -> root list -> t
  (** Its types have their plain names, unless {!whole_heap} is among the roots. *)

  val capture_with_names : ?options:options -> root list -> t
  (** With the names that a snapshot has. *)

  val size : t -> size

  val census : t -> Row.t list
  (** The type with the most bytes first. *)

  val largest : t -> limit:int -> Node.t list
  val top_retainers : t -> limit:int -> Node.t list

  val path : Node.t -> Path.t

  val append : t -> path:string -> unit
  (** As {!snapshot}, for a graph of any roots. *)

  val draw : t -> path:string -> unit
  (** As {!flame_graph}, for a graph of any roots. *)
end

val snapshot : ?options:options -> string -> 'a -> unit
(** Adds the value's graph to the [.heapwalk] file at this path, for the [heapwalk]
    command. If the disk fills up or the process dies, only this snapshot is lost.

    @raise Sys_error if the file cannot be written, or is of another format. *)

(** A snapshot that is being taken. It goes on whether or not anybody waits for it. *)
module Background : sig
  type t

  val wait : t -> unit
  (** Waits until the snapshot is in the file, while other threads run. If it failed, the file has all that it had.

      @raise Sys_error if the file cannot be written, or is of another format.
      @raise Failure if the child was killed, or was ended at its deadline or for lack of memory. *)

  val is_finished : t -> bool
  (** Whether {!wait} would return at once. *)
end

val snapshot_in_background :
  ?options:options -> ?name:string -> ?deadline:float -> ?keep:int -> string -> 'a -> Background.t
(** As {!snapshot}, but the program pauses only to fork. The child walks its copy of the heap and writes
    the file. [Unix.wait] does not see it, and it works beside other domains.

    [name] has at most 64 bytes, and [heapwalk summary] shows it. The child is killed after [deadline]
    seconds, by default 600. With [keep], from 2 to 1,000, the file keeps at most so many of the snapshots
    that had it: the first and the last of each run, and others evenly between.

    @raise Invalid_argument if a setting cannot be used.
    @raise Failure if no child could be started. *)

(** Tells when a snapshot is due, for a program that asks from its own loop. The
    library [heapwalk.watch] has a thread that does so. *)
module Schedule : sig
  type t

  val create : ?every:float -> ?signal:int -> ?memory_limit:int -> string -> t
  (** One is due at once, and then [every] so many seconds, by default 600; [infinity] is never. One is due on
      [signal], such as [Sys.sigusr2], for which the program must have no handler. And one is due as the resident
      set passes 50, 60, 70, 80 and 90% of [memory_limit] bytes, or as the process's cgroup does of its limit.

      @raise Sys_error if the file at this path cannot be added to.
      @raise Invalid_argument if a setting cannot be used. *)

  val is_due : t -> bool
  (** It counts as taken then. *)
end

val flame_graph : ?options:options -> string -> 'a -> unit
(** Writes a flame graph of what retains what in the value, as one SVG at this path.

    @raise Sys_error if the file cannot be written. *)

exception Incomplete of string

val path_to : ?options:options -> from:root list -> 'a -> Path.t option
(** Why the roots keep this value alive, if they do. Without options it enters statics.

    @raise Incomplete if the value was not found, but may lie behind a gap. *)
