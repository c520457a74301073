import os
import signal
import sys
import time

import pytest

import heapwalk

LEAKS = {
    "module_cache": "__main__.thumbnails[]",
    "cached_method": "__main__.Basket.total.cache[]",
    "kept_exception": "__main__.importer.failures[]",
    "endless_tasks": "__main__.listeners[]",
    "flask_handlers": "__main__.app.extensions['events'].handlers[]",
}


@pytest.mark.parametrize("program", LEAKS)
def test_leaks_names_the_variable(python, ask, programs, file, program):
    python(programs / f"{program}.py", file)
    assert ask("leaks", file)["rows"][0]["place"] == LEAKS[program]


def test_leaks_names_the_function_of_tasks_that_no_variable_holds(python, ask, programs, file):
    python(programs / "forgotten_tasks.py", file)
    first = ask("leaks", file)["rows"][0]
    assert first["place"].endswith("._scheduled[]")
    # Until 3.11 a coroutine's frame is an object of its own, and the larger of the two.
    name = "coroutine poll" if sys.version_info >= (3, 11) else "frame poll"
    assert name in [row["name"] for row in first["types"]]


@pytest.mark.parametrize("value", ["str(number) * 100", "{'body': bytes(300)}", "(bytes(300),)"])
@pytest.mark.parametrize(
    ("keep", "place"),
    [
        ("rows.append(value)", "__main__.rows[]"),
        ("table[number] = value", "__main__.table[]"),
        ("table[number] = store.index[number] = value", "__main__.table[]"),
    ],
)
def test_a_container_that_two_modules_hold_keeps_its_name(python, ask, tmp_path, file, value, keep, place):
    (tmp_path / "store.py").write_text("rows, table, index = [], {}, {}")
    program = f"""if True:
        import heapwalk, store, sys
        from store import rows, table
        for number in range(1500):
            value = {value}
            {keep}
            if number % 500 == 499:
                heapwalk.snapshot(sys.argv[1])
    """
    python("-c", program, file)
    rows = ask("leaks", file)["rows"]
    assert [row["place"] for row in rows] == [place]
    assert rows[0].get("also_held_by") == (["store.index[]"] if "index" in keep else None)


def test_the_code_of_functions_is_only_warming_up(python, ask, file):
    program = """if True:
        import heapwalk, sys
        heapwalk.snapshot(sys.argv[1])
        for number in range(100):
            exec(f"def outer_{number}(): return lambda: {number}\\ninner_{number} = outer_{number}()")
        heapwalk.snapshot(sys.argv[1])
    """
    python("-c", program, file)
    rows = ask("leaks", file, "--limit", 100)["rows"]
    assert {row.get("warm_up") for row in rows if row["place"] == "(runtime) code"} == {True}
    assert [row["place"] for row in rows if "__code__" in row["place"]] == []


def test_an_unchanged_script_is_watched(python, ask, tmp_path, file):
    script = tmp_path / "shop.py"
    script.write_text(
        "import sys\n"
        "receipts = [bytes(1000 + number) for number in range(5000)]\n"
        "print(__name__, __file__, sys.argv[1:], sys.path[0])\n"
        "sys.exit(3)\n"
    )
    done = python("-m", "heapwalk", "-o", file, "--lines", "shop.py", "--every", "-m", status=3)
    assert (done.stdout, done.stderr) == (f"__main__ {script} ['--every', '-m'] {tmp_path}\n", "")
    assert len(ask("summary", file)["snapshots"]) == 2
    first = ask("leaks", file)["rows"][0]
    assert first["place"] == "__main__.receipts[]"
    assert (first["lines"][0]["file"], first["lines"][0]["line"]) == (str(script), 2)


def test_a_leak_in_a_local_variable_is_found_though_the_exit_frees_it(python, ask, tmp_path, file):
    (tmp_path / "jobs.py").write_text(
        """if True:
        import heapwalk, os, sys, time

        def main():
            # The watcher's first snapshot must come before these.
            while os.path.getsize(sys.argv[1]) < 1000:
                time.sleep(0.01)
            jobs = []
            for _ in range(2):
                jobs.extend(bytes(1000) for _ in range(2000))
                heapwalk.snapshot(sys.argv[1])

        main()
        """
    )
    python("-m", "heapwalk", "-o", file, "--every", "1h", "jobs.py", file)
    marks = [snapshot.get("at_exit", False) for snapshot in ask("summary", file)["snapshots"]]
    assert marks == [False, False, False, True]
    assert ask("leaks", file)["rows"][0]["place"] == "main().jobs[]"


def test_an_unchanged_module_is_watched(python, ask, tmp_path, file):
    (tmp_path / "data.json").write_text("[1]")
    assert python("-m", "heapwalk", "-o", file, "-m", "json.tool", "--compact", "data.json").stdout == "[1]\n"
    assert len(ask("summary", file)["snapshots"]) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "a.heapwalk"], "name a script"),
        (["-o", "a.heapwalk", "absent.py"], "absent.py"),
        (["-o", "absent/a.heapwalk", "-m", "this"], "absent/a.heapwalk"),
        (["-o", "a.heapwalk", "--every", "soon", "-m", "this"], "'soon' is no duration"),
        (["-o", "a.heapwalk", "--keep", "1", "-m", "this"], "`keep` must be at least 2"),
    ],
)
def test_a_wrong_command_line_runs_nothing(python, arguments, cause):
    done = python("-m", "heapwalk", *arguments, status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_a_snapshot_in_the_background_is_of_the_moment_of_the_call(python, ask, file):
    program = """if True:
        import heapwalk, sys
        class Marker: pass
        markers = [Marker() for _ in range(1234)]
        heapwalk.snapshot(sys.argv[1])
        background = heapwalk.snapshot_in_background(sys.argv[1], name="later")
        markers.clear()
        background.wait()
        assert background.is_finished
    """
    python("-c", program, file)
    for snapshot in 0, 1:
        rows = ask("top", file, "--by", "count", "--limit", 50, "--snapshot", snapshot)["rows"]
        assert [row["count"] for row in rows if row["name"] == "__main__.Marker"] == [1234]


def test_a_watcher_takes_one_at_once_and_one_on_its_signal(ask, file):
    with heapwalk.watch(file, on_signal=signal.SIGUSR2):
        # A signal before the first snapshot would make no second one due.
        while file.stat().st_size < 1000:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGUSR2)
    assert len(ask("summary", file)["snapshots"]) == 2


def test_a_failure_names_the_file(python, tmp_path):
    (tmp_path / "notes.txt").write_text("These are no snapshots, and they must stay as they are.")
    program = """if True:
        import heapwalk
        background = lambda path: heapwalk.snapshot_in_background(path).wait()
        for take in heapwalk.snapshot, background, lambda path: heapwalk.watch(path).stop():
            try:
                take("notes.txt")
            except OSError as error:
                print(error)
    """
    done = python("-c", program)
    assert ["notes.txt" in line for line in done.stdout.splitlines()] == [True] * 3
    assert (tmp_path / "notes.txt").read_text().endswith("as they are.")


def test_a_watcher_tells_of_a_failure_at_once_and_when_it_is_stopped(file, capsys):
    watcher = heapwalk.watch(file, deadline=0.001)
    with pytest.raises(OSError, match="deadline") as failure:
        watcher.stop()
    assert capsys.readouterr().err == f"heapwalk: {failure.value}\n"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"every": 0}, "`every` must be a number of seconds above 0"),
        ({"deadline": float("nan")}, "`deadline` must be"),
        ({"keep": 10**30}, "from 2 to 1,000"),
        ({"memory_limit": -1}, "`memory_limit` must be at least 1"),
        ({"on_signal": signal.SIGUSR1}, "handler"),
        ({"name": "x" * 100}, "64"),
    ],
)
def test_a_wrong_setting_starts_nothing(file, setting, cause):
    earlier = signal.signal(signal.SIGUSR1, print)
    with pytest.raises(ValueError, match=cause):
        heapwalk.watch(file, **setting)
    signal.signal(signal.SIGUSR1, earlier)
    assert not file.exists()
