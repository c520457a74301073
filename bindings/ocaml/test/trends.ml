let failure assertion = try assertion (); "no failure" with Heapwalk.Too_large message -> message
let refusal assertion = try assertion (); "no refusal" with Invalid_argument message -> message

type cache = { entries : (int, string) Hashtbl.t; order : int Queue.t; owners : (int, int) Hashtbl.t }

let run_cache ~is_leaky () =
  let cache = { entries = Hashtbl.create ~random:true 1; order = Queue.create (); owners = Hashtbl.create 1 } in
  Heapwalk.assert_no_growth ~name:"cache" ~warm_up:60 ~steps:900 cache (fun _ ->
      let key = Random.bits () in
      if Queue.length cache.order = 50 then (
        let oldest = Queue.pop cache.order in
        Hashtbl.remove cache.entries oldest;
        if not is_leaky then Hashtbl.remove cache.owners oldest);
      Hashtbl.add cache.entries key (String.make (key mod 200) 'x');
      Queue.push key cache.order;
      Hashtbl.add cache.owners key key)

let growth () =
  let failures = List.filter (( <> ) "no failure") (List.init 100 (fun _ -> failure (run_cache ~is_leaky:false))) in
  Check.string "a bounded cache, a hundred times" "" (String.concat "\n" failures);
  let message = failure (run_cache ~is_leaky:true) in
  List.iter (fun part -> Check.contains "a stale index" part message) [ "`cache` keeps growing"; "  .2.1[]"; "`~warm_up:960`" ];
  let buffer = Buffer.create 1 in
  Check.contains "a buffer that only doubles" "keeps growing"
    (failure (fun () -> Heapwalk.assert_no_growth buffer (fun _ -> Buffer.add_char buffer 'x')));
  Check.string "an immediate value" "no failure" (failure (fun () -> Heapwalk.assert_no_growth 1 ignore));
  Check.contains "too few steps" "growth needs from 8" (refusal (fun () -> Heapwalk.assert_no_growth ~steps:7 buffer ignore));
  let options = Heapwalk.make_options ~max_objects:1 () in
  Check.contains "a gap" "`make_options ~skip_fields`" (failure (fun () -> Heapwalk.assert_no_growth ~options buffer ignore))

let baselines () =
  let path = Filename.temp_file "cells" ".size" and ci = Option.value (Sys.getenv_opt "CI") ~default:"" in
  let against ?tolerance count () = Heapwalk.assert_baseline ?tolerance ~path (Check.cells count) in
  Sys.remove path;
  Check.contains "no baseline" "has no baseline yet" (failure (against 100));
  List.iter2 Unix.putenv [ "CI"; "HEAPWALK_UPDATE" ] [ ""; "1" ];
  against 100 ();
  List.iter2 Unix.putenv [ "CI"; "HEAPWALK_UPDATE" ] [ ci; "" ];
  List.iter
    (fun (tolerance, count, part) -> Check.contains "a baseline" part (failure (against ~tolerance count)))
    Heapwalk.
      [
        (Within 0, 100, "no failure");
        (Up_to 0, 1, "no failure");
        (Up_to 10, 110, "no failure");
        (Up_to 10, 111, "`~tolerance:(Up_to 11)`");
        (Within 10, 91, "no failure");
        (Within 10, 90, "`~tolerance:(Within 12)`");
      ];
  Check.contains "a negative tolerance" "negative" (refusal (against ~tolerance:(Heapwalk.Up_to (-1)) 100));
  Sys.remove path

let run () =
  growth ();
  baselines ()
