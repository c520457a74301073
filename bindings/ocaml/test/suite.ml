let () =
  (* OCaml 5 would otherwise fill a gibibyte before its stack overflows. *)
  Gc.set { (Gc.get ()) with stack_limit = 1 lsl 20 };
  Sizes.run ();
  Questions.run ();
  Effects.run ();
  Check.report ()
