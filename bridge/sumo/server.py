"""SUMO's private process: libsumo, answering the bridge on standard input and output.

Its arguments are SUMO's options. A message is MessagePack, after four bytes with its length.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import msgspec

from vectwin.bridge.sumo.driver import Driver, Plan, Step


class Calls(msgspec.Struct, array_like=True, tag=True):
    """Of one function of the TraCI API, such as `vehicle.getRoute`."""

    domain: str
    function: str
    arguments: list[list[Any]]  # of each call


class Results(msgspec.Struct, array_like=True, tag=True):
    values: list[Any]


class Failure(msgspec.Struct, array_like=True, tag=True):
    cause: str
    refusal: bool  # of one command, after which SUMO can go on


type Request = Plan | Calls
type Reply = Step | Results | Failure

# The API's own classes, such as a vehicle's stop, go as text.
_encode = msgspec.msgpack.Encoder(enc_hook=repr).encode


def write_message(pipe: IO[bytes], message: Request | Reply) -> None:
    content = _encode(message)
    pipe.write(len(content).to_bytes(4) + content)
    pipe.flush()


def read_message[Message](pipe: IO[bytes], decoder: msgspec.msgpack.Decoder[Message]) -> Message:
    size = int.from_bytes(pipe.read(4))
    content = pipe.read(size)
    if not size or len(content) < size:
        raise BrokenPipeError
    return decoder.decode(content)


def _replies(api: Any, options: list[str]) -> Iterator[Reply]:
    """A failure waits its turn among the steps, so a run that ends before it never meets it."""
    decoder, driver = msgspec.msgpack.Decoder(Request.__value__), None
    while True:
        try:
            if not driver:
                api.start(["sumo", *options])
                driver = Driver(api)
                yield Results([])
            match read_message(sys.stdin.buffer, decoder):
                case Calls(domain, function, arguments):
                    call = getattr(getattr(api, domain), function)
                    yield Results([call(*each) for each in arguments])
                case plan:
                    driver.begin(plan)
                    while not (step := driver.step()).last:
                        yield step
                    yield step
        except (api.TraCIException, api.FatalTraCIError) as error:
            yield Failure(str(error), bool(driver) and isinstance(error, api.TraCIException))
            if not driver:
                sys.stdin.buffer.read()
                return


def main(options: list[str]) -> None:
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what SUMO prints goes to its log
    # sumolib, which libsumo imports, does without these, and they would double the start-up.
    sys.modules.update(dict.fromkeys(("numpy", "pyproj")))  # type: ignore[arg-type]
    try:
        import libsumo
    except ImportError as error:
        sys.exit(f"Error: cannot load libsumo: {error}")
    with suppress(BrokenPipeError), pipe:  # the bridge has gone
        for reply in _replies(libsumo, options):
            write_message(pipe, reply)


if __name__ == "__main__":
    main(sys.argv[1:])
