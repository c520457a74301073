/* Measures Ruby values, and compares with what dropping each one frees. */
#include "mruby_table.h"

#include <mruby/compile.h>
#include <string.h>

static mrb_state *mrb;
static heapwalk_walker *walker;

static void *allocate(mrb_state *state, void *block, size_t bytes, void *context) {
    (void)state, (void)context;
    return counted_realloc(block, bytes);
}

/* All that is allocated, with the live slots in place of the pages that hold them. */
static uint64_t bytes_in_use(void) {
    mrb_full_gc(mrb);
    uint64_t bytes = live_bytes + mrb->gc.live * SLOT;
    for (mrb_heap_page *page = mrb->gc.heaps; page; page = page->next)
        bytes -= counted_size(page);
    return bytes;
}

static void run(const char *code) {
    int arena = mrb_gc_arena_save(mrb);
    mrb_load_string(mrb, code);
    if (mrb->exc)
        mrb_print_error(mrb), exit(1);
    mrb_gc_arena_restore(mrb, arena);
}

/* Leaves the value in $value, and nowhere else. */
static const void *build(const char *expression) {
    char code[512];
    snprintf(code, sizeof code, "def build; %s; end; $value = build; nil", expression);
    run(code);
    run("def wipe(*all); end; wipe(0, 0, 0, 0, 0, 0, 0, 0); nil");
    return mrb_ptr(mrb_gv_get(mrb, mrb_intern_lit(mrb, "$value")));
}

static const heapwalk_size *measure(const void *value) {
    const heapwalk_size *size;
    heapwalk_root root = HEAPWALK_ROOT(value);
    must(heapwalk_measure(walker, &root, 1, &size));
    return size;
}

static void exact(const char *expression) {
    const heapwalk_size *size = measure(build(expression));
    uint64_t before = bytes_in_use();
    mrb_gv_set(mrb, mrb_intern_lit(mrb, "$value"), mrb_nil_value());
    expect(expression, size->bytes, before - bytes_in_use());
    expect(size->text, size->is_complete, true);
    heapwalk_size_free(size);
}

static void hidden(const char *expression, uint64_t gaps) {
    const heapwalk_size *size = measure(build(expression));
    expect(expression, size->gaps_by_reason[HEAPWALK_GAP_UNKNOWN_SIZE], gaps);
    heapwalk_size_free(size);
}

static void path_to_largest(const char *expression, const char *text) {
    heapwalk_graph *graph;
    const heapwalk_nodes *largest;
    const heapwalk_edges *path;
    const void *value = build(expression);
    heapwalk_root root = HEAPWALK_ROOT(value);
    must(heapwalk_capture(walker, &root, 1, &graph));
    must(heapwalk_graph_largest(graph, 1, &largest));
    must(heapwalk_graph_path(graph, largest->items[0]->id, &path));
    expect(path->text, strcmp(path->text, text) == 0, true);
    heapwalk_edges_free(path);
    heapwalk_nodes_free(largest);
    heapwalk_graph_free(graph);
}

int main(void) {
    mrb = mrb_open_allocf(allocate, NULL);
    walker = mruby_walker(mrb);
    run("class Point; def initialize(x, name); @x = x; @name = name; end; end; Pair = Struct.new(:a, :b)");

    exact("[]");
    exact("[1, :two, 3.0]");
    exact("a = []; 20.times { |n| a << n }; a");
    exact("Array.new(100) { |n| Array.new(n) { |m| 'x' * m } }");
    exact("a = [nil]; a[0] = a");
    exact("a = Array.new(1000) { |n| n.to_s }; [a[0, 600], a[400, 600], a[10, 20]]");
    exact("a = []; 100.times { |n| a << n }; [a[1, 50]]");
    exact("s = 'x' * 1000; s << 'y'; [s, s]");
    exact("[2**62 + 1, Pair.new('x' * 100, [])]");
    exact("{}");
    exact("{a: 1, 'b' => 'x' * 100}");
    exact("h = Hash.new('y' * 50); 1000.times { |n| h[n.to_s] = [n] * 5 }; 500.times { |n| h.delete(n.to_s) }; h");
    exact("Object.new");
    exact("Array.new(1000) { |n| Point.new(n, 'p' * (n % 50)) }");

    hidden("('x' * 100000)[5, 100]", 1);
    hidden("[proc { 1 }, Fiber.new { 2 }, 'a'..'b']", 3);
    hidden("o = Object.new; def o.own; end; o", 1);

    path_to_largest("{cache: [1, Point.new(0, 'x' * 5000)]}",
                    "value -> Hash\n[0] -> Array\n[1] -> Object\n@name -> String\nptr -> String buffer");

    heapwalk_walker_free(walker);
    mrb_close(mrb);
    return report();
}
