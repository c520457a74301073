import rounds


class Importer:
    def __init__(self):
        self.failures = []

    def read(self, number):
        upload = bytes(2000)
        raise ValueError(f"file {number} has {len(upload)} zeros")

    def try_to_read(self, number):
        try:
            self.read(number)
        except ValueError as error:
            self.failures.append(error)


importer = Importer()
for number in rounds.numbers():
    importer.try_to_read(number)
