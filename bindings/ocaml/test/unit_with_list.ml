let small = Sys.opaque_identity 1
let list = List.init 100_000 Fun.id
