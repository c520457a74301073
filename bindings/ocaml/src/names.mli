(** What the program has said about its values, and the names of its modules. *)

val describe : ?name:string -> ?shape:Shape.t -> Obj.t -> unit
(** See [Heapwalk.describe]. *)

val now : unit -> Stubs.names
(** All that a graph's names come from. *)

val units : unit -> string array
(** The names of the linked modules, in the order of the runtime's own list. Bytecode has none. *)
