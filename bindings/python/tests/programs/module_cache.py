import rounds

thumbnails = {}
settings = {"size": 500}


def thumbnail(name):
    if name not in thumbnails:
        thumbnails[name] = bytes(settings["size"])
    return thumbnails[name]


for number in rounds.numbers():
    thumbnail(f"photo-{number}.jpg")
