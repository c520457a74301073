(** Samples allocations with [Gc.Memprof]. See [Heapwalk.Allocations]. *)

val start : ?sampling_rate:float -> ?depth:int -> unit -> unit
val stop : unit -> unit

val tables : unit -> Stubs.root list
(** What holds the stacks while sampling is on. It grows with the sampling, and is no leak of the program. *)

val calls : unit -> Stubs.call list
(** Those of every stack that was sampled, or none if sampling is off. *)
