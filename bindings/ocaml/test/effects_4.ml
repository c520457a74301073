(* The tags of OCaml 5's continuations and lazy values are ordinary here. *)
let high_tags () =
  List.iter
    (fun tag ->
      let block = Obj.new_block tag 1 in
      Obj.set_field block 0 (Obj.repr (Check.cells 10));
      Check.words "a high tag" 32 block)
    [ 244; 245 ]

let run () =
  high_tags ();
  if Runtime_roots.is_native then Sampling.run ~elsewhere:(fun work ->
      let result = ref None in
      Thread.join (Thread.create (fun () -> result := Some (work ())) ());
      Option.get !result)
