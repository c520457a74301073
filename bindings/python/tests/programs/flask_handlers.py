import flask

import rounds


class Events:
    def __init__(self):
        self.handlers = []

    def subscribe(self, handler):
        self.handlers.append(handler)


app = flask.Flask(__name__)
app.extensions["events"] = Events()


@app.get("/orders/<int:number>")
def order(number):
    page = f"{flask.request.path} is on its way. " * 20
    flask.current_app.extensions["events"].subscribe(lambda: (number, page))
    return page


for number in rounds.numbers():
    assert app.test_client().get(f"/orders/{number}").status_code == 200
