// Nested containers behind a pointer to a base class.
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "rounds.h"

namespace {

struct Event {
    long id;
    std::string text;
};

struct Sink {
    virtual ~Sink() = default;
    virtual void take(Event event) = 0;
};

struct Named {
    virtual ~Named() = default;
    std::string name = "a name that is too long to lie within its string";
};

template <unsigned long Shards>
struct Archive : Named, Sink {
    std::map<std::string, std::vector<Event>> by_topic;
    void take(Event event) override { by_topic["topic " + std::to_string(event.id % Shards)].push_back(std::move(event)); }
};

struct Spool : virtual Sink {
    std::unordered_map<long, std::deque<std::shared_ptr<Event>>> waiting;
    void take(Event event) override { waiting[event.id % 5].push_back(std::make_shared<Event>(std::move(event))); }
};

struct Widget {
    std::shared_ptr<Widget> parent, child;
    std::weak_ptr<Widget> sibling;
    std::string title;
};

struct Engine {
    std::unordered_map<long, std::string> dictionary;
    std::deque<std::string> recent;
    std::vector<std::unique_ptr<Sink>> sinks;
    std::vector<std::function<size_t()>> callbacks;
    std::optional<std::variant<int, std::list<std::string>>> undo = std::list<std::string>();
};

__attribute__((noinline)) void open_window(const std::string &title, bool is_leaking) {
    auto window = std::make_shared<Widget>();
    window->child = std::make_shared<Widget>(Widget{is_leaking ? window : nullptr, nullptr, window, title});
}

__attribute__((noinline)) void handle(Engine &engine, long id, const std::string &leak) {
    std::string text(400, 'x');
    engine.recent.push_back(text.substr(0, 100 + id * 7 % 300));
    if (engine.recent.size() > 200) engine.recent.pop_front();
    open_window(text, leak == "cycle");
    if (leak == "map") engine.sinks[0]->take({id, std::move(text)});
    if (leak == "deque") engine.sinks[1]->take({id, std::move(text)});
    if (leak == "closures") engine.callbacks.push_back([text = std::move(text)] { return text.size(); });
    if (leak == "variant") std::get<1>(*engine.undo).push_back(text);
}

}  // namespace

int main(int count, char **arguments) {
    auto engine = std::make_unique<Engine>();
    for (long id = 0; id < 50000; id++) engine->dictionary[id] = std::string(50, 'w');
    engine->sinks.push_back(std::make_unique<Archive<7>>());
    engine->sinks.push_back(std::make_unique<Spool>());
    for (long id = 0; after_request(id); id++) handle(*engine, id, count > 1 ? arguments[1] : "");
}
