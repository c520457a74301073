(* A chat server on Lwt, with two leaks, and clients that come and go.
   Run it with a file's name, and then `heapwalk leaks` on that file. *)

open Lwt.Syntax

type session = { user : string; mutable said : string list }

let sessions : (int, session) Hashtbl.t = Hashtbl.create 16
let stopping : unit Lwt.t = fst (Lwt.wait ())

let serve (id : int) (input : Lwt_io.input_channel) (output : Lwt_io.output_channel) : unit Lwt.t =
  let* user = Lwt_io.read_line input in
  (* The first leak: no session is ever removed. *)
  let session = { user; said = [] } in
  Hashtbl.replace sessions id session;
  (* The second: this callback stays after its client has gone. *)
  let farewell = String.concat "\n" (List.init 20 (fun _ -> "Goodbye, " ^ session.user)) in
  let say_goodbye () = Lwt.async (fun () -> Lwt_io.write_line Lwt_io.stdout farewell) in
  Lwt.on_success stopping say_goodbye;
  let* () = Lwt_stream.iter (fun line -> session.said <- line :: session.said) (Lwt_io.read_lines input) in
  Lwt_io.close output

let visit (id : int) : unit Lwt.t =
  let to_server, from_client = Lwt_io.pipe () and to_client, from_server = Lwt_io.pipe () in
  let client () =
    let* () = Lwt_list.iter_s (Lwt_io.write_line from_client) [ Printf.sprintf "guest %04d" id; String.make 1000 'x' ] in
    let* () = Lwt_io.close from_client in
    let* _ = Lwt_io.read to_client in
    Lwt_io.close to_client
  in
  let* () = Lwt.join [ serve id to_server from_server; client () ] in
  Lwt_io.close to_server

let () =
  let session = Heapwalk.Shape.(record "session" [ ("user", any); ("said", list any) ]) in
  Heapwalk.describe ~name:"sessions" ~shape:Heapwalk.Shape.(hashtbl ~key:any session) sessions;
  Heapwalk.describe ~name:"stopping" stopping;
  Heapwalk.Allocations.start ();
  for round = 0 to 3 do
    Lwt_main.run (Lwt_list.iter_s visit (List.init 200 (fun index -> (200 * round) + index)));
    Heapwalk.snapshot Sys.argv.(1) Heapwalk.whole_heap
  done
