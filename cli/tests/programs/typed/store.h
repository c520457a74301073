#include <vector>

namespace shop {
struct Receipt {
    long number;
    double total;
};

struct Department {
    virtual ~Department() = default;
};

struct Store {
    Department *first_department;
    std::vector<Receipt *> returned;
};

Department *open_till();
void open_plugin();
}  // namespace shop
