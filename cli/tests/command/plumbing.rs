//! Rules and labels.

use crate::common::*;

#[test]
fn presets() {
    for (stack, cleaned) in [
        ("_start;__libc_start_main;main;f;xmalloc;malloc;brk", "main;f"),
        (
            "main;std::vector<int> make<int>();void std::fill<int>(int);operator new(unsigned long)",
            "main;std::vector<int> make<int>()",
        ),
        (
            "main;std::rt::lang_start;app::main;<alloc::vec::Vec<T> as app::Load>::load;<alloc::vec::Vec<u8>>::push",
            "app::main;<alloc::vec::Vec<T> as app::Load>::load",
        ),
        ("app::main;heapwalk::track::missed;app::build", "app::main;app::build"),
        ("main;_d_run_main;_Dmain;_D3app1fFZv;_d_newarrayT;gc_qalloc", "D main;app.f"),
        ("runtime.main (proc.go:1);main.main (a.go:2);runtime.newobject (malloc.go:3)", "main.main"),
        (
            "overdub (overdub.jl:0);f (a.jl:1);f(::Int64) (a.jl:1);overdub (overdub.jl:0);f (a.jl:1);f(::Int64) (a.jl:1)",
            "f;f",
        ),
        ("g (a.jl:2);overdub(::Cassette.Context{N}, ::typeof(row), ::Int64) (overdub.jl:0)", "g;row"),
        ("overdub(::Cassette.Context{N}, ::typeof(row)) (overdub.jl:0);row (a.jl:6);row() (a.jl:6)", "row"),
        ("(::Cassette.Overdub{Cassette.Execute,#row,Settings})(::Int64);execute;unwrapcall", "row"),
        // Another language's rules stay out of it.
        ("main;execute;object.new;jl_init", "main;execute;object.new;jl_init"),
        ("_start;call_init;malloc", "(runtime)"),
        ("xmalloc", "xmalloc"),
    ] {
        assert_eq!(folded(&holding(format!("{stack} 7\n")), ""), [format!("{cleaned} 7")]);
    }
}

#[test]
fn the_c_library_is_plumbing_for_bytes_alone() {
    let names = r#"["0x1: _IO_file_overflow@@GLIBC_2.2.5 (fileops.c:744)","0x2: puts (ioputs.c:40)","0x3: main (a.c:3)"]"#;
    let file = holding(format!(
        r#"{{"dhatFileVersion":2,"mode":"heap","bklt":false,"pps":[{{"tb":5,"tbk":1,"fs":[0,1,2]}}],"ftbl":{names}}}"#
    ));
    assert_eq!([folded(&file, ""), folded(&holding("main;puts 5\n"), "")], [["main 5"], ["main;puts 5"]]);
}

#[test]
fn rules_of_users() {
    let file = holding("main (a.c:1);pool_get (vendor/pool.c:2);xmalloc (a.c:3) 7\n");
    assert_eq!(folded(&file, "--raw"), ["main;pool_get;xmalloc 7"]);
    assert_eq!(folded(&file, "--fold pool_*"), ["main 7"]);
    assert_eq!(folded(&file, "--keep xmalloc --fold pool_*"), ["main;xmalloc 7"]);
    for form in messy_forms("# ours\nrename\tname m* => M$1\nfold file vendor/*\n").iter().take(5) {
        let rules = holding(form);
        assert_eq!(folded(&file, &format!("--rules {}", rules.display())), ["Main 7"]);
    }
    refused("top {} --rules {}", &[&file, &holding("\ndrop name f\n")], "line 2: `drop` is no action");
}

#[test]
fn labels() {
    let file = holding(
        "run;f(~ {a,\"x, y\"}, tenant=1 ~) 1\nrun;f(~ b, tenant=1 ~) 2\nrun;f(~ b, tenant=2 ~) 4\nrun;f(~  ~) 8\n",
    );
    assert_eq!(folded(&file, "")[..2], ["run;f 8", "run;f(~ b, tenant=1 ~) 2"]);
    assert_eq!(folded(&file, "--merge-labels"), ["run;f 15"]);
    assert_eq!(folded(&file, "--label-args 1"), ["run;f 8", "run;f(~ b ~) 6", "run;f(~ {a,\"x, y\"} ~) 1"]);
    assert_eq!(
        folded(&file, "--label-args tenant"),
        ["run;f 8", "run;f(~ tenant=1 ~) 3", "run;f(~ tenant=2 ~) 4"]
    );
}

#[test]
fn labels_in_snapshots() {
    #[derive(heapwalk::Walk)]
    struct Connection {
        #[walk(label)]
        tenant: u64,
        buffer: Vec<u8>,
    }
    let connections = [7, 7, 9].map(|tenant| Box::new(Connection { tenant, buffer: vec![0; 1000] }));
    let file = holding("");
    heapwalk::snapshot::append(&file, &heapwalk::capture(&connections)).unwrap();
    let top = "[Box<Connection>； 3];Connection";
    let stacks = [
        "(~ tenant=7 ~) 64",
        "(~ tenant=7 ~);buffer: Vec<u8> 2000",
        "(~ tenant=9 ~) 32",
        "(~ tenant=9 ~);buffer: Vec<u8> 1000",
    ];
    assert_eq!(folded(&file, ""), stacks.map(|stack| format!("{top}{stack}")));
    assert_eq!(folded(&file, "--merge-labels"), [format!("{top} 96"), format!("{top};buffer: Vec<u8> 3000")]);
    assert!(folded(&file, "--raw")[0].contains(";Box<Connection>;Connection(~ tenant=7 ~)"));
    assert!(text("path {} 10", &[&file]).contains("Connection(~ tenant=9 ~)"));
}
