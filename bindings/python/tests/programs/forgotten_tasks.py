import asyncio

import rounds


async def poll(number):
    inbox = bytearray(1000)
    while True:
        await asyncio.sleep(3600 + number + len(inbox))


async def serve():
    for number in rounds.numbers():
        asyncio.create_task(poll(number))  # noqa: RUF006 (only the loop's timers keep it)
        await asyncio.sleep(0)


asyncio.run(serve())
