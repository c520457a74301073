#include "store.h"

// It has no destructor to run, so all is still there at the exit.
shop::Store *the_store;

int main() {
    the_store = new shop::Store{shop::open_till(), {}};
    the_store->returned.push_back(new shop::Receipt{1, 2.5});
    shop::open_plugin();
}
