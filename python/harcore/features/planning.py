"""Turns measures into the steps that the core runs: each once, in little memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harcore._core import OPERATIONS, Op, Operation
from harcore._core import Operand as Kind
from harcore.features.measures import Node, Operand, Part, total


@dataclass(frozen=True)
class Plan:
    """Each step is an op, its output and three operands."""

    steps: list[list[int]]
    registers: int
    slots: int


def plan(wanted: Mapping[int, Node], features: int) -> Plan:
    """Computes each wanted node into the register of that number, which is below `features`."""
    homes: dict[Node, int] = {}
    for register, feature in wanted.items():
        while feature in homes:
            feature = total(feature)
        homes[feature] = register
    orders = (_schedule(list(homes), whole_sensors=way) for way in (False, True))
    return min((_lay_out(order, homes, features) for order in orders), key=lambda p: p.slots)


def _lay_out(order: list[Node], homes: Mapping[Node, int], features: int) -> Plan:
    last_use = {needed: user for user in order for needed in _needs(user)}

    places = _Places(features)
    at: dict[Node, int] = {}
    steps = []
    for current in order:
        operation = OPERATIONS[current.op]
        at[current] = homes[current] if current in homes else places.take(operation)
        spare = [places.take_slot() for kind in operation.inputs if kind is Kind.NEW_SERIES]
        operands = [_number(operand, at) for operand in current.operands]
        steps.append([current.op, at[current], *operands, *spare, 0, 0][:5])
        places.free[Kind.NEW_SERIES] += spare
        for needed in _needs(current):
            if last_use[needed] is current and needed not in homes:
                places.free[OPERATIONS[needed.op].output].append(at[needed])
    return Plan(steps, places.registers, places.slots)


def integer_unit(operand: Operand, channels: Sequence[float]) -> float:
    """What one step of an integer result is worth, given that of each channel's counts."""
    if isinstance(operand, int):
        return channels[operand]
    if isinstance(operand, Part):
        return integer_unit(operand.whole, channels)
    operation = OPERATIONS[operand.op]
    if operation.unit_power == 0:
        return operation.unit_factor
    given = zip(operation.inputs, operand.operands, strict=False)
    shift = sum(_number(value, {}) for kind, value in given if kind is Kind.SHIFT)
    first = integer_unit(operand.operands[0], channels)
    return float(first**operation.unit_power) * operation.unit_factor * (1 << shift)


class _Places:
    """Hands out slots and registers, and takes them back."""

    def __init__(self, features: int) -> None:
        self.registers, self.slots = features, 0
        self.free: dict[Kind, list[int]] = defaultdict(list)

    def take(self, operation: Operation) -> int:
        """A place for its output."""
        if not operation.registers:
            return self.take_slot()
        if self.free[operation.output]:
            return self.free[operation.output].pop()
        self.registers += operation.registers
        return self.registers - operation.registers

    def take_slot(self) -> int:
        if self.free[Kind.NEW_SERIES]:
            return self.free[Kind.NEW_SERIES].pop()
        self.slots += 1
        return self.slots - 1


def _number(operand: Operand, at: Mapping[Node, int]) -> int:
    if isinstance(operand, Part):
        return at[operand.whole] + operand.index
    return operand if isinstance(operand, int) else at[operand]


def _needs(user: Node) -> list[Node]:
    nodes = (o.whole if isinstance(o, Part) else o for o in user.operands)
    return list(dict.fromkeys(n for n in nodes if isinstance(n, Node)))


def _schedule(features: list[Node], *, whole_sensors: bool) -> list[Node]:
    """Measures a series as soon as it exists, and takes a new channel, or a sensor's three, only
    when nothing is left."""
    users: dict[Node, list[Node]] = {}

    def visit(user: Node) -> None:
        if user not in users:
            users[user] = []
            for needed in _needs(user):
                visit(needed)
                users[needed].append(user)

    for feature in features:
        visit(feature)
    waiting = {user: len(_needs(user)) for user in users}
    channels = sorted((n for n in users if n.op is Op.CHANNEL), key=_sensor_by_sensor)
    series: list[Node] = []
    numbers = [n for n in users if n.op is Op.CONSTANT]
    order = []
    while numbers or series or channels:
        if not numbers and not series:
            sensor = _sensor_by_sensor(channels[0])[:2]
            count = sum(_sensor_by_sensor(n)[:2] == sensor for n in channels[:3])
            numbers = [channels.pop(0) for _ in range(count if whole_sensors else 1)][::-1]
        order.append((numbers or series).pop())
        for user in users[order[-1]]:
            waiting[user] -= 1
            if waiting[user] == 0:
                (numbers if OPERATIONS[user.op].registers else series).append(user)
        # A magnitude holds on to three channels until it is taken.
        series.sort(key=lambda n: n.op is Op.MAGNITUDE)
    return order


def _sensor_by_sensor(channel: Node) -> tuple[int, int, int]:
    index, lookahead = (_number(operand, {}) for operand in channel.operands)
    return index // 3, lookahead, index
