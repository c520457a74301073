/* Its state is behind a variable of main. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#include "rounds.h"

struct session {
    struct session *next;
    char *user;
    long id;
};

struct entry {
    struct entry *chain;
    long key;
    void *value;
};

struct document {
    char *body;
    size_t length;
    int version[4];
};

struct link {
    struct link *previous, *next;
};

struct timer {
    long deadline;
    char *reason;
    struct link link;
    long period;
};

struct server {
    char **words;
    char *recent[64];
    struct session *sessions;
    struct {
        struct entry **buckets;
        size_t count;
    } cache;
    struct link timers;
};

static struct {
    char **lines;
    size_t count;
} journal;

static char *text(long id, int length) {
    char *made = malloc(length + 1);
    snprintf(made, length + 1, "%0*ld", length, id);
    return made;
}

__attribute__((noinline)) static void parse_header(long id, int is_leaking) {
    struct document *volatile header = malloc(sizeof *header);
    header->body = text(id, 400);
    if (is_leaking) return;
    free(header->body);
    free(header);
}

__attribute__((noinline)) static void handle(struct server *server, long id, const char *leak) {
    free(server->recent[id % 64]);
    server->recent[id % 64] = text(id, 100 + id * 7 % 300);
    parse_header(id, !strcmp(leak, "lost"));
    if (!strcmp(leak, "list")) {
        struct session *session = malloc(sizeof *session);
        *session = (struct session){server->sessions, text(id, 400), id};
        server->sessions = session;
    } else if (!strcmp(leak, "table")) {
        struct entry *entry = malloc(sizeof *entry), **bucket = &server->cache.buckets[id % server->cache.count];
        struct document *document = calloc(1, sizeof *document);
        document->body = text(id, 400);
        *entry = (struct entry){*bucket, id, document};
        *bucket = entry;
    } else if (!strcmp(leak, "static")) {
        journal.lines = realloc(journal.lines, (journal.count + 1) * sizeof *journal.lines);
        journal.lines[journal.count++] = text(id, 400);
    } else if (!strcmp(leak, "intrusive")) {
        struct timer *timer = malloc(sizeof *timer);
        *timer = (struct timer){id, text(id, 400), {server->timers.previous, &server->timers}, 1};
        server->timers.previous = server->timers.previous->next = &timer->link;
    }
}

int main(int count, char **arguments) {
    struct server *server = calloc(1, sizeof *server);
    server->words = malloc(50000 * sizeof *server->words);
    for (long id = 0; id < 50000; id++) server->words[id] = text(id, 50);
    server->cache.buckets = calloc(server->cache.count = 256, sizeof *server->cache.buckets);
    server->timers = (struct link){&server->timers, &server->timers};
    for (long id = 0; after_request(id); id++) handle(server, id, count > 1 ? arguments[1] : "");
    return 0;
}
