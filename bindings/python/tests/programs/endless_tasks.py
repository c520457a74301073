import asyncio

import rounds

listeners = set()


async def listen(number):
    inbox = bytearray(1000)
    await asyncio.Event().wait()
    return number, inbox


async def serve():
    for number in rounds.numbers():
        task = asyncio.create_task(listen(number))
        listeners.add(task)
        task.add_done_callback(listeners.discard)
        await asyncio.sleep(0)


asyncio.run(serve())
