(** The layouts of types, with their names. See [Heapwalk.Shape]. *)

type t

val any : t
val record : string -> (string * t) list -> t
val variant : (string * (string * t) list) list -> t
val recursive : (t -> t) -> t
val ref : t -> t
val option : t -> t
val array : t -> t
val list : t -> t
val queue : t -> t
val stack : t -> t
val set : t -> t
val hashtbl : key:t -> t -> t
val map : key:t -> t -> t

val fits : t -> Obj.t -> bool
(** Whether a block has the tag and the size of one of the shape's constructors. *)

val table : t list -> Stubs.field list * (t -> int)
(** The fields of these shapes, of the standard ones and of all within them, and the number of each there. *)
