/* Its state is on main's stack, and threads that never rest work on it. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "rounds.h"

struct job {
    struct job *next;
    size_t length;
    char data[];
};

struct node {
    struct node *left, *right, *parent;
    unsigned long key;
    union {
        long number;
        char *text;
    } as;
};

struct pool {
    pthread_mutex_t lock;
    const char *leak;
    double *weights;
    struct job *ring[32];
    struct job *finished, *last_finished;
    struct node *index;
};

static _Thread_local struct job *scratch;

static struct job *new_job(size_t length, struct job *next) {
    struct job *job = calloc(1, sizeof *job + length);
    *job = (struct job){next, length};
    return job;
}

static void *churn(void *argument) {
    struct pool *pool = argument;
    for (size_t turn = 0;; turn++) {
        struct job *job = new_job(turn * 7 % 300, NULL);
        pthread_mutex_lock(&pool->lock);
        struct job *old = pool->ring[turn % 32];
        pool->ring[turn % 32] = job;
        pthread_mutex_unlock(&pool->lock);
        free(old);
    }
    return NULL;
}

__attribute__((noinline)) static void finish(struct pool *pool, long id) {
    if (!strcmp(pool->leak, "queue")) {
        struct job *job = new_job(400, NULL);
        *(pool->finished ? &pool->last_finished->next : &pool->finished) = job;
        pool->last_finished = job;
    } else if (!strcmp(pool->leak, "tree")) {
        struct node *node = calloc(1, sizeof *node), **place = &pool->index;
        node->key = id * 0x9e3779b97f4a7c15u;
        node->as.text = calloc(1, 400);
        while (*place) node->parent = *place, place = node->key < node->parent->key ? &node->parent->left : &node->parent->right;
        *place = node;
    } else if (!strcmp(pool->leak, "local")) {
        scratch = new_job(400, scratch);
    }
}

int main(int count, char **arguments) {
    struct pool pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .leak = count > 1 ? arguments[1] : ""};
    pool.weights = calloc(500000, sizeof *pool.weights);
    pthread_t thread;
    pthread_create(&thread, NULL, churn, &pool);
    for (long id = 0; after_request(id); id++) finish(&pool, id);
    exit(0);
}
