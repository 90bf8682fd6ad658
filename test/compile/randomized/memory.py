"""Memory as bits, for a model that runs the invocations of a workgroup one after another.

That gives what a device does only if no two invocations race, so it also finds the races.
"""

from dataclasses import dataclass, field, replace


class Race(Exception):
    """A data race, or an access out of bounds. The statement that has it is thrown away."""


@dataclass
class Memory:
    size: int
    bits: int
    #: By invocation, the bits that it has read and written since the last barrier.
    read: dict = field(default_factory=dict)
    written: dict = field(default_factory=dict)

    def copy(self):
        return replace(self, read=dict(self.read), written=dict(self.written))

    def touch(self, invocation, first, width, writes):
        mask = (2**width - 1) << first
        for others in [self.written, self.read][: 1 + writes]:
            if any(bits & mask for other, bits in others.items() if other != invocation):
                raise Race
        own = self.written if writes else self.read
        own[invocation] = own.get(invocation, 0) | mask
        return mask

    def load(self, invocation, first, width):
        return (self.bits & self.touch(invocation, first, width, False)) >> first

    def store(self, invocation, first, width, value):
        mask = self.touch(invocation, first, width, True)
        self.bits = self.bits & ~mask | value << first & mask

    def barrier(self):
        self.read, self.written = {}, {}

    def to_bytes(self):
        return self.bits.to_bytes(self.size, "little")
