type t = { id : int; mutable cases : case list }
and case = { tag : int; type_name : string; fields : (string * t) list }

(* What the C library takes for the tag of an array, and for a field that a place leaves out. *)
let array_tag = 256
let unspoken = "*"
let ids = Atomic.make 0
let of_cases (cases : case list) : t = { id = Atomic.fetch_and_add ids 1; cases }
let any = of_cases []

let variant (constructors : (string * (string * t) list) list) : t =
  (* A constructor without arguments is no block, and takes no tag. *)
  List.filter (function _, [] -> false | _ -> true) constructors
  |> List.mapi (fun tag (type_name, fields) -> { tag; type_name; fields })
  |> of_cases

let record (name : string) (fields : (string * t) list) : t = variant [ (name, fields) ]

let recursive (make : t -> t) : t =
  let self = of_cases [] in
  self.cases <- (make self).cases;
  self

let array_named (type_name : string) (element : t) : t =
  of_cases [ { tag = array_tag; type_name; fields = [ ("[]", element) ] } ]

let cells (name : string) (element : t) : t = recursive (fun rest -> record name [ ("[]", element); ("next", rest) ])
let ref (contents : t) : t = record "ref" [ (unspoken, contents) ]
let option (contents : t) : t = record "Some" [ (unspoken, contents) ]
let array : t -> t = array_named "array"
let list : t -> t = cells "list"
let stack (element : t) : t = record "Stack.t" [ (unspoken, list element); ("length", any) ]

let queue (element : t) : t =
  let cell = cells "Queue cell" element in
  record "Queue.t" [ ("length", any); (unspoken, cell); (unspoken, cell) ]

let hashtbl ~(key : t) (value : t) : t =
  let binding = recursive (fun rest -> record "Hashtbl binding" [ ("key", key); ("value", value); ("next", rest) ]) in
  record "Hashtbl.t"
    [ ("size", any); (unspoken, array_named "Hashtbl buckets" binding); ("seed", any); ("initial_size", any) ]

let tree (name : string) (contents : (string * t) list) : t =
  recursive (fun side -> record name ((("left", side) :: contents) @ [ ("right", side); ("height", any) ]))

let map ~(key : t) (value : t) : t = tree "Map node" [ ("[].key", key); ("[].value", value) ]
let set (element : t) : t = tree "Set node" [ ("[]", element) ]

let buffer : t =
  let bytes = (unspoken, any) and position = ("position", any) and length = ("length", any) in
  let first_fields =
    if Sys.ocaml_version < "5" then [ bytes; position; length ]
    else [ (unspoken, record "Buffer contents" [ bytes; length ]); position ]
  in
  record "Buffer.t" (first_fields @ [ ("initial_buffer", any) ])

(* In the order in which the C library knows them. *)
let standard : t list = [ any; list any; hashtbl ~key:any any; queue any; map ~key:any any; set any; buffer ]

let fits (shape : t) (block : Obj.t) : bool =
  let is_case (case : case) : bool =
    (* Floats lie flat in an array, and in a record that has nothing else. *)
    let tag = if Obj.tag block = Obj.double_array_tag then 0 else Obj.tag block in
    if case.tag = array_tag then tag = 0 else tag = case.tag && Obj.size block = List.length case.fields
  in
  shape == any || List.exists is_case shape.cases

let table (shapes : t list) : Stubs.field list * (t -> int) =
  let numbers = Hashtbl.create 16 and unlisted = Queue.create () in
  let number (shape : t) : int =
    if not (Hashtbl.mem numbers shape.id) then (
      Hashtbl.add numbers shape.id (Hashtbl.length numbers);
      Queue.add shape unlisted);
    Hashtbl.find numbers shape.id
  in
  let rec rows (listed : Stubs.field list) : Stubs.field list =
    match Queue.take_opt unlisted with
    | None -> List.rev listed
    | Some shape ->
        let of_case { tag; type_name; fields } =
          List.map
            (fun (field_name, target) : Stubs.field ->
              { type_name; field_name; shape = number shape; tag; target = number target })
            fields
        in
        rows (List.rev_append (List.concat_map of_case shape.cases) listed)
  in
  List.iter (fun shape -> ignore (number shape)) (standard @ shapes);
  (rows [], number)
