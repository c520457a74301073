let () =
  (* OCaml 5 would otherwise fill a gibibyte before its stack overflows. *)
  Gc.set { (Gc.get ()) with stack_limit = 1 lsl 20 };
  let caught = Scanf.Scanning.open_in "/proc/self/status" in
  let rec mask () = try Scanf.bscanf caught "SigCgt: %x" Fun.id with Scanf.Scan_failure _ -> Scanf.bscanf caught "%_s@\n" (); mask () in
  Check.int "a handler for SIGBUS before any walk" 0 (mask () land 0x40);
  Sizes.run ();
  Questions.run ();
  Trends.run ();
  Effects.run ();
  Watching.run ();
  Check.report ()
