type t = { thread : Thread.t; is_stopped : bool Atomic.t; first_failure : exn option Atomic.t }

let start ?options ?name ?deadline ?(keep = 20) ?every ?signal ?memory_limit (path : string) value : t =
  (* The program may change its folder. *)
  let path = if Filename.is_relative path then Filename.concat (Sys.getcwd ()) path else path in
  let snapshot () = Heapwalk.snapshot_in_background ?options ?name ?deadline ~keep path value in
  let schedule = Heapwalk.Schedule.create ?every ?signal ?memory_limit path in
  let is_stopped = Atomic.make false and first_failure = Atomic.make None in
  let has_worked ~(is_quiet : bool) (start : unit -> Heapwalk.Background.t) : bool =
    match Heapwalk.Background.wait (start ()) with
    | () -> true
    | exception failure ->
        if not is_quiet then prerr_endline ("heapwalk: " ^ Printexc.to_string failure);
        ignore (Atomic.compare_and_set first_failure None (Some failure));
        false
  in
  let rec loop (last_worked : bool) : unit =
    if Atomic.get is_stopped then ()
    else if Heapwalk.Schedule.is_due schedule then loop (has_worked ~is_quiet:(not last_worked) snapshot)
    else (
      Thread.delay 0.05;
      loop last_worked)
  in
  (* The first is due at once. Taken here, it shows a bad setting to the caller. *)
  ignore (Heapwalk.Schedule.is_due schedule);
  let first = snapshot () in
  let run () = loop (has_worked ~is_quiet:false (fun () -> first)) in
  { thread = Thread.create run (); is_stopped; first_failure }

let stop (watcher : t) : unit =
  Atomic.set watcher.is_stopped true;
  Thread.join watcher.thread;
  Option.iter raise (Atomic.get watcher.first_failure)
