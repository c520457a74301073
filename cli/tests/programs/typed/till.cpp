#include "store.h"

namespace shop {
struct Drawer {
    int coins[9];
};

struct Till : Department {
    Drawer *cash_drawer = new Drawer{};
    std::vector<Receipt *> printed;
};

Department *open_till() {
    return new Till;
}
}  // namespace shop
