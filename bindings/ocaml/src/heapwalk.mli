(** How big a value is, and what keeps it alive.

    {[
      let size = Heapwalk.measure cache in
      Printf.printf "%d bytes\n" (Heapwalk.bytes size)
    ]}

    Nothing here forces a lazy value or runs a collection. No collection can
    start during a walk, so other domains stall once their minor heaps are full.
    If they change the value meanwhile, the result is inexact but safe.

    A function raises [Failure] only if the C library runs out of memory or is
    given a name that is not UTF-8. *)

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
(** The data of Bigarrays. A view counts all the buffer that it keeps alive, and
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
(** Types go by the names that {!Graph.census} shows, and fields count from 0, in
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
    value and its result are the same value here. *)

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
  (** OCaml keeps no types at run time, so this is a name such as ["string"],
      ["closure"] or ["block(tag 0, size 2)"]. *)

  val bytes : t -> int

  val retained_bytes : t -> int
  (** The heap bytes that the roots reach only through it, its own among them. *)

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
  (** A field's number, an index such as ["[3]"], or the root's name. *)

  val node : step -> Node.t
  val times : step -> int
  val is_weak : step -> bool
  val to_string : t -> string
end

module Row : sig
  type t
  (** All blocks of one type. *)

  val type_name : t -> string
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
