//! `heapwalk run` beside memcheck, and on a real server.

use crate::common::*;
use crate::running::Folder;

/// The bytes on those of memcheck's lines that have one of these titles.
fn total(summary: &str, titles: &[&str]) -> u64 {
    let rests =
        summary.lines().filter_map(|line| titles.iter().find_map(|title| Some(line.split_once(title)?.1)));
    rests.map(|rest| rest.split(' ').next().unwrap().replace(',', "").parse::<u64>().unwrap()).sum()
}

#[test]
fn memcheck_agrees_on_what_is_reachable_and_what_is_lost() {
    let folder = Folder::new("run", "cc -g lost.c -o typed; cc lost.c -o bare");
    for shape in ["trees", "cycles", "tables", "disguises"] {
        let summary =
            outcome(&mut folder.shell(&format!("valgrind --run-libc-freeres=no ./bare {shape}")), "").err;
        let reachable = total(&summary, &["still reachable: ", "possibly lost: "]);
        let lost = total(&summary, &["definitely lost: ", "indirectly lost: "]);
        assert!(reachable > 0 && lost > 0, "{summary}");
        for program in ["typed", "bare"] {
            folder.run(&format!("-- ./{program} {shape}"));
            let mut found = [0, 0];
            for line in folded(&folder.at("out.heapwalk"), "--metric bytes") {
                let (stack, bytes) = line.rsplit_once(' ').unwrap();
                found[usize::from(stack.starts_with("(unreachable)"))] += bytes.parse::<u64>().unwrap();
            }
            assert_eq!(found, [reachable, lost], "{program} {shape}");
        }
    }
}

#[test]
fn redis_serves_as_usual_and_its_values_lead() {
    let session = r#"
        "$HEAPWALK" run -o out.heapwalk --every 200ms -- redis-server --port 0 --unixsocket socket --save '' >log &
        trap 'kill $! 2>/dev/null || true' EXIT
        ask() { timeout 120 redis-cli -s socket "$@"; }
        for _ in $(seq 600); do ask ping >/dev/null 2>&1 && break; sleep 0.1; done
        timeout 120 redis-benchmark -s socket -c 8 -n 20000 -d 1000 -t lpush,incr >/dev/null
        ask llen mylist
        ask get counter:__rand_int__
        ask bgsave >/dev/null
        for _ in $(seq 600); do [[ -e dump.rdb ]] && break; sleep 0.1; done
        redis-check-rdb dump.rdb >/dev/null
        ask shutdown nosave
        wait $!"#;
    let folder = Folder::new("run", "");
    assert_eq!(succeeding(&mut folder.shell(session)), "20000\n20000\n");
    let top = folder.rows("top {}");
    assert!((20_000_000..24_000_000).contains(&top[0]["bytes"].as_u64().unwrap()), "{top:?}");
    let of_values = &folder.rows("find {} --regex --type lpInsert")[0];
    assert_eq!(folder.ask(&format!("path {{}} {}", of_values["id"]))["steps"][0]["edge"], "server");
}
