(** A thread that takes snapshots in the background: one at once, and then whenever one is due.

    {[ let _ = Heapwalk_watch.start ~every:60. "app.heapwalk" state ]}

    It is the library [heapwalk.watch], since it needs threads. A program without them can ask a
    {!Heapwalk.Schedule} from its own loop. *)

type t

val start :
  ?options:Heapwalk.options ->
  ?name:string ->
  ?deadline:float ->
  ?keep:int ->
  ?every:float ->
  ?signal:int ->
  ?memory_limit:int ->
  string ->
  'a ->
  t
(** Watches a value, and keeps it alive. The arguments are those of {!Heapwalk.snapshot_in_background}
    and {!Heapwalk.Schedule.create}, but [keep] is 20 by default. It writes a failure to standard
    error, unless the last try failed too.

    @raise Sys_error if the file cannot be added to.
    @raise Invalid_argument if a setting cannot be used. *)

val stop : t -> unit
(** Waits for a snapshot that is being taken, and takes no more. Raises the first failure that it met. *)
