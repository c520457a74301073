// A singleton, with raw pointers to a base class and arrays from `new[]`.
#include <forward_list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "rounds.h"

namespace app {

struct Plugin {
    virtual ~Plugin() {}
    virtual void note(long id) = 0;
};

struct alignas(32) Sample {
    std::unique_ptr<float[]> values{new float[100]};
};

class Metrics : public Plugin {
    std::vector<std::forward_list<Sample>> series_{3};
    void note(long id) override { series_[id % 3].emplace_front(); }
};

class Index : public Plugin {
    std::set<std::string> seen_;
    void note(long id) override { seen_.insert(std::to_string(id) + std::string(400, 'x')); }
};

struct Request : Plugin {
    std::vector<char> body = std::vector<char>(400);
    void note(long) override {}
};

struct Registry {
    std::vector<int> table = std::vector<int>(1000000);
    std::string ring[50];
    Plugin *metrics = new Metrics, *index = new Index;

    static Registry &instance() {
        static Registry registry;
        return registry;
    }
};

__attribute__((noinline)) void accept_request(bool is_leaking) {
    Plugin *volatile request = new Request;
    if (!is_leaking) delete request;
}

}  // namespace app

int main(int count, char **arguments) {
    std::string leak = count > 1 ? arguments[1] : "";
    for (long id = 0; after_request(id); id++) {
        app::Registry::instance().ring[id % 50] = std::string(100 + id * 7 % 300, 'r');
        app::accept_request(leak == "lost");
        if (leak == "list") app::Registry::instance().metrics->note(id);
        if (leak == "set") app::Registry::instance().index->note(id);
    }
}
