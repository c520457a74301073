#include "store.h"

namespace shop {
struct Coupon {
    int percent[5];
};

struct Badge {
    int level[7];
};

struct Offers {
    Coupon *best_coupon;
} offers;
thread_local struct Clerk {
    Badge *worn_badge;
} clerk;

void open_plugin() {
    offers.best_coupon = new Coupon{};
    clerk.worn_badge = new Badge{};
}
}  // namespace shop
