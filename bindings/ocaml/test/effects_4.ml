(* The tags of OCaml 5's continuations and lazy values are ordinary here. *)
let run () =
  List.iter
    (fun tag ->
      let block = Obj.new_block tag 1 in
      Obj.set_field block 0 (Obj.repr (Check.cells 10));
      Check.words "a high tag" 32 block)
    [ 244; 245 ]
