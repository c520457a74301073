// Stops with a heap of many sorts, for the fuzzer of debug information.
#include <csignal>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
};

struct Polygon : virtual Shape {
    std::vector<std::string> corners{2, std::string(40, 'c')};
    std::variant<int, std::unique_ptr<long>> weight = std::make_unique<long>(1);
    std::optional<std::list<int>> edges{{1, 2}};
    union {
        long number;
        char *text = new char[9];
    };
    unsigned is_closed : 1;
};

static std::map<int, std::shared_ptr<Shape>> shapes;
thread_local std::unordered_map<int, int *> counts;

int main() {
    shapes[1] = shapes[2] = std::make_shared<Polygon>();
    counts[1] = new int[3];
    std::function<void()> stop = [kept = std::make_shared<Polygon>()] { std::raise(SIGSTOP); };
    stop();
}
