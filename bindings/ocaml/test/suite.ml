let () =
  (* OCaml 5 would otherwise fill a gibibyte before its stack overflows. *)
  Gc.set { (Gc.get ()) with stack_limit = 1 lsl 20 };
  let caught = Scanf.Scanning.open_in "/proc/self/status" in
  let rec mask () = try Scanf.bscanf caught "SigCgt: %x" Fun.id with Scanf.Scan_failure _ -> Scanf.bscanf caught "%_s@\n" (); mask () in
  Check.int "a handler for SIGBUS before any walk" 0 (mask () land 0x40);
  (* Bytecode has no statics and no symbols, so it runs only what depends on its stacks. *)
  if Sys.backend_type = Native then List.iter (fun run -> run ()) [ Sizes.run; Questions.run; Naming.run; Trends.run; Watching.run ];
  Runtime_roots.run ();
  Effects.run ();
  Check.report ()
